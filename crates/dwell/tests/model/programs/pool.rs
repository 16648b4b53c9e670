//! A pool whose requests match, prefer, evict and batch, and whose members go down one by one.

use std::ops::RangeInclusive;

use super::*;

const MEMBERS: usize = 5;
const FAMILIES: [(&str, RangeInclusive<usize>); 2] = [("pairs", 2..=2), ("threes", 3..=3)];

#[derive(Clone, Debug)]
struct Wants {
    /// A bit for each member that matches.
    matches: usize,
    prefers_last: bool,
    is_lease: bool,
    family: Option<usize>,
    member: usize,
}

enum Guard {
    Member(Member<usize>),
    Lease(Lease<Member<usize>>),
}

struct Reference {
    rule: Choose,
    is_ranked: bool,
    line: Line<Wants>,
    /// Oldest first.
    holders: Vec<Request<Wants>>,
    /// Those that are up and unused, the longest idle first.
    idle: Vec<usize>,
    is_down: [bool; MEMBERS],
    /// The family and the time of each member's batch.
    batches: [Option<(usize, f64)>; MEMBERS],
    /// The member that took each family's latest batch.
    latest: [Option<usize>; FAMILIES.len()],
}

fn matches(request: &Request<Wants>, member: usize) -> bool {
    request.wants.matches >> member & 1 == 1
}

/// The key by which a member ranks the requests, if the pool has a ranking.
fn rank(id: usize, member: usize) -> usize {
    (id + member) % 3
}

impl Reference {
    fn waiting(&self) -> impl Iterator<Item = &Request<Wants>> {
        self.line.0.iter().filter(|it| !it.is_granted)
    }

    fn users(&self, member: usize) -> usize {
        let granted = self.line.0.iter().filter(|it| it.is_granted);
        self.holders.iter().chain(granted).filter(|it| it.wants.member == member).count()
    }

    fn accepts(&self, request: &Request<Wants>, member: usize) -> bool {
        let has_batch = |family: usize| {
            let alike = self.waiting().filter(|it| it.wants.family == Some(family));
            alike.filter(|it| matches(it, member)).count() >= *FAMILIES[family].1.start()
        };
        matches(request, member) && request.wants.family.is_none_or(has_batch)
    }

    fn idle(&self) -> Vec<usize> {
        let mut idle = self.idle.clone();
        if self.rule == Choose::InOrder {
            idle.sort_unstable();
        }
        idle
    }

    /// An idle member for the request or, failing that, that of the worst and then newest lease.
    fn member_for(&self, request: &Request<Wants>) -> Option<usize> {
        let mut idle = self.idle().into_iter().filter(|&it| self.accepts(request, it));
        let is_victim = |it: &&Request<Wants>| {
            it.wants.is_lease
                && it.priority > request.priority
                && self.accepts(request, it.wants.member)
        };
        let victim = self.holders.iter().filter(is_victim).max_by_key(|it| it.priority);
        let idle = if request.wants.prefers_last { idle.max() } else { idle.next() };
        idle.or(victim.map(|it| it.wants.member))
    }

    fn next(&self) -> Option<(usize, usize)> {
        let by_ranking = |member| {
            let candidates = self.waiting().filter(|it| self.accepts(it, member));
            let best = candidates.min_by_key(|it| rank(it.id, member))?;
            Some((best.id, if best.wants.prefers_last { self.member_for(best)? } else { member }))
        };
        let ranked = self.idle().into_iter().filter(|_| self.is_ranked).find_map(by_ranking);
        ranked.or_else(|| self.waiting().find_map(|it| Some((it.id, self.member_for(it)?))))
    }

    fn grant(&mut self, id: usize, member: usize) {
        let request = self.line.0.iter_mut().find(|it| it.id == id).unwrap();
        (request.is_granted, request.wants.member) = (true, member);
    }

    fn review(&mut self) {
        for member in 0..MEMBERS {
            if self.users(member) == 0 {
                self.batches[member] = None;
                if !self.is_down[member] && !self.idle.contains(&member) {
                    self.idle.push(member);
                }
            }
        }
        while let Some((id, member)) = self.next() {
            self.holders.retain(|it| it.wants.member != member);
            self.idle.retain(|&it| it != member);
            let family = self.line.0.iter().find(|it| it.id == id).unwrap().wants.family;
            self.grant(id, member);
            if let Some(family) = family {
                let alike = self.waiting().filter(|it| it.wants.family == Some(family));
                let mut others =
                    Vec::from_iter(alike.filter(|it| matches(it, member)).map(|it| it.id));
                others.sort_by_key(|&id| if self.is_ranked { rank(id, member) } else { 0 });
                others.truncate(FAMILIES[family].1.end() - 1);
                others.into_iter().for_each(|other| self.grant(other, member));
                (self.batches[member], self.latest[family]) = (Some((family, now())), Some(member));
            }
        }
    }

    /// A newcomer joins a batch that was formed in this instant, and that someone has left.
    fn add(&mut self, id: usize, priority: i32, wants: Wants) {
        let has_room = |&(family, member): &(usize, usize)| {
            self.batches[member] == Some((family, now()))
                && self.users(member) < *FAMILIES[family].1.end()
                && !self.is_down[member]
                && wants.matches >> member & 1 == 1
        };
        let open = wants.family.and_then(|it| Some((it, self.latest[it]?))).filter(has_room);
        self.line.add(id, priority, wants);
        open.inspect(|open| self.grant(id, open.1));
    }

    fn go_down(&mut self, member: usize) {
        self.is_down[member] = true;
        self.idle.retain(|&it| it != member);
        self.holders.retain(|it| !it.wants.is_lease || it.wants.member != member);
        self.line.0.iter_mut().for_each(|it| it.is_granted &= it.wants.member != member);
    }

    fn forget(&mut self, id: usize) {
        self.line.0.retain(|it| it.id != id);
        self.holders.retain(|it| it.id != id);
    }
}

pub(super) async fn program(dice: Dice) -> Expected {
    let rule = [Choose::LongestIdle, Choose::InOrder][dice.below(2)];
    // A ranking is for a member that comes free, so this reference has no evictions beside one.
    let (is_ranked, has_batches) = (dice.below(3) == 0, dice.below(2) == 0);
    let has_leases = !is_ranked && !has_batches;
    let mut pool = Pool::new("pool", 0..MEMBERS).choose(rule);
    if is_ranked {
        pool = pool.rank(|request, member| rank(*request.tag().unwrap(), *member));
    }
    let mut model = Reference {
        rule,
        is_ranked,
        line: Line(Vec::new()),
        holders: Vec::new(),
        idle: Vec::from_iter(0..MEMBERS),
        is_down: [false; MEMBERS],
        batches: [None; MEMBERS],
        latest: [None; FAMILIES.len()],
    };
    let (mut waits, mut guards) = (Waits::new(), BTreeMap::new());
    let mut downs = [const { None }; MEMBERS];
    let (mut busy_time, mut down_time) = (0.0, 0.0);
    for step in 0..STEPS {
        let (mut polled, held) = (None, dice.pick(guards.keys().copied()));
        match (dice.below(20), waits.any(&dice), held) {
            (0..=5, ..) => {
                let (priority, matches) = (dice.priority(), 1 + dice.below((1 << MEMBERS) - 1));
                let family =
                    (has_batches && dice.below(2) == 0).then(|| dice.below(FAMILIES.len()));
                // Which member a batch takes, of several that could have it, is left open.
                let matches = if family.is_some() { 1 << (matches % 2) } else { matches };
                let (prefers_last, is_lease) =
                    (dice.below(3) == 0, has_leases && dice.below(2) == 0);
                let mut seize = pool.seize().priority(priority).tag(step);
                seize = seize.matching(move |member| matches >> member & 1 == 1);
                if prefers_last {
                    seize = seize.prefer(|&member| MEMBERS - member);
                }
                if let Some((name, sizes)) = family.map(|it| FAMILIES[it].clone()) {
                    seize = seize.family(name).batch(sizes);
                }
                polled = Some(match is_lease {
                    true => waits.add(step, seize.preemptible().map(Guard::Lease)),
                    false => waits.add(step, seize.map(Guard::Member)),
                });
                model.add(
                    step,
                    priority,
                    Wants { matches, prefers_last, is_lease, family, member: 0 },
                );
            }
            (6..=9, ..) => polled = dice.pick(waits.woken()),
            (10, Some(id), _) => (waits.cancel(id), model.forget(id)).0,
            (11..=15, _, Some(id)) => (drop(guards.remove(&id)), model.forget(id)).0,
            (16 | 17, ..) => {
                let member = dice.below(MEMBERS);
                if downs[member].take().is_some() {
                    model.is_down[member] = false;
                } else if dice.below(2) == 0 {
                    downs[member] = Some(pool.member(member).take_down());
                    model.go_down(member);
                }
            }
            _ => {
                let is_held =
                    |&member: &usize| model.holders.iter().any(|it| it.wants.member == member);
                busy_time +=
                    (0..MEMBERS).filter(is_held).filter(|&it| !model.is_down[it]).count() as f64;
                down_time += downs.iter().flatten().count() as f64;
                delay(1.0).await;
            }
        }
        model.review();
        if let Some(id) = polled {
            let is_met = model.line.granted().contains(&id);
            model.holders.extend(is_met.then(|| model.line.remove(id)));
            // One that completes a batch lets the others run first.
            guards.extend(waits.poll(id).or_else(|| waits.poll(id)).map(|guard| (id, guard)));
            assert_eq!(guards.contains_key(&id), is_met, "step {step}");
            model.review();
        }
        assert!(model.line.granted().iter().all(|id| waits.woken().contains(id)), "step {step}");
        let line = pool.waiters().into_iter().map(|it| *it.tag::<usize>().unwrap());
        assert_eq!(
            Vec::from_iter(line),
            Vec::from_iter(model.waiting().map(|it| it.id)),
            "step {step}"
        );
        assert!(pool.members().all(|it| it.is_idle() == model.idle.contains(&it)), "step {step}");
        for (id, guard) in &guards {
            let member = match guard {
                Guard::Member(member) => Some(**member),
                Guard::Lease(lease) => (!lease.is_preempted()).then(|| lease.member().index()),
            };
            assert_eq!(
                member,
                model.holders.iter().find(|it| it.id == *id).map(|it| it.wants.member)
            );
        }
    }
    // With no capacity, tidying up grants nothing.
    pool.set_capacity(0);
    let mut expected = waits.finish("pool");
    drop((downs, guards));
    assert_eq!((pool.busy(), pool.waiting()), (0, 0));
    let idle_time = MEMBERS as f64 * now() - busy_time - down_time;
    let own = [
        ("busy.mean", busy_time),
        ("working.time", busy_time),
        ("down.time", down_time),
        ("downtime", down_time),
        ("idle.time", idle_time),
    ];
    expected.extend(own.map(|(name, value)| (format!("pool.{name}"), value)));
    expected
}
