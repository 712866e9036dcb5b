//! `ibnd`: diff.
