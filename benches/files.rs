//! The speed goals for files.

fn main() {}
