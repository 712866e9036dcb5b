//! The speed goals for counters.

fn main() {}
