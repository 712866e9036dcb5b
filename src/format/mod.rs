//! The files that hold a fabric, or go with one.

#![forbid(unsafe_code)]

pub mod cache;
mod config;
mod kind;
pub(crate) mod lines;
mod names;
#[cfg(feature = "plans")]
pub mod plan;
mod roots;
pub mod tables;
mod text;

pub use config::DiagConfig;
pub use kind::FileKind;
pub use lines::{SkippedLine, TextFault, parse_number};
pub use names::NameMap;
pub use roots::read_roots;
pub use text::read_fabric;
