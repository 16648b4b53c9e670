//! Jobs on several shares, against a reference that moves every job on at every event.

use super::*;

const SHARES: usize = 4;

struct Job {
    id: usize,
    /// A bit for each share that it uses.
    route: usize,
    weight: f64,
    left: f64,
}

/// Raises the rates of all jobs together, and stops those of a share when that is used up.
fn rates(jobs: &[Job], capacities: [f64; SHARES], limits: [f64; SHARES]) -> Vec<f64> {
    let mut levels: Vec<Option<f64>> = vec![None; jobs.len()];
    loop {
        let on = |share: usize| {
            jobs.iter().zip(&levels).filter(move |(job, _)| job.route >> share & 1 == 1)
        };
        let level = |share: usize| {
            let used: f64 = on(share).map(|(job, level)| job.weight * level.unwrap_or(0.0)).sum();
            let open: f64 = on(share).filter(|it| it.1.is_none()).map(|it| it.0.weight).sum();
            (open > 0.0)
                .then(|| (((capacities[share] - used) / open).clamp(0.0, limits[share]), share))
        };
        let Some((level, share)) = (0..SHARES).filter_map(level).min_by(|a, b| a.0.total_cmp(&b.0))
        else {
            return jobs
                .iter()
                .zip(levels)
                .map(|(job, level)| job.weight * level.unwrap())
                .collect();
        };
        for (job, own) in jobs.iter().zip(&mut levels) {
            *own = own.or(Some(level).filter(|_| job.route >> share & 1 == 1));
        }
    }
}

pub(super) async fn program(dice: Dice) -> Expected {
    let mut capacities = [(); SHARES].map(|()| 1.0 + dice.below(4) as f64);
    let limits = [(); SHARES].map(|()| [0.7, f64::INFINITY, f64::INFINITY][dice.below(3)]);
    let share =
        |at: usize| FairShare::new(format!("share{at}"), capacities[at]).each_at_most(limits[at]);
    let shares: Rc<[FairShare]> = (0..SHARES).map(share).collect();
    let (ended, mut expected_ends) = (Rc::new(RefCell::new(BTreeMap::new())), BTreeMap::new());
    let (mut jobs, mut processes, mut work) = (Vec::<Job>::new(), BTreeMap::new(), [0.0; SHARES]);
    for id in 0..STEPS / 4 {
        match (dice.below(8), dice.pick(jobs.iter().map(|job| job.id))) {
            (0, Some(id)) => {
                jobs.retain(|job| job.id != id);
                processes.get(&id).map(Process::abort);
            }
            (1, _) => {
                let at = dice.below(SHARES);
                capacities[at] = dice.below(5) as f64;
                shares[at].set_rate(capacities[at]);
            }
            _ => {
                let (route, weight) =
                    (1 + dice.below((1 << SHARES) - 1), 1.0 + dice.below(3) as f64);
                let left = (1 + dice.below(200)) as f64 / 97.0;
                jobs.push(Job { id, route, weight, left });
                let (shares, ended) = (shares.clone(), ended.clone());
                let process = spawn(async move {
                    let route = (0..SHARES).filter(|at| route >> at & 1 == 1).map(|at| &shares[at]);
                    share_all(route, left).weight(weight).await;
                    ended.borrow_mut().insert(id, now());
                });
                processes.insert(id, process);
            }
        }
        // No job ends at the very end of such a step, where rounding would decide.
        let (mut time, until) = (now(), now() + std::f64::consts::FRAC_1_SQRT_2);
        while time < until {
            let rates = rates(&jobs, capacities, limits);
            let step = jobs
                .iter()
                .zip(&rates)
                .map(|(job, rate)| job.left / rate)
                .fold(until - time, f64::min);
            time = if step == until - time { until } else { time + step };
            for (job, rate) in jobs.iter_mut().zip(rates) {
                job.left -= rate * step;
                (0..SHARES)
                    .filter(|at| job.route >> at & 1 == 1)
                    .for_each(|at| work[at] += rate * step);
            }
            expected_ends
                .extend(jobs.extract_if(.., |job| job.left < 1e-11).map(|job| (job.id, time)));
        }
        delay_until(until).await;
    }
    assert!(ended.borrow().keys().eq(expected_ends.keys()));
    for (found, expected) in ended.borrow().values().zip(expected_ends.values()) {
        assert!((found - expected).abs() < 1e-8, "{found} is not {expected}");
    }
    for (share, work) in shares.iter().zip(work) {
        let (offered, used) =
            (share.stats().capacity.sum(), share.stats().number(Number::Utilization));
        assert!((offered * used.unwrap_or(0.0) - work).abs() < 1e-8);
    }
    processes.values().for_each(Process::abort);
    Vec::new()
}
