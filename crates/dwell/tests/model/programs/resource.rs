use super::*;

#[derive(Clone, Copy, Debug)]
struct Wants {
    units: usize,
    is_lease: bool,
    /// It is a lease that is being renewed, which holds its units as soon as they are granted.
    is_renewal: bool,
}

enum Guard {
    Claim(Claim),
    Lease(Lease),
}

/// A discipline, whether it lets a request pass, and what it sorts by.
type Rule = (Discipline, bool, fn(&Request<Wants>) -> [i64; 2]);

fn rule(dice: &Dice) -> Rule {
    match dice.below(6) {
        0 => (Discipline::Priority, false, |it| [it.priority.into(), it.id as i64]),
        1 => (Discipline::FirstFit, true, |it| [it.priority.into(), it.id as i64]),
        2 => (Discipline::FirstCome, false, |it| [0, it.id as i64]),
        3 => (Discipline::LastCome, false, |it| [it.priority.into(), -(it.id as i64)]),
        4 => (Discipline::by_key(|it| it.units), false, |it| [it.wants.units as i64, it.id as i64]),
        _ => (Discipline::by(|a, b| a.units.cmp(&b.units)), false, |it| {
            [it.wants.units as i64, it.id as i64]
        }),
    }
}

struct Reference {
    capacity: usize,
    is_down: bool,
    rule: Rule,
    line: Line<Wants>,
    /// Oldest first.
    holders: Vec<Request<Wants>>,
    evicted: Vec<Request<Wants>>,
    evictions: f64,
}

impl Reference {
    fn held(&self, counts: impl Fn(&Request<Wants>) -> bool) -> usize {
        self.holders.iter().filter(|it| counts(it)).map(|it| it.wants.units).sum()
    }

    fn busy(&self) -> usize {
        let set_aside = self.line.0.iter().filter(|it| it.is_granted).map(|it| it.wants.units);
        self.held(|_| true) + set_aside.sum::<usize>()
    }

    /// Evicts the lease of the worst priority, and then the newest.
    fn evict(&mut self) -> bool {
        let leases = self.holders.iter().enumerate().filter(|(_, it)| it.wants.is_lease);
        let Some((victim, _)) = leases.max_by_key(|(_, it)| it.priority) else { return false };
        self.evicted.push(self.holders.remove(victim));
        self.evictions += 1.0;
        true
    }

    fn review(&mut self) {
        self.line.0.sort_by_key(self.rule.2);
        while !self.is_down {
            let fits = |it: &&Request<Wants>| {
                let evictable =
                    self.held(|held| held.wants.is_lease && held.priority > it.priority);
                self.busy() - evictable + it.wants.units <= self.capacity
            };
            let waiting = self.line.0.iter().filter(|it| !it.is_granted);
            let next = waiting.take(if self.rule.1 { usize::MAX } else { 1 }).find(fits);
            let Some(next) = next.map(|it| it.id) else { break };
            self.line.0.iter_mut().for_each(|it| it.is_granted |= it.id == next);
            while self.busy() > self.capacity {
                assert!(self.evict());
            }
            let is_renewed = |it: &mut Request<Wants>| it.is_granted && it.wants.is_renewal;
            self.holders.extend(self.line.0.extract_if(.., is_renewed));
        }
    }

    /// Evicts the leases, stops the claims, and takes back what was only set aside.
    fn go_down(&mut self) {
        while self.evict() {}
        self.evictions += if self.is_down { 0.0 } else { self.holders.len() as f64 };
        self.line.0.iter_mut().for_each(|it| it.is_granted = false);
    }

    /// Polls the renewal of a lease, which may have been renewed and evicted again meanwhile.
    fn renew(&mut self, id: usize) -> bool {
        if let Some(victim) = self.evicted.extract_if(.., |it| it.id == id).last() {
            self.line.add(id, victim.priority, Wants { is_renewal: true, ..victim.wants });
        }
        self.review();
        self.holders.iter().any(|it| it.id == id)
    }

    fn forget(&mut self, id: usize) {
        for all in [&mut self.line.0, &mut self.holders, &mut self.evicted] {
            all.retain(|it| it.id != id);
        }
    }

    fn take(&mut self, id: usize) -> bool {
        self.review();
        let is_granted = self.line.granted().contains(&id);
        self.holders.extend(is_granted.then(|| self.line.remove(id)));
        is_granted
    }
}

pub(super) async fn program(dice: Dice) -> Expected {
    let (rule_now, line) = (rule(&dice), Line(Vec::new()));
    let pool = Resource::new("pool", 4).discipline(rule_now.0.clone());
    let (holders, evicted) = (Vec::new(), Vec::new());
    let mut model = Reference {
        capacity: 4,
        is_down: false,
        rule: rule_now,
        line,
        holders,
        evicted,
        evictions: 0.0,
    };
    let (mut waits, mut guards, mut down) = (Waits::new(), BTreeMap::new(), None);
    let (has_leases, mut busy_time) = (dice.below(3) > 0, 0.0);
    let (mut queue_time, mut down_since) = (0.0, 0.0);
    // Some programs start with a line long enough for its tree.
    let preloaded = [0, 0, 0, 70][dice.below(4)];
    for step in 0..STEPS {
        let (mut polled, held) = (None, dice.pick(guards.keys().copied()));
        match (if step < preloaded { 0 } else { dice.below(20) }, waits.any(&dice), held) {
            (0..=3, ..) => {
                let (units, priority) = (1 + dice.below(3), dice.priority());
                let is_lease = has_leases && dice.below(3) > 0;
                let seize = pool.seize().units(units).priority(priority);
                polled = Some(match is_lease {
                    true => waits.add(step, seize.preemptible().map(Guard::Lease)),
                    false => waits.add(step, seize.map(Guard::Claim)),
                });
                model.line.add(step, priority, Wants { units, is_lease, is_renewal: false });
            }
            (4..=6, ..) => polled = dice.pick(waits.woken()),
            (7, id, _) => polled = id,
            (8 | 9, Some(id), _) => (waits.cancel(id), model.forget(id)).0,
            (10..=13, _, Some(id)) => {
                // A claim that is released as it is stopped has lost nothing.
                let is_claim = matches!(guards.remove(&id), Some(Guard::Claim(_)));
                model.evictions -= f64::from(is_claim && model.is_down && down_since == now());
                model.forget(id);
            }
            (14, _, Some(id)) => match (&guards[&id], model.evicted.iter().any(|it| it.id == id)) {
                (Guard::Claim(claim), _) if claim.units() > 1 => {
                    claim.release(1);
                    model
                        .holders
                        .iter_mut()
                        .for_each(|it| it.wants.units -= usize::from(it.id == id));
                }
                (_, true) => {
                    let Some(Guard::Lease(lease)) = guards.remove(&id) else { unreachable!() };
                    polled = Some(waits.add(id, lease.renew().map(Guard::Lease)));
                    waits.renewals.insert(id);
                }
                _ => {}
            },
            (15, ..) => {
                model.capacity = dice.below(8);
                pool.set_capacity(model.capacity);
            }
            (16, ..) => {
                let is_down = dice.below(4) == 0;
                if is_down {
                    down_since = if model.is_down { down_since } else { now() };
                    model.go_down();
                }
                (model.is_down, down) = (is_down, is_down.then(|| pool.take_down()));
            }
            (17, ..) if dice.below(2) == 0 => {
                model.rule = rule(&dice);
                pool.clone().discipline(model.rule.0.clone());
            }
            (17, ..) => {
                let (oldest, priority) =
                    (model.line.waiting().min_by_key(|it| it.id), dice.priority());
                assert_eq!(pool.rerank(current_process(), priority), oldest.is_some());
                oldest.into_iter().for_each(|it| it.priority = priority);
            }
            _ => {
                busy_time += model.held(|_| !model.is_down) as f64;
                queue_time += model.line.0.len() as f64;
                delay(1.0).await;
            }
        }
        if let Some(id) = polled {
            let is_met =
                if waits.renewals.contains(&id) { model.renew(id) } else { model.take(id) };
            guards.extend(waits.poll(id).map(|guard| (id, guard)));
            assert_eq!(guards.contains_key(&id), is_met);
        }
        model.review();
        assert!(model.line.granted().iter().all(|id| waits.woken().contains(id)));
        assert_eq!(pool.busy(), if model.is_down { 0 } else { model.busy() });
        let line = model.line.waiting().map(|it| (it.priority, it.wants.units));
        assert!(pool.waiters().iter().map(|it| (it.priority, it.units)).eq(line));
        for (id, guard) in &guards {
            let is_evicted = matches!(guard, Guard::Lease(lease) if lease.is_preempted());
            assert_eq!(is_evicted, model.evicted.iter().any(|it| it.id == *id));
        }
    }
    // With no capacity, tidying up evicts nobody.
    pool.set_capacity(0);
    let mut expected = waits.finish("pool");
    expected.retain(|output| output.0 != "pool.queue.mean");
    let own =
        [("busy.mean", busy_time), ("queue.mean", queue_time), ("preemptions", model.evictions)];
    expected.extend(own.map(|(name, value)| (format!("pool.{name}"), value)));
    drop((down, guards));
    assert_eq!((pool.busy(), pool.waiting()), (0, 0));
    expected
}
