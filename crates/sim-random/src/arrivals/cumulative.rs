//! The cumulative rate of a table, along which arrivals are one exponential apart.

use sim_core::timetable::{Step, Steps};

/// A table's stretch that comes once, and then the one that repeats.
#[derive(Debug)]
pub(super) struct Cumulative {
    once: Stretch,
    /// With when it first starts, and its length.
    cycle: Option<(Stretch, f64, f64)>,
    per: f64,
}

#[derive(Debug)]
struct Stretch {
    /// The last one marks the end.
    steps: Vec<Step>,
    /// The sum of rate × length up to each step.
    areas: Vec<f64>,
}

/// A point on the cumulative rate. Whole cycles are counted apart, so that nothing drifts.
pub(super) struct Place {
    /// None before the first.
    cycles: Option<f64>,
    area: f64,
}

impl Stretch {
    fn new(mut steps: Vec<Step>, end: Option<f64>) -> Self {
        steps.extend(end.map(|time| Step { time, value: 0.0 }));
        let mut areas = vec![0.0];
        for (index, pair) in steps.windows(2).enumerate() {
            areas.push(areas[index] + pair[0].value * (pair[1].time - pair[0].time));
        }
        Self { steps, areas }
    }

    fn total(&self) -> f64 {
        self.areas[self.areas.len() - 1]
    }

    fn area_at(&self, time: f64) -> f64 {
        let index = self.steps.partition_point(|step| step.time <= time).saturating_sub(1);
        let step = self.steps[index];
        self.areas[index] + (time - step.time).max(0.0) * step.value
    }

    /// When an area below the total is reached, if the stretch begins at `start`.
    #[inline]
    fn time_at(&self, area: f64, start: f64) -> f64 {
        // The first step that ends with a larger area, which skips those whose rate is 0.
        let index = self.areas[1..].partition_point(|&end| end <= area);
        let (step, end) = (self.steps[index], self.steps[index + 1].time);
        let time = start + (step.time + (area - self.areas[index]) / step.value);
        time.min((start + end).next_down())
    }
}

impl Cumulative {
    pub(super) fn new(Steps { once, cycle }: Steps, per: f64) -> Self {
        let once = Stretch::new(once, cycle.as_ref().map(|cycle| cycle.start));
        let cycle = cycle.map(|it| (Stretch::new(it.steps, Some(it.length)), it.start, it.length));
        Self { once, cycle, per }
    }

    pub(super) fn repeats(&self) -> bool {
        self.cycle.is_some()
    }

    pub(super) fn is_finite(&self) -> bool {
        (self.once.total() + self.cycle_total()).is_finite()
    }

    fn cycle_total(&self) -> f64 {
        self.cycle.as_ref().map_or(0.0, |cycle| cycle.0.total())
    }

    pub(super) fn end(&self) -> f64 {
        let after_last = self.once.steps.windows(2).rfind(|pair| pair[0].value > 0.0);
        if self.repeats() { f64::INFINITY } else { after_last.map_or(0.0, |pair| pair[1].time) }
    }

    pub(super) fn expected_by(&self, time: f64) -> f64 {
        let area = |time| match self.place_of(time) {
            Place { cycles: None, area } => area,
            Place { cycles: Some(cycles), area } => {
                self.once.total() + cycles * self.cycle_total() + area
            }
        };
        (area(time) - area(0.0)) / self.per
    }

    pub(super) fn place_of(&self, time: f64) -> Place {
        match &self.cycle {
            Some((stretch, start, length)) if time >= *start => {
                let (cycles, time) = divide(time - start, *length);
                Place { cycles: Some(cycles), area: stretch.area_at(time) }
            }
            _ => Place { cycles: None, area: self.once.area_at(time) },
        }
    }

    /// Moves on by so many expected arrivals, and gives the time there if the table reaches it.
    pub(super) fn advance(&self, place: &mut Place, arrivals: f64) -> Option<f64> {
        place.area += arrivals * self.per;
        if place.cycles.is_none() {
            if place.area < self.once.total() {
                return Some(self.once.time_at(place.area, 0.0));
            }
            place.area -= self.once.total();
        }
        let cycles = place.cycles.get_or_insert(0.0);
        let (stretch, start, length) = self.cycle.as_ref().filter(|it| it.0.total() > 0.0)?;
        if place.area >= stretch.total() {
            let (more, area) = divide(place.area, stretch.total());
            (*cycles, place.area) = (*cycles + more, area);
        }
        Some(stretch.time_at(place.area, start + *cycles * length)).filter(|_| !place.area.is_nan())
    }
}

/// The whole quotient and the exact remainder.
fn divide(x: f64, by: f64) -> (f64, f64) {
    let remainder = x % by;
    (((x - remainder) / by).round(), remainder)
}
