//! Sentences about routes and their balance.
