//! Timers last what they were set for, whatever happens around them.

use std::cell::Cell;
use std::rc::Rc;

use futures::future::{join, join_all};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use sim_core::*;

use crate::trace::complete;

/// How long a process has been paused in all, and whether it has got to its end.
#[derive(Default)]
struct Diary {
    paused: Cell<f64>,
    is_done: Cell<bool>,
}

async fn worker(seed: u64, diary: Rc<Diary>) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    for _ in 0..10 {
        let [a, b] = [(); 2].map(|()| f64::from(rng.random_range(0..6)));
        let start = now() - diary.paused.get();
        let expected = match rng.random_range(0..5) {
            0 => (delay(a).await, a).1,
            1 => (join(delay(a), delay(b)).await, a.max(b)).1,
            2 => (join_all((0..32).map(|at| delay(if at == 7 { a } else { b }))).await, a.max(b)).1,
            3 => {
                assert_eq!(timeout(a, delay(b)).await.is_ok(), b <= a);
                a.min(b)
            }
            _ => {
                spawn(hand_over(a + 1.0));
                0.0
            }
        };
        assert_eq!(now() - diary.paused.get() - start, expected);
    }
    diary.is_done.set(true);
}

/// Sets a timer, and ends while another process waits for it.
async fn hand_over(duration: f64) {
    let (mut wait, end) = (delay(duration), now() + duration);
    timeout(0.0, &mut wait).await.unwrap_err();
    spawn(async move {
        wait.await;
        assert_eq!(now(), end);
    });
}

#[test]
fn delays_keep_their_length_among_pauses_aborts_and_hand_overs() {
    for seed in 0..40 {
        complete(async {
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
            let diaries: Vec<Rc<Diary>> = (0..2 + seed * 2).map(|_| Rc::default()).collect();
            let start = |diary: &Rc<Diary>| spawn(worker(rng.random(), diary.clone()));
            let workers: Vec<_> = diaries.iter().map(start).collect();
            let mut is_aborted = vec![false; workers.len()];
            // Workers act at whole times, and are paused between them.
            delay(0.5).await;
            for _ in 0..20 {
                let (index, pause) = (rng.random_range(0..workers.len()), rng.random_range(0..3));
                if rng.random_ratio(1, 5) {
                    is_aborted[index] |= workers[index].is_alive();
                    workers[index].abort();
                }
                workers[index].pause();
                delay(f64::from(pause)).await;
                diaries[index].paused.update(|paused| paused + f64::from(pause));
                workers[index].resume();
                delay(f64::from(rng.random_range(0..2))).await;
            }
            let ends = join_all(workers).await;
            for ((end, diary), is_aborted) in ends.iter().zip(diaries).zip(is_aborted) {
                assert_eq!((end.is_err(), diary.is_done.get()), (is_aborted, !is_aborted));
            }
        });
    }
}

#[test]
fn many_timeouts_end_on_time_and_in_order_while_the_pace_changes() {
    let clock = Rc::new(Cell::new(0.0));
    let worker = |seed| {
        let (mut rng, clock) = (Xoshiro256PlusPlus::seed_from_u64(seed), clock.clone());
        start(async move {
            for round in 0..300 {
                let pace = [1.0, 0.001, 50.0][round / 100];
                let (work, limit) = (pace * rng.random::<f64>(), 4.0 * pace * rng.random::<f64>());
                let (done, expired) = (now() + work, now() + limit);
                let result = timeout(limit, delay(work)).await;
                assert_eq!((now(), result.is_ok()), (done.min(expired), done <= expired));
                assert!(clock.replace(now()) <= now());
            }
        })
    };
    complete(async {
        for worker in Vec::from_iter((0..400).map(worker)) {
            worker.await.unwrap();
        }
    });
}

#[test]
fn what_remains_of_a_delay_stands_still_during_a_pause() {
    complete(async {
        let work = Rc::new(std::cell::RefCell::new(delay(10.0)));
        let own = work.clone();
        let worker =
            spawn(std::future::poll_fn(move |cx| std::pin::pin!(&mut *own.borrow_mut()).poll(cx)));
        delay(3.0).await;
        worker.pause();
        delay(2.0).await;
        assert_eq!(work.borrow().remaining(), 7.0);
        worker.resume();
        delay(1.0).await;
        assert_eq!(work.borrow().remaining(), 6.0);
    });
}
