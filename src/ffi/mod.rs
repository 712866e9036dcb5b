//! The C interface: stock's structs, and the exports over the safe core.
//!
//! # Safety
//!
//! Every export takes each pointer as NULL or valid for what the header says it is. A fabric is one
//! that this library made and has not destroyed, and that no other thread is changing. Callers may
//! write to its structs, so they are reached only through raw pointers.

#![allow(unsafe_code, reason = "this is the C edge")]
#![allow(non_camel_case_types, reason = "the names are stock's")]
#![allow(clippy::missing_safety_doc, reason = "the contract above holds for every export")]

mod arena;
mod chassis;
mod edge;
mod lifecycle;
mod link_speed;
mod lookup;
mod problems;
mod records;
mod types;
mod view;

#[allow(dead_code, clippy::all, clippy::undocumented_unsafe_blocks, reason = "written by bindgen")]
#[rustfmt::skip]
mod mad;

#[cfg(test)]
mod layout_tests;
