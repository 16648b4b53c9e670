//! What is cancelled or over leaves nothing behind.

use dwell::prelude::*;

use crate::support::*;

/// Checks that `round` takes one time unit, and that many take no more memory than a few.
#[track_caller]
fn check_rounds<T>(rounds: u32, make: fn() -> T, round: impl AsyncFn(&T)) {
    let measure = |rounds: u32| {
        allocation_counter::measure(|| {
            let model = async {
                let it = make();
                for _ in 0..rounds {
                    round(&it).await;
                }
            };
            assert_eq!(run(model).unwrap(), f64::from(rounds));
        })
    };
    // The first run on a thread also sets up what all of them share.
    measure(1);
    let (few, many) = (measure(rounds / 4), measure(rounds));
    assert_eq!((many.bytes_max, many.bytes_current), (few.bytes_max, 0));
}

#[test]
fn deadlines_that_are_never_reached_do_not_pile_up() {
    check_rounds(100_000, || (), async |()| timeout(1e9, delay(1.0)).await.unwrap());
    // Among many live timers, a cancelled one is not at hand to be removed.
    let crowd = || (0..100).for_each(|_| drop(spawn(async { delay(f64::INFINITY).await })));
    check_rounds(20_000, crowd, async |()| {
        let mut deadlines = [(); 3].map(|()| delay(1e9));
        race(race_all(&mut deadlines), delay(1.0)).await;
    });
}

#[test]
fn waits_that_are_given_up_do_not_pile_up() {
    let make = || {
        let stores = (BlockingQueue::<u8>::unbounded("queue"), List::new("list"));
        (Resource::new("desk", 0), stores, State::new("dial", 0), spawn(delay(f64::INFINITY)))
    };
    check_rounds(1_000, make, async |(desk, (queue, list), dial, endless)| {
        let requests = join(seize_all([desk.seize()]), seize_any(Choose::Random, [desk.seize()]));
        let items = join(queue.recv_where(2, |_| true), join(list.batch(2, 9.0), list.join(1)));
        let others = join(dial.wait_for(1), interruptible(endless.clone()));
        assert!(timeout(1.0, join(requests, join(items, others))).await.is_err());
    });
}

#[test]
fn processes_and_leases_that_have_ended_do_not_pile_up() {
    check_rounds(
        1_000,
        || Resource::new("desk", 1),
        async |desk| {
            let victim = at!(0.0, [desk], desk.serve(9.0).preemptible(Preempt::Resume).await);
            delay(0.5).await;
            victim.pause();
            victim.resume();
            desk.serve(0.5).priority(-1).await;
            victim.interrupt("unheard").unwrap();
            victim.abort();
        },
    );
}

#[test]
fn things_that_hold_their_own_handles_are_freed_with_their_run() {
    struct Letter(#[expect(dead_code)] BlockingQueue<Letter>);
    struct Job(#[expect(dead_code)] List<Job>);

    let model = async || {
        let mailbox = BlockingQueue::unbounded("mailbox");
        mailbox.send(Letter(mailbox.clone())).await;
        let (jobs, desk) = (List::new("jobs"), Resource::new("desk", 1));
        assert!(jobs.add(Job(jobs.clone())).is_ok());
        let (own_jobs, own_desk) = (jobs.clone(), desk.clone());
        jobs.on_change(move |_, _| note(own_jobs.len()));
        drop(desk.discipline(Discipline::by(move |a, _| a.units.cmp(&own_desk.capacity()))));
    };
    // The first run on a thread also sets up what all of them share.
    complete(model());
    assert_eq!(allocation_counter::measure(|| complete(model())).bytes_current, 0);
}
