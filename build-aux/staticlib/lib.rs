//! Gives the C library's link-time optimisation a level of its own.
//!
//! The last crate's level rules that step, and make sets this crate's for size. `ibnetdisc` arrives
//! already optimised for speed, so what shrinks is mostly the standard library's backtrace printer.

extern crate ibnetdisc;
