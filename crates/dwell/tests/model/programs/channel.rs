use super::*;

#[derive(Clone, Copy, Debug)]
struct Wants {
    /// `None` takes all.
    amount: Option<usize>,
    /// It matches the multiples of this.
    factor: usize,
}

struct Item {
    value: usize,
    /// Its place in the order of sending.
    number: usize,
    since: f64,
    granted_to: Option<usize>,
}

struct Reference {
    capacity: usize,
    items: Vec<Item>,
    receivers: Line<Wants>,
    /// Each with the number that came with its slot.
    senders: Line<usize>,
    numbered: usize,
    stays: Times,
}

impl Reference {
    fn has_room(&self) -> bool {
        self.items.len() + self.senders.granted().len() < self.capacity
    }

    /// Grants what it can, and returns the items that nobody is waiting for.
    fn review(&mut self) -> Vec<usize> {
        while self.has_room() {
            let Some(sender) = self.senders.waiting().next() else { break };
            self.numbered += 1;
            (sender.is_granted, sender.wants) = (true, self.numbered);
        }
        self.items.sort_by_key(|item| item.number);
        let mut rest: Vec<_> = self.items.iter_mut().filter(|it| it.granted_to.is_none()).collect();
        for receiver in self.receivers.waiting() {
            let (amount, factor) = (receiver.wants.amount.unwrap_or(1), receiver.wants.factor);
            let kept: Vec<_> =
                rest.extract_if(.., |it| it.value % factor == 0).take(amount).collect();
            receiver.is_granted = kept.len() == amount;
            kept.into_iter()
                .for_each(|it| it.granted_to = receiver.is_granted.then_some(receiver.id));
        }
        rest.iter().map(|item| item.value).collect()
    }

    fn put(&mut self, value: usize, number: usize) {
        self.items.push(Item { value, number, since: now(), granted_to: None });
    }

    fn take(&mut self, taken: impl Fn(&Item) -> bool) -> Vec<usize> {
        let items = self.items.extract_if(.., |item| taken(item));
        items.map(|item| (self.stays.done(item.since), item.value).1).collect()
    }

    fn receive(&mut self, id: usize) -> Option<Vec<usize>> {
        let free = self.review();
        let Wants { amount, factor } = self.receivers.take(id)?;
        let is_extra = |value| amount.is_none() && value % factor == 0 && free.contains(&value);
        Some(self.take(|item| item.granted_to == Some(id) || is_extra(item.value)))
    }

    fn send(&mut self, id: usize) -> Option<()> {
        self.review();
        self.senders.take(id).map(|number| self.put(id, number))
    }
}

fn receive(
    queue: &BlockingQueue<usize>,
    wants: Wants,
    priority: i32,
) -> LocalBoxFuture<'_, Vec<usize>> {
    let matches = move |item: &usize| item.is_multiple_of(wants.factor);
    let many = match (wants.amount, wants.factor) {
        (Some(1), 1) => {
            return queue.recv().priority(priority).map(|item| vec![item]).boxed_local();
        }
        (Some(amount), 1) => queue.recv_n(amount),
        (Some(amount), _) => queue.recv_where(amount, matches),
        (None, 1) => queue.recv_all(),
        (None, _) => queue.recv_all_where(matches),
    };
    many.priority(priority).boxed_local()
}

pub(super) async fn program(dice: Dice) -> Expected {
    let capacity = [3, 5, STEPS][dice.below(3)];
    let queue = BlockingQueue::bounded("queue", capacity);
    let (mut receives, mut sends) = (Waits::new(), Waits::new());
    let (receivers, senders) = (Line(Vec::new()), Line(Vec::new()));
    let (items, stays) = (Vec::new(), Times::default());
    let mut model = Reference { capacity, items, receivers, senders, numbered: 0, stays };
    for step in 0..STEPS {
        let priority = dice.priority();
        match (dice.below(16), receives.any(&dice), sends.any(&dice)) {
            (0..=2, ..) => {
                let amount = [Some(1), Some(1), Some(2), Some(3), None][dice.below(5)];
                let wants = Wants { amount, factor: [1, 1, 2, 3][dice.below(4)] };
                receives.add(step, receive(&queue, wants, priority));
                model.receivers.add(step, priority, wants);
                assert_eq!(receives.poll(step), model.receive(step));
            }
            (3..=5, ..) => {
                sends.add(step, queue.send(step).priority(priority));
                model.senders.add(step, priority, 0);
                assert_eq!(sends.poll(step), model.send(step));
            }
            (6..=8, Some(id), _) => assert_eq!(receives.poll(id), model.receive(id)),
            (9, Some(id), _) => {
                receives.cancel(id);
                model.receivers.remove(id);
                model.items.iter_mut().for_each(|it| _ = it.granted_to.take_if(|to| *to == id));
            }
            (10 | 11, _, Some(id)) => assert_eq!(sends.poll(id), model.send(id)),
            (12, _, Some(id)) => (sends.cancel(id), model.senders.remove(id)).0,
            (13, ..) => {
                assert_eq!(queue.try_send(step).is_ok(), model.has_room());
                if model.has_room() {
                    model.numbered += 1;
                    model.put(step, model.numbered);
                    sends.times.done(now());
                }
            }
            (14, ..) => {
                let first = model.review().first().copied();
                assert_eq!(queue.try_recv(), model.take(|it| Some(it.value) == first).pop());
            }
            _ => delay(1.0).await,
        }
        model.review();
        assert_eq!(receives.woken(), model.receivers.granted());
        assert_eq!(sends.woken(), model.senders.granted());
        let waiting = (model.receivers.waiting().count(), model.senders.waiting().count());
        assert_eq!(
            (queue.len(), (queue.receivers(), queue.senders())),
            (model.items.len(), waiting)
        );
    }
    let lines = [receives.finish("queue.receivers"), sends.finish("queue.senders")];
    model.items.sort_by_key(|item| item.number);
    assert_eq!(Vec::from_iter(std::iter::from_fn(|| queue.try_recv())), model.take(|_| true));
    [lines.concat(), model.stays.expected("queue", ["stay", "length"])].concat()
}
