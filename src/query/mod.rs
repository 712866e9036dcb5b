//! What can be asked of a live fabric. Each query only says what to ask; the session sends it.

#![forbid(unsafe_code)]

pub mod counters;
mod discover;
mod paths;
mod tables;

pub use discover::{ScanEvent, ScanOptions, Sighting};
