//! How a fabric differs from an earlier one, or from its plan.
