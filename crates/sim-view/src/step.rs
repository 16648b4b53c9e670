//! A run as a sequence of steps, which every view is drawn from.
//!
//! A step is one of the run's messages, with the process and the thing that it is about looked up.

use std::fmt;
use std::sync::Arc;

use sim_core::spans::{Level, Message, Outcome, Shape, Site};

/// A process, by its number and name.
#[derive(Clone, Debug)]
pub(crate) struct ProcessRef {
    pub(crate) number: u64,
    pub(crate) name: Arc<str>,
}

impl fmt::Display for ProcessRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} #{}", self.name, self.number)
    }
}

/// A primitive, or all the primitives that share a name, with its levels after the step.
#[derive(Clone, Debug, Default)]
pub(crate) struct PrimitiveState {
    /// From 0 in the order of first use, if it is measured.
    pub(crate) index: Option<usize>,
    pub(crate) name: String,
    pub(crate) kind: String,
    pub(crate) shape: Option<Shape>,
    pub(crate) parent: Option<usize>,
    #[cfg_attr(not(feature = "html"), expect(dead_code))]
    pub(crate) parent_shape: Option<Shape>,
    /// How many wait or stay here.
    pub(crate) present: u64,
    /// How many units are claimed.
    pub(crate) busy: u64,
    pub(crate) capacity: Option<f64>,
    pub(crate) amount: f64,
}

impl PrimitiveState {
    /// Whether its stays are those of processes, rather than of items.
    pub(crate) fn is_zone(&self) -> bool {
        self.shape == Some(Shape::Zone)
    }
}

/// What happened in a step.
#[derive(Clone, Copy, Debug)]
pub(crate) enum StepKind<'a> {
    /// The run starts.
    Begin {
        unit: Option<&'a str>,
        #[cfg_attr(not(feature = "perfetto"), expect(dead_code))]
        until: Option<f64>,
        #[cfg_attr(not(feature = "html"), expect(dead_code))]
        warm_up: f64,
    },
    Open(Site),
    /// The span that opened at `since` closes.
    Close {
        span: Site,
        since: f64,
        outcome: Outcome,
    },
    /// A request is granted or balks without waiting.
    AtOnce(Outcome),
    /// A claim gives back some of its units.
    Shrink,
    /// A claim is stopped, or goes on again.
    Stop,
    Continue,
    Delay {
        end: f64,
    },
    /// A process pauses, resumes or interrupts another.
    Action {
        verb: &'a str,
        subject: &'a ProcessRef,
    },
    Level(Level, f64),
    Observe(f64),
    WarmUp,
    End,
    Notice(&'a str),
    /// The run's last step.
    Over(Outcome),
}

/// One thing that happened.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step<'a> {
    pub(crate) time: f64,
    pub(crate) kind: StepKind<'a>,
    pub(crate) process: Option<&'a ProcessRef>,
    pub(crate) primitive: Option<&'a PrimitiveState>,
    /// The number of the process that opened the span. Another may take the item that it added.
    #[cfg_attr(not(feature = "html"), expect(dead_code))]
    pub(crate) opener: Option<u64>,
    pub(crate) units: u64,
    /// The span repeats a request that another span already counts.
    pub(crate) is_repeat: bool,
    /// The model's file and line. A close has those of its opening.
    pub(crate) source: Option<(&'a str, u64)>,
}

/// Takes a run's steps in order.
pub(crate) trait Listener: Send + 'static {
    fn on_step(&mut self, step: &Step<'_>);

    /// Takes a place, a link or a leg, which is no step of any process.
    fn on_movement(&mut self, _: &Message<'_>) {}

    /// Whether it has a use for the spans or events of a site, for now.
    fn wants(&self, _: Site) -> bool {
        true
    }

    /// Whether it needs no more steps.
    fn has_enough(&self) -> bool;
}
