//! The findings of `check` and of the fat-tree check.

mod cables;
mod links;
mod naming;
mod servers;
mod tree;

use super::Describe;
use crate::NameMap;
use crate::check::health::HealthFault;
use crate::fabric::ProblemKind;

impl HealthFault<'_> {
    /// Every [kind](Describe::kind) that a fault can have.
    pub fn kinds() -> impl Iterator<Item = &'static str> {
        let own = [
            "no_subnet_manager",
            "inactive_link",
            "no_lid",
            "stuck_training",
            "disabled_port",
            "slow_link",
            "detached",
            "missing_cable",
            "absent_switch",
            "moved_cable",
            "stray_cable",
            "unusual_uplinks",
            "missing_adapter",
            "wrong_rail",
            "host_above_leaves",
            "unnamed_adapter",
        ];
        ProblemKind::ALL.into_iter().map(ProblemKind::name).chain(own)
    }

    fn inner(&self) -> &dyn Describe {
        match self {
            Self::Scan(fault) => fault,
            Self::Link(fault) => fault,
            Self::Slow(fault) => fault,
            Self::Cable(fault) => fault,
            Self::Server(fault) => fault,
        }
    }
}

impl Describe for HealthFault<'_> {
    fn kind(&self) -> &'static str {
        self.inner().kind()
    }

    fn describe(&self, names: &NameMap) -> String {
        self.inner().describe(names)
    }
}
