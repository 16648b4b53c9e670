//! `Queue` and `List`, as kalasim's manual describes its collections.

use dwell::prelude::*;

use crate::support::*;

#[test]
fn a_queue_ranks_by_priority_then_comparator_then_entry() {
    complete(async {
        let by = |a: &(u8, char, u8), b: &(u8, char, u8)| a.0.cmp(&b.0).then(a.1.cmp(&b.1));
        let queue = Queue::by("triage", by);
        for patient in [(2, 'b', 0), (2, 'a', 1), (1, 'z', 2), (2, 'a', 3)] {
            queue.add(patient).unwrap();
        }
        queue.add_with_priority((9, 'z', 4), -1).unwrap();
        queue.add_with_priority((0, 'a', 5), 1).unwrap();
        assert!(queue.to_vec().iter().map(|patient| patient.2).eq([4, 2, 1, 3, 0, 5]));
    });
}

#[test]
fn an_item_that_is_ranked_anew_keeps_its_entry() {
    let report = report("bca@2 abc@2 abc@2", async {
        let queue = Queue::new("queue");
        let [a, b, _] = ['a', 'b', 'c'].map(|item| queue.add(item).unwrap());
        delay(2.0).await;
        for (ticket, priority) in [(a, 1), (a, 0), (b, 0)] {
            assert!(queue.set_priority(ticket, priority));
            note(String::from_iter(queue.to_vec()));
        }
        delay(1.0).await;
        assert_eq!(queue.remove(a), Some('a'));
    });
    check_outputs(&report, &[("queue.stay.sum", 3.0), ("queue.unfinished", 2.0)]);
}

#[test]
fn a_ticket_names_one_entry_of_one_collection() {
    let foreign = left_over(|| List::new("list").add('x').unwrap());
    complete(async {
        let (list, other) = (List::new("list"), List::new("list"));
        let (gone, elsewhere) = (list.add('x').unwrap(), other.add('x').unwrap());
        assert_eq!(list.remove(foreign), None);
        assert_eq!(list.remove(gone), Some('x'));
        let twins = ['x'; 2].map(|item| list.add(item).unwrap());
        for stale in [gone, elsewhere] {
            assert!(list.remove(stale).is_none() && !list.update(stale, |item| *item = 'y'));
        }
        assert_eq!(twins.map(|ticket| list.remove(ticket)), [Some('x'); 2]);
    });
}

#[test]
fn a_list_is_searched_indexed_and_picked_from() {
    complete(async {
        let list = List::new("jobs");
        let tickets = [31, 12, 23, 14, 45, 26].map(|job| list.add(job).unwrap());
        assert_eq!((list.get(2), list.get(6), list.ticket(4)), (Some(23), None, Some(tickets[4])));
        assert_eq!(list.find(|&job| job < 20), Some(tickets[1]));
        assert_eq!(list.take_min_by(|a, b| (a / 10).cmp(&(b / 10))), Some(12));
        assert_eq!(list.remove_where(|job| job % 2 == 1 && *job > 30), [31, 45]);
        assert_eq!((list.position(tickets[5]), list.contains(tickets[0])), (Some(2), false));
        assert_eq!(list.take_best(|a, b| b.cmp(a)).await, 26);
        assert_eq!([list.try_take(), list.try_take(), list.try_take()], [Some(23), Some(14), None]);
    });
}

#[test]
fn no_way_in_or_out_bypasses_the_listeners_or_the_monitors() {
    let entries = "Added1@0 Added2@0 Added3@0 Added4@0 Added5@0 Added6@0 Added7@0 Added8@0";
    let exits = "Taken1@1 Taken2@1 Taken3@1 Taken4@1 Taken5@1 Removed6@1 Removed7@1 Removed8@2";
    let report = report(&format!("{entries} {exits}"), async {
        let list = List::new("list");
        list.on_change(|change, item| note(format!("{change:?}{item}")));
        let tickets = [1, 2, 3, 4, 5, 6, 7].map(|item| list.add(item).unwrap());
        at!(0.0, [list], assert!(timeout(2.0, list.join(8)).await.is_err()));
        delay(1.0).await;
        list.try_take();
        list.take().await;
        list.take_min_by(i32::cmp);
        list.take_best(i32::cmp).await;
        list.batch(1, 0.0).await;
        list.remove(tickets[5]);
        list.remove_where(|&item| item == 7);
    });
    check_outputs(&report, &[("list.stay.count", 7.0), ("list.abandoned", 1.0)]);
    check_outputs(&report, &[("list.length.mean", 4.5)]);
}

#[test]
fn a_listener_sees_the_collection_after_the_change() {
    check("1@0 0@0", async {
        let queue = Queue::new("queue");
        let seen = queue.clone();
        queue.on_change(move |_, ()| note(seen.len()));
        queue.add(()).unwrap();
        queue.try_take();
    });
}

#[test]
fn monitors_give_figures_with_and_without_zeros_and_can_be_switched() {
    report("end@10", async {
        let queue = Queue::new("queue");
        let stay = async |time| {
            queue.add(()).unwrap();
            delay(time).await;
            queue.try_take();
        };
        queue.monitor(Measure::Stay).keep_history();
        for time in [0.0, 1.0, 3.0] {
            stay(time).await;
        }
        delay(4.0).await;
        let Stats { length, stay: stays, .. } = queue.stats();
        assert_eq!((length.mean(), length.without_zeros().mean()), (Some(0.5), Some(1.0)));
        assert_eq!((stays.sum(), stays.weight()), (4.0, 3.0));
        assert_eq!(stays.without_zeros().mean(), Some(2.0));
        let history = queue.monitor(Measure::Stay).history();
        assert!(history.iter().map(|entry| entry.value).eq([0.0, 1.0, 3.0]));
        assert!(stays.histogram().bars().iter().map(|bar| bar.weight).eq([1.0, 1.0, 0.0, 1.0]));

        queue.monitors().reset();
        queue.monitors().disable();
        stay(1.0).await;
        queue.monitors().enable();
        delay(1.0).await;
        assert_eq!((queue.stats().stay.mean(), queue.stats().length.mean()), (None, Some(0.0)));
        note("end");
    });
}

#[test]
fn info_and_the_capacity_timeline_describe_the_collection() {
    report("end@3", async {
        let queue = Queue::new("queue");
        queue.set_capacity(5).unwrap();
        queue.add('a').unwrap();
        delay(2.0).await;
        queue.add_with_priority('b', -1).unwrap();
        queue.set_capacity(10).unwrap();
        queue.set_capacity(1).unwrap_err();
        delay(1.0).await;
        assert!(queue.capacity_timeline().iter().map(|entry| entry.value).eq([5.0, 10.0]));
        let info = queue.info();
        assert!(info["name"] == "queue" && info["time"] == 3.0 && info["capacity"] == 10);
        let first = &info["items"][0];
        assert!(first["item"] == "'b'" && first["entered"] == 2.0 && first["priority"] == -1);
        note("end");
    });
}

fn arrivals(times: &[u8]) -> Queue<u8> {
    let queue = Queue::new("bank");
    times.iter().for_each(|&time| drop(at!(time.into(), [queue], queue.add(time).map(drop))));
    queue
}

#[test]
fn kalasims_own_batch_tests_pass() {
    check("first=[1,4,5,8]@8 second=[21,25]@30", async {
        let queue = arrivals(&[1, 4, 5, 8, 21, 25]);
        getter!("first", 0.0, [queue], queue.batch(4, 10.0));
        getter!("second", 20.0, [queue], queue.batch(4, 10.0));
    });
    check("only=[1,4,5,50]@50", async {
        let queue = arrivals(&[1, 4, 5, 50, 60, 70]);
        getter!("only", 0.0, [queue], queue.batch(4, f64::INFINITY));
    });
}

#[test]
fn a_batch_may_be_empty_and_counts_an_item_at_its_deadline() {
    check("none=[]@1 some=[2,3]@3", async {
        let queue = arrivals(&[2, 3]);
        getter!("none", 0.0, [queue], queue.batch(3, 1.0));
        getter!("some", 1.5, [queue], queue.batch(3, 1.5));
    });
}

#[test]
fn several_batchers_each_get_a_whole_batch_in_turn() {
    check("b=[1,2]@2 hasty=[]@3.5 c=[3,4]@4", async {
        let queue = arrivals(&[1, 2, 3, 4]);
        let cancelled = getter!("a", 0.0, [queue], queue.batch(2, 9.0));
        getter!("b", 0.0, [queue], queue.batch(2, 9.0));
        getter!("c", 0.0, [queue], queue.batch(2, 9.0));
        getter!("hasty", 0.0, [queue], queue.batch(2, 3.5));
        delay(1.5).await;
        assert_eq!(queue.len(), 1);
        cancelled.abort();
    });
}

#[test]
fn a_joiner_stays_until_it_is_taken_or_removed() {
    check("b@2 b=Ok(())@2 a=Ok(())@3", async {
        let queue = Queue::new("queue");
        getter!("a", 0.0, [queue], queue.join('a'));
        getter!("b", 1.0, [queue], queue.join('b').priority(-1));
        delay(2.0).await;
        note(queue.take().await);
        delay(1.0).await;
        queue.remove_where(|_| true);
    });
}

#[test]
fn a_taker_waits_on_in_its_place_if_its_joiner_leaves() {
    check("first=2@2", async {
        let queue = Queue::new("queue");
        getter!("first", 0.0, [queue], queue.take());
        getter!("second", 0.0, [queue], queue.take());
        delay(1.0).await;
        assert!(futures::poll!(queue.join(1)).is_pending());
        delay(1.0).await;
        queue.add(2).unwrap();
    });
}
