//! A part of a step function, and the time that it spends at each value.

use super::Entry;

/// The time at each whole level below this is kept in an array: for a level that is set, and for
/// one that counts, and so has passed through the levels below.
const SMALL: usize = 256;
pub(super) const SMALL_COUNT: usize = 4_096;
/// Added to a small whole number, this leaves that number in the lowest bits.
const SHIFT: f64 = (1_u64 << 52) as f64;

/// A value, and the time from which it holds.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Step {
    pub(super) time: f64,
    pub(super) value: f64,
}

impl Step {
    fn until(self, end: f64) -> Entry {
        Entry { start: self.time, end, value: self.value }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Steps<'a> {
    pub(super) first: Step,
    pub(super) rest: &'a [Step],
    pub(super) end: f64,
}

impl Steps<'_> {
    /// The parts before and after `time`. Either may last no time.
    pub(super) fn split_at(self, time: f64) -> (Self, Self) {
        let time = time.max(self.first.time).min(self.end);
        let count = if time == self.first.time {
            0
        } else {
            self.rest.partition_point(|it| it.time <= time)
        };
        let (before, after) = self.rest.split_at(count);
        let first = Step { time, value: before.last().unwrap_or(&self.first).value };
        (Self { rest: before, end: time, ..self }, Self { first, rest: after, ..self })
    }

    /// Visits each stretch at one value. Some last no time.
    #[inline]
    pub(super) fn for_each(self, mut visit: impl FnMut(Entry)) {
        let mut last = self.first;
        for &next in self.rest {
            visit(last.until(next.time));
            last = next;
        }
        visit(last.until(self.end));
    }

    /// Adds the time at each small whole level to `times`, and returns the other values' times.
    /// It also visits each stretch, which saves a second loop.
    #[inline]
    pub(super) fn tally(
        self,
        times: &mut Vec<f64>,
        may_have_fractions: bool,
        mut visit: impl FnMut(Entry),
    ) -> Vec<(f64, f64)> {
        let (mut last, mut rest, mut others) = (self.first, self.rest.iter(), Vec::new());
        let small = if may_have_fractions { SMALL } else { SMALL_COUNT };
        loop {
            let totals = &mut times[..];
            // This loop calls nothing, so it keeps all that it needs in registers.
            let rare = rest.find_map(|&next| {
                let entry = std::mem::replace(&mut last, next).until(next.time);
                visit(entry);
                let shifted = entry.value + SHIFT;
                let level = usize::try_from(shifted.to_bits().wrapping_sub(SHIFT.to_bits()));
                match level.ok().and_then(|level| totals.get_mut(level)) {
                    Some(total) if !may_have_fractions || shifted - SHIFT == entry.value => {
                        *total += entry.end - entry.start;
                        None
                    }
                    _ => Some(entry),
                }
            });
            let Some(entry) = rare else { break };
            add(times, small, &mut others, entry);
        }
        visit(last.until(self.end));
        add(times, small, &mut others, last.until(self.end));
        others
    }
}

#[inline(never)]
fn add(times: &mut Vec<f64>, small: usize, others: &mut Vec<(f64, f64)>, entry: Entry) {
    let Entry { start, end, value } = entry;
    let level = value as usize;
    if level < small && level as f64 == value {
        if level >= times.len() {
            times.resize((level + 1).next_power_of_two().max(16), 0.0);
        }
        times[level] += end - start;
    } else if end > start {
        others.push((value, end - start));
    }
}
