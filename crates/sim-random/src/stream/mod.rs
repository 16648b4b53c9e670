//! Sequences of uniforms that belong to a run.

mod blocks;
mod controls;
mod generator;
mod mrg32k3a;

use std::cell::{OnceCell, RefCell};
use std::convert::Infallible;
use std::fmt;
use std::rc::Rc;

use hashbrown::HashMap;
use rand::TryRng;
use rand::rand_core::utils::{fill_bytes_via_next_word, next_u64_via_u32};
use sim_core::{Run, misuse};

use self::blocks::{Allowance, Blocks};
pub use self::controls::Controls;
pub(crate) use self::controls::{Control, Summed, mean_for_control};
use self::generator::Generator;
use self::mrg32k3a::Mrg32k3a;
use crate::kernel::{Exponent, Standard};

/// A handle on one sequence of uniform random numbers.
///
/// The run owns the sequence, and every handle on it continues where the last draw left off. It
/// depends on its name, the run's seed and the replication, and on no other stream.
///
/// A stream is also a [`rand`] generator, which takes one uniform for each 32 bits.
///
/// ```
/// # use sim_random::*;
/// # async fn model() {
/// let routing = Stream::named("routing");
/// let is_urgent = routing.uniform() < 0.12;
/// # }
/// ```
#[derive(Clone)]
pub struct Stream(Rc<Shared>);

struct Shared {
    run: Run,
    blocks: Blocks,
    control: Option<Control>,
}

/// The streams of a run that can be asked for again, and what all its streams share.
#[derive(Default)]
struct Registry {
    named: RefCell<HashMap<String, Stream>>,
    numbered: RefCell<HashMap<usize, Stream>>,
    /// How many entities of each kind have taken a stream.
    entities: RefCell<HashMap<String, u64>>,
    allowance: Rc<Allowance>,
    controls: OnceCell<Controls>,
}

impl Registry {
    fn open(&self, name: &dyn fmt::Display, generator: Generator, run: Run) -> Stream {
        let blocks = Blocks::new(generator, run.is_mirrored(), Rc::clone(&self.allowance));
        let control = self.controls.get().and_then(|controls| controls.of(name));
        Stream(Rc::new(Shared { run, blocks, control }))
    }
}

impl Stream {
    /// The run's stream of this name.
    ///
    /// The run remembers every name until it ends. For a stream that is freed with its entity,
    /// use [`for_entity`](Self::for_entity).
    #[track_caller]
    pub fn named(name: impl AsRef<str>) -> Self {
        Self::find(Run::current(), name.as_ref())
    }

    fn find(run: Run, name: &str) -> Self {
        let registry = run.local::<Registry>();
        let open = || registry.open(&name, Generator::seeded(run.seed_for("stream", name, 0)), run);
        registry.named.borrow_mut().entry_ref(name).or_insert_with(open).clone()
    }

    /// A new stream for the next entity of this kind, which is freed with its last handle.
    ///
    /// The nth call with a name gives the same sequence in every scenario. An entity that takes
    /// its stream on arrival therefore keeps its draws, whatever order entities are served in.
    ///
    /// ```
    /// # use sim_random::*;
    /// async fn patient() {
    ///     let own = Stream::for_entity("patient");
    ///     let triage = own.draw(&Exponential::mean(3.0));
    /// }
    /// ```
    #[track_caller]
    pub fn for_entity(kind: impl AsRef<str>) -> Self {
        let (run, kind) = (Run::current(), kind.as_ref());
        let registry = run.local::<Registry>();
        let mut entities = registry.entities.borrow_mut();
        let count = entities.entry_ref(kind).or_default();
        *count += 1;
        registry.open(&kind, Generator::seeded(run.seed_for("entity", kind, *count)), run)
    }

    /// Stream `number`, from 1, of L'Ecuyer's MRG32k3a, at the sub-stream of this replication.
    ///
    /// It starts from the generator's standard seed and ignores the run's, so that results which
    /// were published with these streams can be reproduced.
    #[track_caller]
    pub fn mrg32k3a(number: usize) -> Self {
        if number == 0 {
            misuse("MRG32k3a streams are numbered from 1, not 0");
        }
        let run = Run::current();
        let registry = run.local::<Registry>();
        let open = || {
            registry.open(
                &number,
                Generator::Mrg32k3a(Mrg32k3a::new(number as u64, run.substream())),
                run,
            )
        };
        registry.numbered.borrow_mut().entry(number).or_insert_with(open).clone()
    }

    /// The next uniform, which lies strictly between 0 and 1.
    #[inline]
    #[track_caller]
    pub fn uniform(&self) -> f64 {
        self.check();
        self.take(Standard::Uniform)
    }

    #[inline]
    #[track_caller]
    pub(crate) fn check(&self) {
        self.0.run.check("a random stream");
    }

    /// Where its draws are summed, if the run keeps [`Controls`].
    #[inline]
    pub(crate) fn control(&self) -> Option<&Control> {
        self.0.control.as_ref()
    }

    /// The standard variate at the next uniform. The caller has checked the run.
    #[inline(always)]
    pub(crate) fn take(&self, standard: Standard) -> f64 {
        self.0.blocks.take(standard)
    }

    /// Says whether its [`Standard::LogNormal`] variates have this exponent.
    pub(crate) fn adopt(&self, exponent: Exponent) -> bool {
        self.0.blocks.adopt(exponent)
    }

    /// Uses up the next uniform. The caller has checked the run.
    #[inline]
    pub(crate) fn skip(&self) {
        self.0.blocks.skip();
    }
}

// Whole uniforms, and not the generator's own words, keep `rand` on the one sequence, and mirror
// its bits in an antithetic run.
impl TryRng for Stream {
    type Error = Infallible;

    #[inline]
    #[track_caller]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok((self.uniform() * 4_294_967_296.0) as u32)
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        next_u64_via_u32(self)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        fill_bytes_via_next_word(bytes, || self.try_next_u32())
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").finish_non_exhaustive()
    }
}
