//! A copy of every wait, hold and timer of a run at one moment.

use std::panic::Location;
use std::rc::{Rc, Weak};

use hashbrown::HashMap;
use slab::Slab;

use crate::instrument::Title;
use crate::process::{Entry, Name};
use crate::time::Timers;
use crate::wait::{BlockWatcher, Role};
use crate::waker::Token;
use crate::{Hold, Place, Run, TimeBase};

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// The most units that there are or are planned to be.
    pub(crate) capacity: usize,
    pub(crate) overtaking: bool,
}

pub(crate) struct LineView {
    pub(crate) title: Title,
    pub(crate) is_measured: bool,
    pub(crate) role: Role,
    pub(crate) limits: Option<Limits>,
    /// What its waits need other than a release, and whether they can never have it.
    pub(crate) obstacle: Option<(String, bool)>,
    /// Those in line come first, in order.
    pub(crate) waits: Vec<WaitView>,
    pub(crate) holds: Vec<HoldView>,
}

pub(crate) struct WaitView {
    pub(crate) process: Token,
    pub(crate) units: usize,
    pub(crate) place: Place,
    pub(crate) since: f64,
    pub(crate) location: &'static Location<'static>,
    pub(crate) is_in_line: bool,
    pub(crate) is_granted: bool,
}

#[derive(Clone)]
pub(crate) struct HoldView {
    /// The address of its stock, and its key there.
    pub(crate) key: (usize, Hold),
    pub(crate) process: Token,
    pub(crate) units: usize,
}

/// A run's wait lists.
#[derive(Default)]
pub(crate) struct Lists {
    lists: Slab<List>,
}

struct List {
    view: Box<dyn Fn() -> Option<Vec<LineView>>>,
    /// What has the units that it waits for.
    stock: Option<Weak<dyn BlockWatcher>>,
}

impl Lists {
    pub(crate) fn add(
        &mut self,
        view: impl Fn() -> Option<Vec<LineView>> + 'static,
        stock: Option<Weak<dyn BlockWatcher>>,
    ) -> u32 {
        u32::try_from(self.lists.insert(List { view: Box::new(view), stock }))
            .expect("a run has four billion lines at most")
    }

    pub(crate) fn stock(&self, key: u32) -> Option<Rc<dyn BlockWatcher>> {
        self.lists.get(key as usize)?.stock.as_ref()?.upgrade()
    }

    pub(crate) fn remove(&mut self, key: u32) {
        drop(self.lists.remove(key as usize));
    }
}

pub(super) struct TimerView {
    pub(super) until: f64,
    pub(super) is_stopped: bool,
    pub(super) location: &'static Location<'static>,
}

/// A live process that the snapshot keeps.
pub(super) struct ProcessView {
    pub(super) number: u64,
    pub(super) name: Name,
    pub(super) is_paused: bool,
    pub(super) is_ready: bool,
    pub(super) timers: Vec<TimerView>,
}

impl ProcessView {
    pub(super) fn label(&self) -> String {
        format!("{} #{}", self.name, self.number)
    }
}

pub(crate) struct Snapshot {
    pub(super) time: f64,
    pub(super) base: TimeBase,
    /// Nothing more would ever happen.
    pub(super) is_idle: bool,
    pub(super) lines: Vec<LineView>,
    /// In spawn order.
    pub(super) processes: Vec<ProcessView>,
    /// By slot: the process that was kept from there, and its place in `processes`.
    indices: Vec<(Token, usize)>,
}

impl Snapshot {
    /// Keeps every process.
    pub(super) fn whole(run: &Run) -> Self {
        Self::take(run, Self::lines(run), |_| true)
    }

    /// Keeps the processes that the verdict may name.
    pub(crate) fn at_end(run: &Run) -> Self {
        let lines = Self::lines(run);
        let mut is_explained = vec![false; run.0.processes.records.len()];
        let mut mark = |process: Token, value| {
            if let Some(mark) = is_explained.get_mut(process.slot()) {
                *mark = value;
            }
        };
        run.0
            .timers
            .borrow()
            .pending(&run.0.processes, run.now())
            .for_each(|timer| mark(timer.process, true));
        lines.iter().flat_map(|line| &line.waits).for_each(|wait| mark(wait.process, true));

        let stocks = lines.iter().filter(|line| line.limits.is_some() || line.obstacle.is_some());
        stocks.flat_map(|line| &line.waits).for_each(|wait| mark(wait.process, false));
        Self::take(run, lines, |entry| entry.is_paused || !is_explained[entry.token.slot()])
    }

    fn lines(run: &Run) -> Vec<LineView> {
        let lists = run.0.lists.borrow();
        let views = lists.lists.iter().filter_map(|(_, list)| (list.view)()).flatten();
        views.filter(|line| !line.waits.is_empty()).collect()
    }

    fn take(run: &Run, lines: Vec<LineView>, keep: impl Fn(&Entry) -> bool) -> Self {
        let (table, timers) = (&run.0.processes, run.timers());
        let mut kept = table.live();
        kept.retain(keep);
        let slots = kept.iter().map(|entry| entry.token.slot() + 1).max().unwrap_or(0);
        let mut indices = vec![(Token::NOBODY, 0); slots];
        for (index, entry) in kept.iter().enumerate() {
            indices[entry.token.slot()] = (entry.token, index);
        }
        let view = |entry: &Entry| ProcessView {
            number: table.number(entry.token),
            name: table.name(entry.token).expect("a live process has a name"),
            is_paused: entry.is_paused,
            is_ready: entry.is_ready || entry.token == run.0.process.get(),
            timers: Vec::new(),
        };
        let processes = kept.iter().map(view).collect();
        let is_idle = Timers::is_idle(table) && !run.0.lifecycle.is_stopped();
        let base = run.settings().time_base();
        let mut snapshot = Self { time: run.now(), base, is_idle, lines, processes, indices };
        for timer in timers.pending(table, run.now()).take_while(|_| !kept.is_empty()) {
            if let Some(index) = snapshot.index(timer.process) {
                let view = TimerView {
                    until: timer.until,
                    is_stopped: timer.is_stopped,
                    location: timer.location,
                };
                snapshot.processes[index].timers.push(view);
            }
        }
        snapshot
    }

    /// Where a process is in `processes`, if it was kept.
    pub(super) fn index(&self, process: Token) -> Option<usize> {
        self.indices.get(process.slot()).filter(|it| it.0 == process).map(|it| it.1)
    }

    /// Gives each hold to the process that dropped it in the teardown.
    ///
    /// A guard can be moved to another process than the one that took it, and only its destructor
    /// tells where it really was.
    pub(super) fn correct_owners(&mut self, run: &Run) {
        let owners: HashMap<_, _> = run.0.last_owners.take().0.into_iter().collect();
        for hold in self.lines.iter_mut().flat_map(|line| &mut line.holds) {
            hold.process = owners.get(&hold.key).copied().unwrap_or(Token::NOBODY);
        }
    }
}
