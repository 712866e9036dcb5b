//! The cables as a cabling plan.
