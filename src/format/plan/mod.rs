//! Cabling plans.
