//! Findings in words. The checks give data, and every sentence about them is here.

#![forbid(unsafe_code)]

mod cabling;
mod counters;
mod differences;
mod phrases;
mod routes;

pub use phrases::counted;

use crate::NameMap;

/// A fault that can be told to an operator.
pub trait Describe {
    /// Its stable name in snake case, such as `slow_link`.
    fn kind(&self) -> &'static str;

    /// One line that says what is wrong and where. It is safe to print on a terminal.
    fn describe(&self, names: &NameMap) -> String;
}
