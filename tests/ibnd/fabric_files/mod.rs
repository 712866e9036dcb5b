//! `ibnd`: fabric_files.
