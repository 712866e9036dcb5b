//! The speed goals for differences.

fn main() {}
