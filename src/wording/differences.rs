//! Sentences about differences from an earlier fabric or a plan.
