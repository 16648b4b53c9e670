//! What can be done to a measure while it is gathered.

use sim_core::spans::Control;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Switch {
    Reset,
    Disable,
    Enable,
    KeepHistory,
}

impl Switch {
    /// The switch that `control` is, if it is one.
    pub(crate) fn of(control: Control) -> Option<Self> {
        match control {
            Control::Target | Control::Interruptible => None,
            Control::Reset => Some(Self::Reset),
            Control::Disable => Some(Self::Disable),
            Control::Enable => Some(Self::Enable),
            Control::KeepHistory => Some(Self::KeepHistory),
        }
    }
}
