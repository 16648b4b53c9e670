//! A line that only others can let a process out of.

use std::any::Any;
use std::rc::Rc;

use sim_core::spans::{Outcome, Shape};
use sim_core::{Instrument, Primitive, ProcessId, Wait, WaitId, WaitList, Waiter};

use crate::Waiting;
use crate::waiting::{Tag, everyone, grant_where};

type Line = WaitList<Option<Tag>>;

/// Holds processes until something else resumes them, by id or all at once.
///
#[doc = example!(
    "let ward = HoldQueue::new(\"ward\");"
    "let bed = ward.clone();"
    "let patient = spawn(async move { bed.hold().tag(\"Ada\").await });"
    "delay(5.0).await;"
    "let ada = ward.iter().find(|held| held.tag() == Some(&\"Ada\")).unwrap();"
    "assert_eq!(ada.process, patient.id());"
    "assert!(ward.resume(ada.process));"
)]
pub struct HoldQueue(Rc<Line>);

handle!(HoldQueue, |list| list.instrument());

impl HoldQueue {
    /// An empty queue.
    #[track_caller]
    pub fn new(name: impl AsRef<str>) -> Self {
        Self(WaitList::new(Instrument::new(name.as_ref(), "HoldQueue", Shape::Line)))
    }

    /// Waits in the queue until resumed.
    ///
    /// # Cancel safety
    ///
    /// The process leaves the queue. A resume that had reached it was meant for it alone, and is
    /// not passed on.
    #[track_caller]
    pub fn hold(&self) -> Holding<'_> {
        Holding(Wait::new(Rules(&self.0), None))
    }

    /// Resumes `process`, and says whether it was held here. If not, nothing happens.
    #[track_caller]
    pub fn resume(&self, process: ProcessId) -> bool {
        self.0.instrument().check();
        self.0.find(process).is_some_and(|id| self.0.grant(id))
    }

    /// Resumes everyone, in order, and counts them.
    #[track_caller]
    pub fn resume_all(&self) -> usize {
        self.0.instrument().check();
        self.0.grant_while(|_| true)
    }

    /// Resumes everyone whom `chosen` accepts, in order, and counts them.
    #[track_caller]
    pub fn resume_where(&self, chosen: impl FnMut(&Waiting) -> bool) -> usize {
        self.0.instrument().check();
        grant_where(&self.0, |waiter| self.view(waiter), chosen)
    }

    /// Takes `process` out of the queue without resuming it. Its wait is measured up to now.
    #[track_caller]
    pub fn remove(&self, process: ProcessId) -> Option<Held> {
        self.0.instrument().check();
        let id = self.0.find(process)?;
        self.0.detach(id, Outcome::Done);
        Some(Held { line: self.0.clone(), id })
    }

    /// Whether `process` is in the queue.
    #[track_caller]
    pub fn contains(&self, process: ProcessId) -> bool {
        self.0.instrument().check_read();
        self.0.find(process).is_some()
    }

    /// The holder at `rank`, from 0.
    #[track_caller]
    pub fn get(&self, rank: usize) -> Option<Waiting> {
        self.0.instrument().check_read();
        Some(self.view(&*self.0.get(self.0.nth(rank)?)?))
    }

    /// The holders as they are now, in order. The queue may change while this is read.
    #[track_caller]
    pub fn iter(&self) -> impl Iterator<Item = Waiting> + use<> {
        self.0.instrument().check_read();
        let line = everyone(&self.0, |waiter| self.view(waiter));
        line.map(|(_, waiting)| waiting).collect::<Vec<_>>().into_iter()
    }

    /// The first holder that `wanted` accepts.
    #[track_caller]
    pub fn find(&self, wanted: impl FnMut(&Waiting) -> bool) -> Option<Waiting> {
        self.0.instrument().check_read();
        everyone(&self.0, |waiter| self.view(waiter)).map(|(_, waiting)| waiting).find(wanted)
    }

    /// How many are held.
    #[track_caller]
    pub fn waiting(&self) -> usize {
        self.0.instrument().check_read();
        self.0.len()
    }

    fn view(&self, waiter: &Waiter<Option<Tag>>) -> Waiting {
        Waiting::of(waiter, self.0.run(), waiter.request.as_ref())
    }
}

/// A process that was removed from a [`HoldQueue`] and is still suspended.
///
#[doc = example!(
    "let (room, me) = (HoldQueue::new(\"room\"), current_process());"
    "let nurse = async {"
    "    let held = room.remove(me).unwrap();"
    "    delay(5.0).await;"
    "    held.resume()"
    "};"
    "join(room.hold(), nurse).await;"
    "assert_eq!(now(), 5.0);"
)]
#[derive(Debug)]
#[must_use = "the process stays suspended until this resumes it"]
pub struct Held {
    line: Rc<Line>,
    id: WaitId,
}

impl Held {
    /// Resumes the process, and says whether it was still waiting.
    #[track_caller]
    pub fn resume(self) -> bool {
        self.line.instrument().check();
        self.line.grant(self.id)
    }
}

awaitable! {
    /// The future of [`HoldQueue::hold`].
    ///
    #[doc = example!(
        "let room = HoldQueue::new(\"room\");"
        "let (_, resumed) = join(room.hold().tag(\"Ada\"), async { room.resume_all() }).await;"
        "assert_eq!(resumed, 1);"
    )]
    Holding<'a>(Rules<'a>) -> ()
}

impl Holding<'_> {
    /// Gives the holder a value to be searched by.
    pub fn tag(mut self, tag: impl Any) -> Self {
        if let Some(request) = self.0.request_mut() {
            *request = Some(Tag::new(tag));
        }
        self
    }
}

struct Rules<'a>(&'a Line);

impl Primitive for Rules<'_> {
    type Request = Option<Tag>;
    type Output = ();

    fn list(&self) -> &Line {
        self.0
    }

    fn review(&self) {}

    fn only_waits(&self) -> bool {
        true
    }

    fn take(&self, _: Waiter<Option<Tag>>) {}
}
