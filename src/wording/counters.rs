//! Sentences about port counters.
