//! `ibnd`: counters.
