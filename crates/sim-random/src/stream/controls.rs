//! Each stream's draws less their known mean, for a study's control variates.
//!
//! Whether a value is drawn, and when, is settled before the value is known. So each sum has an
//! expectation of exactly zero, however many values go into it.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io::Write;
use std::rc::Rc;

use hashbrown::HashMap;
use sim_core::Run;

use super::{Registry, Stream};
use crate::{Distribution, Numeric};

/// How many equal stretches of the measured time have a sum of their own.
const STRETCHES: usize = 8;
/// A model may name a stream after every entity.
const MOST_STREAMS: usize = 64;
const MOST_REMEMBERED: usize = 1_024;

type Sums = [Cell<f64>; STRETCHES];

/// The sums of one run's draws less their known means, which a study uses as control variates.
#[derive(Clone, Debug, Default)]
pub struct Controls(Rc<RefCell<BTreeMap<String, Rc<Sums>>>>);

impl Controls {
    /// Keeps the sums of the streams that the current run opens from now on.
    pub fn start() -> Self {
        Run::current().local::<Registry>().controls.get_or_init(Self::default).clone()
    }

    /// Each stream's sum in each stretch of the time after the warm-up, unless all are zero.
    pub fn sums(&self) -> Vec<(String, Vec<f64>)> {
        let streams = self.0.borrow();
        let used = streams.iter().filter(|it| it.1.iter().any(|sum| sum.get() != 0.0));
        used.map(|(name, sums)| (name.clone(), sums.iter().map(Cell::get).collect())).collect()
    }

    #[cold]
    pub(super) fn of(&self, name: &dyn std::fmt::Display) -> Option<Control> {
        let (mut streams, name) = (self.0.borrow_mut(), name.to_string());
        let has_room = streams.len() < MOST_STREAMS || streams.contains_key(&name);
        has_room.then(|| Control(streams.entry(name).or_default().clone()))
    }
}

/// Where one stream's draws are summed.
#[derive(Clone)]
pub(crate) struct Control(Rc<Sums>);

/// A distribution that adds each of its draws to a [`Control`].
pub(crate) struct Summed<T> {
    pub(crate) distribution: Box<dyn Distribution<Value = T>>,
    pub(crate) mean: f64,
    pub(crate) control: Control,
}

impl<T: 'static> Distribution for Summed<T> {
    type Value = T;

    fn draw_from(&self, stream: &Stream) -> T {
        let (value, run) = (self.distribution.draw_from(stream), &stream.0.run);
        let (measured, settings) = (run.now() - run.settings().warm_up, run.settings());
        if let Some(number) = as_number(&value).filter(|_| measured >= 0.0) {
            let share = settings.until.map_or(0.0, |until| measured / (until - settings.warm_up));
            let sum = &self.control.0[((share * STRETCHES as f64) as usize).min(STRETCHES - 1)];
            sum.set(sum.get() + (number - self.mean));
        }
        value
    }
}

fn as_number(value: &dyn Any) -> Option<f64> {
    macro_rules! first_of {
        ($($number:ty)*) => { None$(.or_else(|| value.downcast_ref().map(|&it: &$number| it as f64)))* };
    }
    first_of!(f64 usize u64 u32 i64 i32)
        .or_else(|| value.downcast_ref().map(|&it: &bool| it.into()))
}

/// The mean of a distribution that has a finite variance above zero.
///
/// Some take a millisecond to integrate, and a model may make one for each entity, so a thread
/// remembers them by their text. A long text is a list of values, whose mean is quick.
pub(crate) fn mean_for_control(distribution: &impl Numeric) -> Option<f64> {
    thread_local! {
        static MEANS: RefCell<HashMap<Vec<u8>, Option<f64>>> = RefCell::default();
    }
    let mean = || {
        let moments = distribution.moments();
        (moments.variance > 0.0 && moments.variance.is_finite()).then_some(moments.mean)
    };
    let mut text = std::io::Cursor::new([0; 256]);
    if write!(text, "{distribution}").is_err() {
        return mean();
    }
    MEANS.with_borrow_mut(|means| {
        if means.len() >= MOST_REMEMBERED {
            means.clear();
        }
        *means.entry_ref(&text.get_ref()[..text.position() as usize]).or_insert_with(mean)
    })
}
