//! `ibnd`: check.
