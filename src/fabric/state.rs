//! A port's two states.

/// PortInfo's PortState.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PortState {
    /// It has no link.
    Down,
    /// It has a link, and waits for a subnet manager.
    Initialize,
    /// A subnet manager has set it up, but not yet let it send data.
    Armed,
    /// It carries data.
    Active,
}

impl PortState {
    pub(crate) fn from_code(code: u8) -> Option<Self> {
        [Self::Down, Self::Initialize, Self::Armed, Self::Active].get(usize::from(code.checked_sub(1)?)).copied()
    }

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Down => "down",
            Self::Initialize => "initialize",
            Self::Armed => "armed",
            Self::Active => "active",
        }
    }
}

/// PortInfo's PortPhysicalState.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PhysicalState {
    /// It waits for the far end to start.
    Sleep,
    /// It looks for a far end, as a port with no cable does.
    Polling,
    /// It was switched off.
    Disabled,
    /// PortConfigurationTraining: it negotiates with the far end.
    Training,
    /// The link is up.
    LinkUp,
    /// LinkErrorRecovery: it retrains after errors.
    ErrorRecovery,
    /// It sends test patterns.
    PhyTest,
}

impl PhysicalState {
    pub(crate) fn from_code(code: u8) -> Option<Self> {
        use PhysicalState::*;
        let by_code = [Sleep, Polling, Disabled, Training, LinkUp, ErrorRecovery, PhyTest];
        by_code.get(usize::from(code.checked_sub(1)?)).copied()
    }

    /// Its name in snake case, such as `link_up`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sleep => "sleep",
            Self::Polling => "polling",
            Self::Disabled => "disabled",
            Self::Training => "training",
            Self::LinkUp => "link_up",
            Self::ErrorRecovery => "error_recovery",
            Self::PhyTest => "phy_test",
        }
    }
}
