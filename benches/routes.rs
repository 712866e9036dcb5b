//! The speed goals for routes.

fn main() {}
