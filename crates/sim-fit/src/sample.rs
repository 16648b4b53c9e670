//! Observations to be fitted.

use sim_core::Weekday;
use sim_random::Dist;

use crate::bootstrap::{choose_tested, distances, p_values, simulate, uniforms};
use crate::data::{Data, Observation, Scale, common_step};
use crate::family::Family;
use crate::model::Model;
use crate::{Figures, Fit, FitError, FitWarning, Fits, order};

/// A fit whose AIC is further than this behind the best is tested with fewer samples.
const CONTENDS: f64 = 10.0;

/// Observations of one quantity, in the order in which they happened.
///
/// ```
/// # use sim_fit::*;
/// let stays = Sample::new([2.5, 1.0, 7.5, 3.0, 4.5, 2.0]).with_unfinished([6.0]);
/// let fits = stays.fit()?;
/// assert_eq!((fits.count, fits.step), (7, 0.5));
/// println!("stay = \"{}\"", fits.best());
/// # Ok::<(), FitError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Sample {
    observations: Vec<Observation>,
    /// How many at the end were added with no place in the order.
    unordered: usize,
    weekdays: Vec<Weekday>,
    step: Option<f64>,
    is_counts: bool,
    shift: f64,
}

impl Sample {
    /// From values that are all finished.
    pub fn new(values: impl IntoIterator<Item = f64>) -> Self {
        Self::censored(values.into_iter().map(|value| (value, true)))
    }

    /// From values and whether each is finished. One that is not has lasted that long so far.
    pub fn censored(observations: impl IntoIterator<Item = (f64, bool)>) -> Self {
        Self { observations: observations.into_iter().collect(), ..Self::default() }
    }

    /// Adds stays that have lasted this long and are not over.
    ///
    /// The order is then not checked. For that, give them in their places to
    /// [`censored`](Self::censored).
    pub fn with_unfinished(mut self, so_far: impl IntoIterator<Item = f64>) -> Self {
        let before = self.observations.len();
        self.observations.extend(so_far.into_iter().map(|value| (value, false)));
        self.unordered += self.observations.len() - before;
        self
    }

    /// Gives the weekday on which each value starts, to be warned if that matters.
    pub fn starting_on(self, weekdays: impl IntoIterator<Item = Weekday>) -> Self {
        Self { weekdays: weekdays.into_iter().collect(), ..self }
    }

    /// Says that values are rounded to the nearest multiple of `step`, or with 0 that they are
    /// exact. Without this, the step is the largest that they are all multiples of.
    pub fn rounded_to(self, step: f64) -> Self {
        Self { step: Some(step), is_counts: false, ..self }
    }

    /// Fits the distributions of counts, in place of the continuous ones.
    pub fn counts(self) -> Self {
        Self { step: Some(1.0), is_counts: true, ..self }
    }

    /// Says that no value can be below `least`, and fits what lies above that.
    pub fn starting_from(self, least: f64) -> Self {
        Self { shift: least, ..self }
    }

    /// The distribution with the least AIC. It skips the tests, which take most of the time.
    pub fn best(&self) -> Result<Dist, FitError> {
        let (_, data) = self.prepare()?;
        Ok(self.written(&ranked(&data)?[0], &data))
    }

    /// Fits each family by maximum likelihood, ranks and tests the fits, and checks the data.
    pub fn fit(&self) -> Result<Fits, FitError> {
        let (observations, data) = self.prepare()?;
        let models = ranked(&data)?;
        let tested = Data::new(&choose_tested(&observations), data.scale);
        let describe = |model: &Model| {
            let rounds = if model.aic() - models[0].aic() <= CONTENDS { 999 } else { 99 };
            let refit = model.candidate.fit(&tested, false);
            let [p, p_ks] = refit.map_or([f64::NAN; 2], |refit| p_values(&refit, &tested, rounds));
            let dist = self.written(model, &data);
            Fit {
                figures: Figures::of_dist(&dist),
                dist,
                family: model.candidate.family.keys().0,
                log_likelihood: model.log_likelihood,
                aic: model.aic(),
                p,
                p_ks,
                distance: distances(model, &data)[1],
            }
        };
        let fits = Vec::from_iter(models.iter().map(describe));

        let unfinished = observations.iter().filter(|observation| !observation.1).count();
        let mut warnings = match self.unordered {
            0 => order::check(&observations, &self.weekdays, &data),
            _ => Vec::new(),
        };
        // All the data may show a misfit that the tested ones do not. This is KS's 1% point.
        let is_far =
            |fit: &Fit| unfinished == 0 && fit.distance > (1.63 / data.count.sqrt()).max(0.02);
        // They may also show that the tested ones were only unlucky.
        let is_near = |fit: &Fit| tested.count < data.count && fit.distance < 0.005;
        if fits.iter().all(|fit| fit.p < 0.05 && !is_near(fit) || is_far(fit)) {
            warnings.push(FitWarning::NothingFits);
        }
        let distinct = tested.finished.len();
        let expected =
            simulate(&models[0], &tested, &tested.cut_off_cdf(), &mut uniforms(3)).finished.len();
        if expected >= 20 && 2 * distinct < expected {
            warnings.push(FitWarning::Heaped { distinct, expected });
        }
        if observations.len() - unfinished < 30 {
            warnings.push(FitWarning::FewValues(observations.len() - unfinished));
        }
        Ok(Fits {
            fits,
            warnings,
            count: observations.len(),
            unfinished,
            tested: tested.count as usize,
            step: data.scale.step,
            is_counts: self.is_counts,
            observed: Figures::of_data(&data, self.shift),
            data,
            shift: self.shift,
        })
    }

    fn written(&self, model: &Model, data: &Data) -> Dist {
        let dist = model.written(data);
        if self.shift == 0.0 { dist } else { dist.shifted(self.shift) }
    }

    /// The checked observations, shifted and rounded, and the same as [`Data`].
    fn prepare(&self) -> Result<(Vec<Observation>, Data), FitError> {
        if !(self.shift.is_finite()
            && self.step.is_none_or(|step| step == 0.0 || (1e-12..1e15).contains(&step)))
        {
            return Err(FitError::Option(
                "the least value must be finite, and the rounding 0, or from 1e-12 to 1e15",
            ));
        }
        for (index, &(value, is_finished)) in self.observations.iter().enumerate() {
            let expected = match value - self.shift {
                x if !(x == 0.0 || (1e-100..=1e15).contains(&x.abs())) => {
                    "0, or from 1e-100 to 1e15 in size"
                }
                x if x < 0.0 && self.shift != 0.0 && is_finished => "at least the least value",
                x if self.is_counts && !((0.0..=1e9).contains(&x) && x.fract() == 0.0) => "a count",
                _ => continue,
            };
            return Err(FitError::Value { index, value, expected });
        }
        let shifted =
            self.observations.iter().map(|&(value, is_finished)| (value - self.shift, is_finished));
        let finished = shifted.clone().filter(|it| it.1).map(|it| it.0);
        let scale = Scale {
            step: self.step.unwrap_or_else(|| common_step(finished.clone())),
            is_counts: self.is_counts,
            is_signed: finished.clone().any(|value| value < 0.0),
        };
        let record = |(value, is_finished)| {
            (if is_finished { scale.record(value) } else { value }, is_finished)
        };
        let observations = Vec::from_iter(shifted.map(record));
        let data = Data::new(&observations, scale);
        match (finished.count(), data.others()) {
            (count @ 0..5, _) => Err(FitError::TooFew(count)),
            (_, []) => Err(FitError::NoSpread(self.shift)),
            (_, [only]) => Err(FitError::NoSpread(only.x + self.shift)),
            _ => Ok((observations, data)),
        }
    }
}

fn ranked(data: &Data) -> Result<Vec<Model>, FitError> {
    let models = Family::suiting(data).into_iter().flat_map(|family| Model::of(family, data));
    let mut models = Vec::from_iter(models);
    models.sort_by(|a, b| a.aic().total_cmp(&b.aic()));
    if models.is_empty() { Err(FitError::NoFamily) } else { Ok(models) }
}
