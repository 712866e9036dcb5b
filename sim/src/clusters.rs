//! Clusters as sites build them: directors, rails and servers.
