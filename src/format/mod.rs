//! The files that hold a fabric, or go with one.

#![forbid(unsafe_code)]

pub mod cache;
mod config;
pub(crate) mod lines;
mod names;
#[cfg(feature = "plans")]
pub mod plan;
mod roots;
pub mod tables;

pub use config::DiagConfig;
pub use lines::{TextFault, parse_number};
pub use names::NameMap;
pub use roots::read_roots;
