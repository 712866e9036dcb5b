//! Port counters, from the performance agents.
