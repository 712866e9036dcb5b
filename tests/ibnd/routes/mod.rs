//! `ibnd`: routes.
