use dwell::sync::Collection;

use super::*;

/// What a queue sorts by, and the step that added it.
type Value = (usize, usize);

struct Item {
    value: Value,
    since: f64,
    granted_to: Option<usize>,
}

struct Reference {
    is_ranked: bool,
    capacity: usize,
    items: Vec<Item>,
    takers: Line<usize>,
    stays: Times,
}

impl Reference {
    /// Grants what it can, and returns the items that are not set aside, in order.
    fn review(&mut self) -> Vec<Value> {
        self.items.sort_by_key(|it| (it.value.0 * usize::from(self.is_ranked), it.value.1));
        let mut rest: Vec<_> = self.items.iter_mut().filter(|it| it.granted_to.is_none()).collect();
        for taker in self.takers.waiting() {
            if rest.len() < taker.wants {
                break;
            }
            rest.drain(..taker.wants).for_each(|item| item.granted_to = Some(taker.id));
            taker.is_granted = true;
        }
        rest.iter().map(|item| item.value).collect()
    }

    fn add(&mut self, value: Value) -> bool {
        let has_room = self.items.len() < self.capacity;
        self.items.extend(has_room.then(|| Item { value, since: now(), granted_to: None }));
        has_room
    }

    fn take(&mut self, taken: impl Fn(&Item) -> bool) -> Vec<Value> {
        let items = self.items.extract_if(.., |item| taken(item));
        items.map(|item| (self.stays.done(item.since), item.value).1).collect()
    }

    fn receive(&mut self, id: usize) -> Option<Vec<Value>> {
        self.review();
        self.takers.take(id).map(|_| self.take(|item| item.granted_to == Some(id)))
    }

    fn put_back(&mut self, taker: usize) {
        self.items.iter_mut().for_each(|it| _ = it.granted_to.take_if(|to| *to == taker));
        self.takers.0.iter_mut().for_each(|it| it.is_granted &= it.id != taker);
    }

    /// Lets a joiner give up. A taker that was granted its item waits on.
    fn abandon(&mut self, id: usize) {
        if let Some(item) = self.items.extract_if(.., |it| it.value.1 == id).last() {
            self.stays.abandon(item.since);
            item.granted_to.inspect(|&taker| self.put_back(taker));
        }
    }

    fn has(&self, id: usize) -> bool {
        self.items.iter().any(|item| item.value.1 == id)
    }
}

async fn program<Kind>(store: Collection<Value, Kind>, is_ranked: bool, dice: Dice) -> Expected {
    let (items, takers, stays) = (Vec::new(), Line(Vec::new()), Times::default());
    let mut model = Reference { is_ranked, capacity: usize::MAX, items, takers, stays };
    let (mut takes, mut joins, mut tickets) = (Waits::new(), Waits::new(), Vec::new());
    // Some programs start long enough for the store to build its tree.
    let preloaded = [0, 0, 70][dice.below(3)];
    for step in 0..STEPS {
        let (value, free) = ((dice.below(3), step), model.review());
        let (id, ticket) = dice.pick(tickets.iter().copied()).unzip();
        let found = free.iter().position(|value| Some(value.1) == id);
        let action = if step < preloaded { 0 } else { dice.below(18) };
        match (action, takes.any(&dice), joins.any(&dice), ticket) {
            (0..=2, ..) => {
                let added = store.add(value);
                assert_eq!(added.is_ok(), model.add(value));
                tickets.extend(added.map(|ticket| (step, ticket)));
            }
            (3 | 4, ..) => {
                joins.add(step, store.join(value).map(|left| left.is_ok()));
                assert_eq!(joins.poll(step), (!model.add(value)).then_some(false));
            }
            (5..=7, ..) => {
                let size = 1 + dice.below(3);
                let priority = if size == 1 { dice.priority() } else { 0 };
                match size {
                    1 => takes.add(step, store.take().priority(priority).map(|item| vec![item])),
                    _ => takes.add(step, store.batch(size, f64::INFINITY)),
                };
                model.takers.add(step, priority, size);
                assert_eq!(takes.poll(step), model.receive(step));
            }
            (8 | 9, Some(id), ..) => assert_eq!(takes.poll(id), model.receive(id)),
            (10, Some(id), ..) => (takes.cancel(id), model.put_back(id), model.takers.remove(id)).0,
            (11, _, Some(id), _) => assert_eq!(joins.poll(id), (!model.has(id)).then_some(true)),
            (12, _, Some(id), _) => (joins.cancel(id), model.abandon(id)).0,
            (13, .., Some(ticket)) => {
                assert_eq!(store.position(ticket), found);
                let taken = model.take(|item| found.is_some() && Some(item.value.1) == id).pop();
                assert_eq!(store.remove(ticket), taken);
            }
            (14, .., Some(ticket)) => {
                assert_eq!(store.update(ticket, |item| item.0 = value.0), found.is_some());
                let changed = model.items.iter_mut().filter(|it| Some(it.value.1) == id);
                changed.filter(|_| found.is_some()).for_each(|item| item.value.0 = value.0);
            }
            (15, ..) => {
                let first = free.first().filter(|_| model.takers.waiting().count() == 0);
                assert_eq!(store.try_take(), model.take(|item| Some(&item.value) == first).pop());
            }
            (16, ..) => {
                let capacity = dice.below(10);
                assert_eq!(store.set_capacity(capacity).is_ok(), capacity >= model.items.len());
                model.capacity =
                    if capacity >= model.items.len() { capacity } else { model.capacity };
            }
            _ => delay(1.0).await,
        }
        assert_eq!((store.to_vec(), store.len()), (model.review(), model.items.len()));
        // A taker whose joiner left has been woken in vain.
        assert!(model.takers.granted().iter().all(|id| takes.woken().contains(id)));
        assert!(joins.waits.keys().copied().filter(|&id| !model.has(id)).eq(joins.woken()));
    }
    let takers = takes.finish("store.takers");
    model.items.iter_mut().for_each(|item| item.granted_to = None);
    model.takers.0.clear();
    model.review();
    assert_eq!(store.remove_where(|_| true), model.take(|_| true));
    [takers, model.stays.expected("store", ["stay", "length"])].concat()
}

pub(super) async fn queue(dice: Dice) -> Expected {
    program(Queue::by("store", |a: &Value, b: &Value| a.0.cmp(&b.0)), true, dice).await
}

pub(super) async fn list(dice: Dice) -> Expected {
    program(List::new("store"), false, dice).await
}
