//! Small models whose answers are known, and a way to run a command line.

use std::process::ExitCode;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sim_core::Run;
use sim_random::{Arrivals, Exponential, Normal, Random};
use sim_stats::Tally;
use sim_study::{Simulation, Study};
use sim_sync::Resource;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Shop {
    pub(crate) clerks: usize,
    pub(crate) service: f64,
}

/// An M/M/c queue with one arrival for each unit of time.
pub(crate) async fn shop(shop: Shop) {
    let clerks = Resource::new("clerks", shop.clerks);
    let service = Random::new("service", Exponential::mean(shop.service));
    Arrivals::gaps("customers", Exponential::mean(1.0))
        .spawn(async move || clerks.serve(&service).await);
}

/// One clerk at this load.
pub(crate) fn queue(load: f64, warm_up: f64, until: f64) -> Study<Shop> {
    Study::new(shop, Shop { clerks: 1, service: load })
        .simulation(move |_| Simulation::new().warm_up(warm_up).until(until))
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Dice {
    pub(crate) mean: f64,
    pub(crate) stream: u32,
}

/// Counts one normal draw, of standard deviation 1, as `x.mean`.
pub(crate) fn dice(mean: f64) -> Study<Dice> {
    let model = async |dice: Dice| {
        let draw = Random::new(format!("x{}", dice.stream), Normal::mean_sd(dice.mean, 1.0));
        Tally::new("x").record(draw.draw());
    };
    Study::new(model, Dice { mean, stream: 0 })
}

/// The number of the replication that is running.
pub(crate) fn replication() -> u64 {
    Run::current().settings().replication
}

#[track_caller]
pub(crate) fn assert_close(found: f64, expected: f64, share: f64) {
    assert!((found - expected).abs() <= share * expected.abs(), "{found} is not {expected}");
}

/// Whether `text` has `part`, wherever its lines are broken.
#[track_caller]
pub(crate) fn assert_says(text: impl ToString, part: &str) {
    let text = text.to_string();
    let words = Vec::from_iter(text.split_whitespace()).join(" ");
    assert!(words.contains(part), "no `{part}` in:\n{text}");
}

pub(crate) struct Ran {
    pub(crate) code: ExitCode,
    pub(crate) out: String,
    pub(crate) err: String,
}

/// Runs a study as the program `model`, with arguments as they are typed into a shell.
pub(crate) fn command<P>(study: &Study<P>, args: &str) -> Ran
where
    P: Clone + Send + Sync + Serialize + DeserializeOwned + 'static,
{
    let (mut out, mut err) = (Vec::new(), Vec::new());
    let code = study.main_with(shlex::split(&format!("model {args}")).unwrap(), &mut out, &mut err);
    Ran { code, out: String::from_utf8(out).unwrap(), err: String::from_utf8(err).unwrap() }
}

impl Ran {
    #[track_caller]
    pub(crate) fn json(&self) -> serde_json::Value {
        assert_eq!(self.code, ExitCode::SUCCESS, "{}", self.err);
        serde_json::from_str(&self.out).unwrap()
    }

    #[track_caller]
    pub(crate) fn assert_refused(&self, why: &str) {
        assert_says(&self.err, why);
        assert_eq!((self.code, &*self.out), (ExitCode::from(2), ""));
    }
}
