//! Whole processes on several resources, with what no simple reference covers: services that are
//! stopped, requests to several, random choices, timeouts, pauses and aborts.

use std::cell::Cell;

use super::*;

const JOBS: usize = 30;
const LARGEST_REQUEST: usize = 2;

#[derive(Clone)]
struct Shop {
    pools: [Resource; 3],
    /// The work of the services that are never given up, times their units.
    owed: Rc<Cell<f64>>,
}

impl Shop {
    /// A service that must get exactly its work, however often it is stopped.
    async fn serve(self, dice: Dice) {
        let (units, work) = (1 + dice.below(LARGEST_REQUEST), dice.below(5) as f64);
        let pool = &self.pools[dice.below(3)];
        let service = pool.serve(work).units(units).priority(dice.priority()).class("owed");
        self.owed.update(|owed| owed + work * units as f64);
        if dice.below(3) > 0 { service.preemptible(Preempt::Resume) } else { service }.await;
    }

    /// Any request, which may be given up.
    async fn meddle(self, dice: Dice) {
        let (first, priority, work) = (dice.below(3), dice.priority(), dice.below(4) as f64);
        let pools = (first..first + 2 + dice.below(2)).map(|at| &self.pools[at % 3]);
        let requests = pools.map(|pool| {
            let units = 1 + dice.below(LARGEST_REQUEST);
            pool.seize().units(units).priority(priority).tag("several")
        });
        let rules = [Choose::InOrder, Choose::LeastBusy, Choose::ShortestLine, Choose::Random];
        let patience = [1.0, 4.0, f64::INFINITY][dice.below(3)];
        let _claims = match dice.below(3) {
            0 => timeout(patience, seize_all(requests)).await,
            1 => {
                timeout(patience, seize_any(rules[dice.below(4)], requests).map(|it| vec![it.1]))
                    .await
            }
            _ => {
                let service = self.pools[first].serve(work).units(2).priority(priority);
                timeout(patience, service.preemptible(Preempt::Restart)).await.map(|()| Vec::new())
            }
        };
        delay(work).await;
    }
}

/// Checks that nobody waits beside units that the discipline would give them.
fn check_line(pool: &Resource, discipline: &Discipline) {
    let (line, free) = (pool.waiters(), pool.capacity().saturating_sub(pool.busy()));
    let is_passed_over = |it: &Waiting| it.units <= free && it.tag::<&str>().is_none();
    let is_wrong = match discipline {
        Discipline::FirstFit => line.iter().any(is_passed_over),
        Discipline::Random => !line.is_empty() && line.iter().all(is_passed_over),
        _ => line.first().is_some_and(is_passed_over),
    };
    assert!(!is_wrong, "{line:?} wait beside {free} units under {discipline:?}");
}

/// No unit and no work is lost, and nobody is left waiting.
pub(super) async fn program(dice: Dice) -> Expected {
    use Discipline::*;
    let disciplines =
        [(); 3].map(|()| dice.pick([Priority, FirstCome, LastCome, Random, FirstFit]).unwrap());
    let mut pools = disciplines.clone().map(|it| Resource::new("pool", 3).discipline(it));
    let shifts = Shifts::new((0..6).map(|_| (1.0 + dice.below(5) as f64, dice.below(5))));
    pools[0] = pools[0].clone().shifts(shifts.preempt(Preempt::Resume));
    pools[1] = pools[1].clone().breakdowns(Breakdowns::by_busy_time(7.0, 2.0));
    let shop = Shop { pools, owed: Rc::default() };

    let (mut jobs, mut meddlers) = (Vec::new(), Vec::new());
    for _ in 0..JOBS {
        let spawner = Spawner::new().after(dice.below(25) as f64);
        match dice.below(2) {
            0 => jobs.push(spawner.spawn(shop.clone().serve(dice.clone()))),
            _ => meddlers.push(spawner.spawn(shop.clone().meddle(dice.clone()))),
        }
    }
    for _ in 0..40 {
        // Changes fall among the events of an instant, and checks between instants.
        delay(0.5).await;
        shop.pools.iter().zip(&disciplines).for_each(|(pool, it)| check_line(pool, it));
        delay(0.5).priority(dice.priority()).await;
        for _ in 0..3 {
            let meddler = dice.pick(meddlers.iter().map(Process::id));
            match (dice.below(6), meddler) {
                (0, Some(id)) => id.abort(),
                (1, Some(id)) => {
                    id.pause();
                    schedule(dice.below(4) as f64, move || id.resume());
                }
                (2, Some(id)) => _ = shop.pools[dice.below(3)].rerank(id, dice.priority()),
                (3, _) => shop.pools[2].set_capacity(dice.below(5)),
                _ => {}
            }
        }
    }
    shop.pools.iter().for_each(|pool| pool.set_capacity(LARGEST_REQUEST));
    join_all(jobs.into_iter().chain(meddlers)).await;
    assert!(shop.pools.iter().all(|pool| pool.busy() + pool.waiting() == 0));
    vec![("pool.owed.busy.mean".into(), shop.owed.get())]
}
