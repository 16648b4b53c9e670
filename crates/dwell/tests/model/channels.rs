//! `BlockingQueue`.

use dwell::prelude::*;
use futures::StreamExt;

use crate::support::*;

fn send_all(queue: &BlockingQueue<i32>, items: impl IntoIterator<Item = i32>) {
    items.into_iter().for_each(|item| queue.try_send(item).unwrap());
}

fn is_even(item: &i32) -> bool {
    item % 2 == 0
}

#[test]
fn senders_receivers_and_items_are_measured_with_their_zeros() {
    let report = report("got=1@3 got=2@3 got=3@9", async {
        let belt = BlockingQueue::bounded("belt", 1);
        for (item, time) in [(1, 0.0), (2, 1.0), (3, 9.0)] {
            at!(time, [belt], belt.send(item).await);
        }
        for time in [3.0, 3.0, 5.0] {
            getter!("got", time, [belt], belt.recv());
        }
    });
    check_outputs(&report, &[("belt.senders.wait.count", 3.0), ("belt.senders.wait.sum", 2.0)]);
    check_outputs(&report, &[("belt.receivers.wait.count", 3.0), ("belt.receivers.wait.sum", 4.0)]);
    check_outputs(&report, &[("belt.stay.count", 3.0), ("belt.stay.sum", 3.0)]);
    check_outputs(&report, &[("belt.length.mean", 1.0 / 3.0), ("belt.capacity.mean", 1.0)]);
}

#[test]
fn an_unbounded_queue_reports_no_senders_and_one_wait_for_each_request() {
    let report = report("", async {
        let belt = BlockingQueue::unbounded("belt");
        join_all((0..3).map(|item| belt.send(item))).await;
        belt.recv_n(3).await;
    });
    assert_eq!(report.get("belt.senders.wait.count"), None);
    check_outputs(&report, &[("belt.receivers.wait.count", 1.0), ("belt.stay.count", 3.0)]);
}

#[test]
fn a_large_request_holds_up_a_small_one_which_is_served_as_soon_as_it_can_be() {
    check("large=[1,2,3]@2 small=4@2", async {
        let belt = BlockingQueue::unbounded("belt");
        getter!("large", 0.0, [belt], belt.recv_n(3));
        getter!("small", 0.0, [belt], belt.recv());
        at!(1.0, [belt], send_all(&belt, [1, 2]));
        at!(2.0, [belt], send_all(&belt, [3, 4]));
    });
}

#[test]
fn a_predicate_holds_up_only_the_items_that_it_matches() {
    check("any=1@1 even=[2,4]@2 next=6@2", async {
        let belt = BlockingQueue::unbounded("belt");
        getter!("even", 0.0, [belt], belt.recv_where(2, is_even));
        getter!("any", 0.0, [belt], belt.recv());
        getter!("next", 0.0, [belt], belt.recv());
        at!(1.0, [belt], send_all(&belt, [2, 1]));
        at!(2.0, [belt], send_all(&belt, [4, 6]));
    });
}

#[test]
fn a_send_asks_each_waiting_predicate_once() {
    check("a1@1 b1@1 a2@1 b2@1", async {
        let belt = BlockingQueue::unbounded("belt");
        for name in ['a', 'b'] {
            let never = move |item: &i32| (note(format!("{name}{item}")), false).1;
            waiter!(name, 0.0, [belt], belt.recv_where(1, never));
        }
        at!(1.0, [belt], send_all(&belt, [1, 2]));
    });
}

#[test]
fn take_all_gets_every_match_that_is_there_when_it_runs() {
    check("even=[2,4]@1 all=[1,3,5]@1", async {
        let belt = BlockingQueue::unbounded("belt");
        getter!("even", 0.0, [belt], belt.recv_all_where(is_even));
        at!(1.0, [belt], send_all(&belt, 1..=5));
        getter!("all", 1.0, [belt], belt.recv_all());
    });
}

#[test]
fn taking_two_items_admits_two_senders_in_order() {
    check("3@1 4@1 [3, 4]@2 5@2", async {
        let belt = BlockingQueue::bounded("belt", 2);
        send_all(&belt, [1, 2]);
        (3..=5).for_each(|item| drop(waiter!(item, 0.0, [belt], belt.send(item))));
        delay(1.0).await;
        assert_eq!(belt.recv_n(2).await, [1, 2]);
        assert_eq!((belt.try_send(9).map_err(|it| it.item), belt.senders()), (Err(9), 1));
        delay(1.0).await;
        note(format!("{:?}", belt.recv_all().await));
    });
}

#[test]
fn an_item_that_is_set_aside_keeps_its_slot_its_place_and_its_entry_time() {
    let report = report("", async {
        let belt = BlockingQueue::bounded("belt", 2);
        let receiver = getter!("aborted", 0.0, [belt], belt.recv());
        delay(1.0).await;
        receiver.pause();
        send_all(&belt, [1, 2]);
        assert_eq!(
            (belt.len(), belt.try_send(3)),
            (2, Err(CapacityExceeded { item: 3, len: 3, capacity: 2 }))
        );
        delay(2.0).await;
        receiver.abort();
        assert_eq!(belt.recv_n(2).await, [1, 2]);
    });
    check_outputs(&report, &[("belt.stay.sum", 4.0), ("belt.receivers.abandoned", 1.0)]);
}

#[test]
fn a_better_priority_gets_the_oldest_items_that_are_not_granted() {
    check("urgent=[1,2]@2 plain=[3,4,5]@3", async {
        let belt = BlockingQueue::unbounded("belt");
        getter!("plain", 0.0, [belt], belt.recv_n(3));
        at!(1.0, [belt], send_all(&belt, [1, 2]));
        getter!("urgent", 2.0, [belt], belt.recv_n(2).priority(-1));
        at!(3.0, [belt], send_all(&belt, 3..=5));
    });
}

#[test]
fn a_send_that_times_out_gives_its_item_back() {
    complete(async {
        let belt = BlockingQueue::bounded("belt", 1);
        assert_eq!(belt.send_timeout(1, 0.0).await, Ok(()));
        assert_eq!((belt.send_timeout(2, 3.0).await.map_err(|it| it.item), now()), (Err(2), 3.0));
        at!(2.0, [belt], assert_eq!(belt.try_recv(), Some(1)));
        assert_eq!((belt.send_timeout(3, 2.0).await, now()), (Ok(()), 5.0));
        assert_eq!((belt.try_recv(), belt.try_recv(), belt.senders()), (Some(3), None, 0));
    });
}

#[test]
fn a_stream_loses_no_item_to_a_timeout_or_a_drop() {
    complete(async {
        let belt = BlockingQueue::unbounded("belt");
        let mut items = belt.stream();
        assert_eq!(timeout(1.0, items.next()).await, Err(Elapsed));
        send_all(&belt, 1..=3);
        assert_eq!((&mut items).take(3).collect::<Vec<_>>().await, [1, 2, 3]);
        assert_eq!(timeout(1.0, items.next()).await, Err(Elapsed));
        send_all(&belt, [4, 5]);
        drop(items);
        assert_eq!(belt.recv_all().await, [4, 5]);
    });
}
