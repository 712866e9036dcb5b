//! Which cables the port counters speak against.
