//! Faults that other simulation libraries have had, each on every primitive that could have it.

use dwell::prelude::*;

use crate::support::*;

#[test]
fn an_abandoned_get_swallows_no_later_item() {
    macro_rules! case {
        ($make:expr, |$it:ident| $get:expr, $put:expr) => {
            let report = report("false@10 true@15", async {
                let $it = $make;
                at!(15.0, [$it], _ = $put);
                for _ in 0..2 {
                    note(timeout(10.0, $get).await.is_ok());
                }
            });
            let total =
                |word| report.outputs().filter(move |it| it.0.ends_with(word)).map(|it| it.1);
            assert_eq!((total("abandoned").sum(), total("unfinished").sum()), (1.0, 0.0));
        };
    }
    case!(BlockingQueue::unbounded("it"), |it| it.recv(), it.send(1).await);
    case!(BlockingQueue::unbounded("it"), |it| it.recv_where(1, |_| true), it.send(1).await);
    case!(Queue::new("it"), |it| it.take(), it.add(1));
    case!(List::new("it"), |it| it.batch(1, f64::INFINITY), it.add(1));
    case!(Container::new("it", 9.0, 0.0), |it| it.get(1.0), it.put(1.0).await);
    case!(Resource::new("it", 0), |it| it.seize(), it.set_capacity(1));
    case!(Signal::new("it"), |it| it.wait(), it.signal(0));
    case!(State::new("it", 0), |it| it.wait_for(1), it.trigger(1, 1));
    case!(Rendezvous::new("it"), |it| it.accept(()), it.offer(1).await);
    case!(Barrier::new("it", 2), |it| it.wait(), it.wait().await);
}

#[test]
fn a_grant_at_the_deadline_wins() {
    check("first@5 W@8 V@10", async {
        let server = Resource::new("server", 1);
        let holder = server.try_seize();
        at!(0.0, [server], {
            let _claim = timeout(5.0, server.seize()).await.unwrap();
            delay(3.0).await;
            note("W");
        });
        waiter!("V", 1.0, [server], server.serve(2.0));
        delay(2.0).await;
        delay(3.0).await;
        drop(holder);
        note("first");
    });
}

#[test]
fn a_put_at_the_deadline_is_received_in_either_spawn_order() {
    macro_rules! case {
        ($make:expr, |$it:ident| $get:expr, $put:expr) => {
            for (put_from, get_from) in [(0.0, 1.0), (1.0, 0.0)] {
                check("true@5", async {
                    let $it = $make;
                    at!(put_from, [$it], {
                        delay_until(5.0).await;
                        let _ = $put;
                    });
                    at!(get_from, [$it], note(timeout(5.0 - get_from, $get).await.is_ok()));
                });
            }
        };
    }
    case!(BlockingQueue::unbounded("it"), |it| it.recv(), it.send(1).await);
    case!(Queue::new("it"), |it| it.take(), it.add(1));
    case!(Queue::new("it"), |it| it.join(1), it.take().await);
    case!(Container::new("it", 9.0, 0.0), |it| it.get(1.0), it.put(1.0).await);
    case!(Signal::new("it"), |it| it.wait(), it.signal_all());
    case!(HoldQueue::new("it"), |it| it.hold(), it.resume_all());
    case!(Suspension::new("it"), |it| it.suspend(), it.resume());
    case!(State::new("it", 0), |it| it.wait_for(1), it.set(1));
    case!(Blockage::new("it"), |it| it.wait(), it.start());
    case!(Rendezvous::new("it"), |it| it.accept(()), it.offer(1).await);
    case!(BatchQueue::new("it", 2), |it| it.join(1), it.join(2).await);
}

fn stocked(items: i32) -> BlockingQueue<i32> {
    let queue = BlockingQueue::unbounded("it");
    (0..items).for_each(|item| queue.try_send(item).unwrap());
    queue
}

fn listed(items: i32) -> List<i32> {
    let list = List::new("it");
    (0..items).for_each(|item| assert!(list.add(item).is_ok()));
    list
}

#[test]
fn those_behind_are_served_when_the_head_gives_up() {
    // Each has 5 to give. A asks for 8 at 0 and gives up at 3, and B asks for 2 at 1.
    macro_rules! case {
        ($make:expr, |$it:ident, $amount:ident| $get:expr, $left:expr) => {
            check("B@3 3@4", async {
                let $it = $make;
                let $amount = 8_u8;
                at!(0.0, [$it], assert!(timeout(3.0, $get).await.is_err()));
                let $amount = 2_u8;
                at!(1.0, [$it], {
                    let _got = $get.await;
                    note("B");
                    delay(5.0).await;
                });
                delay(4.0).await;
                note($left);
            });
        };
    }
    case!(Container::new("it", 10.0, 5.0), |it, n| it.get(n.into()), it.level());
    case!(Container::new("it", 10.0, 5.0), |it, n| it.put(n.into()), 10.0 - it.level());
    case!(Resource::new("it", 5), |it, n| it.seize().units(n.into()), 5 - it.busy());
    case!(Resource::new("it", 5), |it, n| seize_all([it.seize().units(n.into())]), 5 - it.busy());
    case!(stocked(5), |it, n| it.recv_n(n.into()), it.len());
    case!(listed(5), |it, n| it.batch(n.into(), f64::INFINITY), it.len());
}

#[test]
fn a_cancelled_timer_does_not_linger() {
    let once = async { _ = race(delay(1.0), delay(1_000.0)).await };
    assert_eq!(run(once).unwrap(), 1.0);
    let limits = async {
        let (list, queue) = (List::new("list"), BlockingQueue::bounded("queue", 1));
        at!(1.0, [list, queue], _ = (list.add(0), queue.try_recv()));
        queue.send(0).await;
        let (batch, sent) = join(list.batch(1, 1e3), queue.send_timeout(1, 1e3)).await;
        note(format!("{batch:?}{sent:?}"));
    };
    assert_eq!((run(limits).unwrap(), notes().as_str()), (1.0, "[0]Ok(())@1"));
}

#[test]
fn batch_timers_fire_once_and_only_when_due() {
    let case = |expected, limit: f64, arrivals: &'static [u8], calls| {
        check(expected, async {
            let queue = Queue::new("queue");
            for &time in arrivals {
                at!(time.into(), [queue], queue.add(time).map(drop));
            }
            for _ in 0..calls {
                note(format!("{:?}", queue.batch(2, limit).await));
            }
        });
    };
    case("[0, 2]@2", f64::INFINITY, &[0, 2], 1);
    case("[1, 2]@2 [6]@7", 5.0, &[1, 2, 6], 2);
}

#[test]
fn a_newcomer_takes_no_unit_that_is_promised() {
    for again in [false, true] {
        let expected = if again { "A@10 B@20 A@30" } else { "A@10 B@20 C@30" };
        let report = report(expected, async {
            let server = Resource::new("server", 1);
            waiter!("B", 1.0, [server], server.serve(10.0));
            if !again {
                at!(2.0, [server], {
                    delay(8.0).await;
                    server.serve(10.0).await;
                    note("C");
                });
            }
            for _ in 0..=usize::from(again) {
                server.serve(10.0).await;
                assert!(server.try_seize().is_none() || now() == 30.0);
                note("A");
            }
        });
        check_outputs(&report, &[("server.busy.max", 1.0)]);
    }
}

#[test]
fn a_newcomer_takes_no_item_room_or_amount_that_is_promised() {
    macro_rules! case {
        ($make:expr, |$it:ident| $get:expr, $put:expr) => {
            check("waiter@1 false@1", async {
                let $it = $make;
                waiter!("waiter", 0.0, [$it], $get);
                delay(1.0).await;
                let _ = $put;
                note(timeout(0.0, $get.priority(-1)).await.is_ok());
            });
        };
    }
    let full = || {
        let queue = BlockingQueue::bounded("it", 1);
        queue.try_send(0).map(|()| queue).unwrap()
    };
    case!(stocked(0), |it| it.recv(), it.try_send(1));
    case!(stocked(0), |it| it.recv_all(), it.try_send(1));
    case!(full(), |it| it.send(1), it.try_recv());
    case!(listed(0), |it| it.take(), it.add(1));
    case!(Container::new("it", 1.0, 0.0), |it| it.get(1.0), it.put(1.0).await);
    case!(Container::new("it", 1.0, 1.0), |it| it.put(1.0), it.get(1.0).await);
}

#[test]
fn a_small_request_jumps_the_queue_only_under_first_fit() {
    for (discipline, expected) in
        [(Discipline::default(), "0@10 1@20 2@20"), (Discipline::FirstFit, "0@10 2@12 1@20")]
    {
        check(expected, async {
            let pool = Resource::new("pool", 10).discipline(discipline);
            for (time, units) in [(0.0, 7), (1.0, 7), (2.0, 1)] {
                waiter!(time, time, [pool], pool.serve(10.0).units(units));
            }
        });
    }
}

#[test]
fn no_try_call_jumps_a_queue() {
    complete(async {
        let (pool, queue, list) = (Resource::new("pool", 1), stocked(1), listed(1));
        at!(0.0, [pool], drop(pool.seize().units(2).await));
        at!(0.0, [queue], drop(queue.recv_n(2).await));
        at!(0.0, [list], drop(list.batch(2, 9.0).await));
        delay(1.0).await;
        assert!(pool.try_seize().is_none());
        assert_eq!([queue.try_recv(), list.try_take(), list.take_min_by(i32::cmp)], [None; 3]);
    });
}

#[test]
fn ties_leave_in_arrival_order() {
    complete(async {
        for count in [5, 500] {
            let expected: Vec<i32> = (1..=count).collect();
            for queue in [Queue::new("plain"), Queue::by("level", |_, _| std::cmp::Ordering::Equal)]
            {
                expected.iter().for_each(|&item| assert!(queue.add(item).is_ok()));
                assert_eq!(queue.to_vec(), expected);
                assert_eq!(queue.info()["items"][1]["item"], "2");
                assert_eq!(Vec::from_iter(std::iter::from_fn(|| queue.try_take())), expected);
            }
        }
    });
}

#[test]
fn a_limited_signal_wakes_no_more_than_its_limit() {
    macro_rules! case {
        ($make:expr, |$it:ident, $limit:ident| $wait:expr, $pulse:expr) => {
            check("A@5 B@6 C@6", async {
                let $it = $make;
                for (time, name) in [(0.0, "A"), (1.0, "B"), (2.0, "C"), (3.0, "D")] {
                    waiter!(name, time, [$it], $wait);
                }
                for (time, $limit) in [(5.0, 1), (6.0, 2)] {
                    at!(time, [$it], assert_eq!($pulse, $limit));
                }
            });
        };
    }
    case!(State::new("it", false), |it, limit| it.wait_for(true), it.trigger(true, limit));
    case!(Signal::new("it"), |it, limit| it.wait(), it.signal(..limit));
}

#[test]
fn a_collection_keeps_to_its_capacity_and_does_not_shrink_below_its_length() {
    macro_rules! case {
        ($make:expr) => {
            complete(async {
                let it = $make;
                it.set_capacity(2).unwrap();
                assert!(it.add('a').is_ok() && it.add('b').is_ok());
                assert_eq!((it.add('c').unwrap_err().item, it.len()), ('c', 2));
                assert_eq!(it.join('c').await.unwrap_err().item, 'c');
                it.set_capacity(3).unwrap();
                assert!(it.add('c').is_ok() && it.add('d').is_err());
                assert!(it.set_capacity(1).is_err());
                assert_eq!((it.capacity(), it.len()), (Some(3), 3));
            });
        };
    }
    case!(Queue::new("it"));
    case!(List::new("it"));
}

#[test]
fn a_large_request_evicts_just_enough_or_nobody() {
    for (rule, units, expected, evictions) in [
        (Preempt::Resume, 7, "0@10 1@10 2@10 high@11 3@19 4@19", 2.0),
        (Preempt::Restart, 7, "0@10 1@10 2@10 high@11 3@20 4@20", 2.0),
        (Preempt::Resume, 11, "0@10 1@10 2@10 3@10 4@10", 0.0),
    ] {
        let report = report(expected, async {
            let pool = Resource::new("pool", 10);
            for job in 0..5 {
                waiter!(job, 0.0, [pool], pool.serve(10.0).preemptible(rule));
            }
            waiter!("high", 1.0, [pool], pool.serve(10.0).units(units).priority(-1));
        });
        check_outputs(&report, &[("pool.preemptions", evictions)]);
    }
}

#[test]
fn an_eviction_withdraws_the_victims_wait_elsewhere() {
    check("Err(Preempted)@1 X1 Y0+0@2", async {
        let (x, y) = (Resource::new("X", 1), Resource::new("Y", 0));
        at!(0.0, [x, y], {
            let lease = x.seize().preemptible().await;
            note(format!("{:?}", lease.during(y.seize()).await));
        });
        delay(1.0).await;
        let _claim = x.seize().priority(-1).await;
        y.set_capacity(1);
        delay(1.0).await;
        note(format!("X{} Y{}+{}", x.busy(), y.busy(), y.waiting()));
    });
}

#[test]
fn pauses_nest_and_a_late_interrupt_changes_nothing() {
    macro_rules! case {
        (|$it:ident| $work:expr) => {
            check("done@15 Err(Finished)@16", async {
                let $it = Resource::new("it", 1);
                let worker = waiter!("done", 0.0, [$it], $work).id();
                for time in [2.0, 3.0] {
                    schedule(time, move || worker.pause());
                }
                for time in [5.0, 7.0] {
                    schedule(time, move || worker.resume());
                }
                delay(16.0).await;
                note(format!("{:?}", worker.interrupt("late")));
            });
        };
    }
    case!(|_it| delay(10.0));
    case!(|it| it.serve(10.0));
    case!(|it| it.serve(10.0).preemptible(Preempt::Resume));
    case!(|it| timeout(10.0, it.seize().units(2)));
    case!(|_it| List::<u8>::new("list").batch(1, 10.0));
    case!(|_it| BlockingActivity::new("task", 10.0).perform());
}

#[test]
fn periodic_things_do_not_drift() {
    check("B@1 10@1 1000000@100000", async {
        spawn(async {
            delay(1.0).await;
            note("B");
        });
        let clock = interval(0.1);
        for _ in 0..1_000_000 {
            let tick = clock.tick().await;
            if tick == 10 || tick == 1_000_000 {
                note(tick);
            }
        }
    });
    report_of(Simulation::new().until(1_001.0), "open@1000", async {
        let shop = Resource::new("shop", 0).shifts(Shifts::new([(0.05, 1), (0.05, 0)]).repeat());
        delay(999.97).await;
        let _claim = shop.seize().await;
        note("open");
    });
}

#[test]
fn the_newest_of_equal_holders_is_evicted() {
    check("B=Err(Preempted)@2 A=Ok(())@10", async {
        let pool = Resource::new("pool", 2);
        getter!("A", 0.0, [pool], pool.seize().preemptible().await.during(delay(10.0)));
        getter!("B", 1.0, [pool], pool.seize().preemptible().await.during(delay(10.0)));
        at!(2.0, [pool], pool.serve(1.0).priority(-1).await);
    });
}

/// The trace and the report of a model that makes every kind of random choice.
fn replicate(replication: u64) -> (String, String) {
    let report = Simulation::new().seed(7).replication(replication).run(async {
        let pools = ["a", "b"].map(|name| Resource::new(name, 2).discipline(Discipline::Random));
        let work = Random::new("work", Exponential::mean(2.0));
        for job in 0..150 {
            delay(work.draw() / 4.0).await;
            at!(0.0, [pools, work], {
                drop(seize_any(Choose::Random, pools.iter().map(Resource::seize)).await);
                let service = pools[job % 2].serve(&work).priority(job as i32 % 3);
                service.preemptible(Preempt::Resume).await;
                note(job);
            });
        }
    });
    (notes(), report.unwrap().to_string())
}

#[test]
fn replications_are_the_same_on_one_thread_and_on_four() {
    let alone: Vec<_> = (1..=8).map(replicate).collect();
    let threads =
        [1, 2, 3, 4].map(|first| std::thread::spawn(move || [first + 4, first].map(replicate)));
    for (index, thread) in threads.into_iter().enumerate() {
        assert_eq!(thread.join().unwrap(), [index + 4, index].map(|at| alone[at].clone()));
    }
    assert!(alone.windows(2).all(|pair| pair[0].0 != pair[1].0));
}
