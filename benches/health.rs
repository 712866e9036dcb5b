//! The speed goals for health.

fn main() {}
