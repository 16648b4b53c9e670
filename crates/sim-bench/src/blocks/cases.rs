//! One case for each building block. Each keeps its line or collection at the bench's size.

use anyhow::Result;
use dwell::prelude::*;
use futures::future::LocalBoxFuture;

use super::Bench;
use super::movement::*;
use super::pools::*;

pub(super) type Case = fn(Bench) -> LocalBoxFuture<'static, Result<()>>;

macro_rules! cases {
    ($($name:literal => $case:ident($($argument:expr),*),)*) => {
        pub(super) static ALL: &[(&str, Case)] =
            &[$(($name, |bench| Box::pin($case(bench $(, $argument)*))),)*];
    };
}

cases! {
    "delay" => delays(0, 0),
    "delay: with a priority" => delays(0, 1),
    "delay: of a process with a priority" => delays(1, 0),
    "yield_now" => yields(),
    "schedule" => scheduled(),
    "process: start and await" => start_and_await(),
    "process: spawn and abort" => spawn_and_abort(),
    "process: interrupt" => interrupt(),
    "process: pause and resume" => pause_and_resume(),
    "Suspension" => suspension(),
    "HoldQueue: resume by id" => hold_queue(),
    "Signal: any rank" => signal_by_rank(),
    "Signal: all" => signal_all(),
    "Blockage" => blockage(),
    "Barrier" => barrier(),
    "BatchQueue" => batch_queue(),
    "Rendezvous" => rendezvous(),
    "Container" => container(),
    "State: trigger one" => state_trigger(),
    "State: for each predicate checked" => state_predicates(),
    "BlockingQueue: receivers" => receivers(),
    "BlockingQueue: senders" => senders(),
    "BlockingQueue: for each predicate checked" => channel_predicates(),
    "Resource: make and drop" => make_and_drop(),
    "Resource: no discipline" => plain_resource(),
    "Resource: first come" => resource(Discipline::FirstCome),
    "Resource: priority" => resource(Discipline::Priority),
    "Resource: last come" => resource(Discipline::LastCome),
    "Resource: random" => resource(Discipline::Random),
    "Resource: by a key" => resource(Discipline::by_key(|it| -i64::from(it.priority))),
    "Resource: first-fit" => first_fit(),
    "Resource: classes" => classes(),
    "Resource: re-rank" => rerank(),
    "Resource: renege" => renege(),
    "Resource: pre-empt" => preempt(),
    "Resource: all of two" => all_of_two(),
    "Resource: any of two" => any_of_two(),
    "Resource: shifts" => shifts(),
    "Resource: breakdowns" => breakdowns(),
    "Units: serve on a Resource" => resource_units(true),
    "Units: serve on a numbered Pool" => numbered(true),
    "Units: seize on a Resource" => resource_units(false),
    "Units: seize on a numbered Pool" => numbered(false),
    "Pool: matching" => matching(),
    "Pool: for each request ranked" => ranking(),
    "Pool: setups" => setups(),
    "Pool: batches" => batches(),
    "Pool: members that fail" => failing_members(),
    "FairShare" => fair_share(),
    "FairShare: four links into one" => shared_links(),
    "Conveyor: ride on a flowing belt" => flowing_belt(),
    "Conveyor: ride on a belt that has backed up" => backed_up_belt(),
    "Fleet of up to 500: carry among 200 of 10,000 places" => carries(200),
    "Fleet of up to 500: carry among all 10,000 places" => carries(10_000),
    "Queue: add and take" => queue_add_and_take(),
    "Queue: re-rank" => queue_rerank(),
    "Queue: join and batch" => queue_batch(),
    "List: remove by index, and add" => list_by_index(),
    "race of two" => race_of_two(),
    "Zone, Tally, Gauge and Counter" => measures(),
}

async fn delays(bench: Bench, of_process: i32, of_delay: i32) -> Result<()> {
    let times = Random::new("times", Exponential::mean(bench.size as f64 / 10.0));
    for _ in 0..bench.size {
        let (bench, times) = (bench.clone(), times.clone());
        Spawner::new().priority(of_process).spawn(async move {
            loop {
                if of_delay == 0 { delay(&times) } else { delay(&times).priority(of_delay) }.await;
                bench.count(1);
            }
        });
    }
    bench.time(async || ()).await
}

async fn yields(bench: Bench) -> Result<()> {
    let own = bench.clone();
    bench.crowd(async move |_| {
        for _ in 0..9 {
            yield_now().await;
            own.count(1);
        }
        delay(1.0).await;
    });
    bench.time(async || ()).await
}

async fn scheduled(bench: Bench) -> Result<()> {
    fn again(bench: Bench) {
        bench.count(1);
        schedule(bench.any() as f64 + 0.5, move || again(bench));
    }
    (0..bench.size).for_each(|_| again(bench.clone()));
    bench.time(async || ()).await
}

async fn start_and_await(bench: Bench) -> Result<()> {
    bench.crowd(async |_| delay(f64::INFINITY).await);
    bench.time(async || bench.count(start(async { 1 }).await.unwrap_or(0))).await
}

async fn spawn_and_abort(bench: Bench) -> Result<()> {
    let sleeper = || spawn(async { delay(1e12).await });
    let mut sleepers: Vec<_> = (0..bench.size).map(|_| sleeper()).collect();
    let step = async || {
        std::mem::replace(&mut sleepers[bench.any()], sleeper()).abort();
        bench.count(1);
    };
    bench.time(step).await
}

async fn interrupt(bench: Bench) -> Result<()> {
    let ids = bench.crowd(async |_| drop(interruptible(delay(1e12)).await));
    bench.time(async || ids[bench.any()].interrupt(()).expect("it loops")).await
}

async fn pause_and_resume(bench: Bench) -> Result<()> {
    let ids = bench.crowd(async |_| delay(1e12).await);
    let step = async || {
        let id = ids[bench.any()];
        id.pause();
        id.resume();
        bench.count(1);
    };
    bench.time(step).await
}

async fn suspension(bench: Bench) -> Result<()> {
    let points: std::rc::Rc<[_]> = (0..bench.size).map(|_| Suspension::new("point")).collect();
    let own = points.clone();
    bench.crowd(async move |number| own[number].suspend().await);
    bench.time(async || points[bench.any()].resume()).await
}

/// A thing, and a clone of it for the crowd.
fn twice<T: Clone>(thing: T) -> (T, T) {
    (thing.clone(), thing)
}

async fn hold_queue(bench: Bench) -> Result<()> {
    let (queue, own) = twice(HoldQueue::new("queue"));
    let ids = bench.crowd(async move |_| own.hold().await);
    bench.time(async || _ = queue.resume(ids[bench.any()])).await
}

async fn signal_by_rank(bench: Bench) -> Result<()> {
    let (signal, own) = twice(Signal::new("signal"));
    bench.crowd(async move |_| own.wait().await);
    bench.time(async || _ = signal.signal(bench.any())).await
}

async fn signal_all(bench: Bench) -> Result<()> {
    let (signal, own) = twice(Signal::new("signal"));
    bench.crowd(async move |_| own.wait().await);
    bench.time(async || _ = signal.signal_all()).await
}

async fn blockage(bench: Bench) -> Result<()> {
    let (gate, own) = twice(Blockage::new("gate"));
    bench.crowd(async move |_| own.wait().await);
    let step = async || {
        drop(gate.start());
        gate.reset();
    };
    bench.time(step).await
}

async fn barrier(bench: Bench) -> Result<()> {
    let (barrier, own) = twice(Barrier::new("barrier", bench.size + 1));
    bench.crowd(async move |_| own.wait().await);
    bench.time(async || barrier.wait().await).await
}

async fn batch_queue(bench: Bench) -> Result<()> {
    let (queue, own) = twice(BatchQueue::new("queue", bench.size + 1));
    bench.crowd(async move |number| _ = own.join(number).await);
    bench.time(async || _ = queue.join(0).size(4).await).await
}

async fn rendezvous(bench: Bench) -> Result<()> {
    let (point, own) = twice(Rendezvous::new("point"));
    bench.crowd(async move |number| own.offer(number).await);
    bench.time(async || _ = point.accept(()).await).await
}

async fn container(bench: Bench) -> Result<()> {
    let (tank, own) = twice(Container::new("tank", 10.0, 0.0));
    bench.crowd(async move |_| own.get(0.5).await);
    bench.time(async || tank.put(0.5).await).await
}

async fn state_trigger(bench: Bench) -> Result<()> {
    let (state, own) = twice(State::new("state", false));
    bench.crowd(async move |_| _ = own.wait_for(true).await);
    bench.time(async || _ = state.trigger(true, 1)).await
}

async fn state_predicates(bench: Bench) -> Result<()> {
    let (state, own) = twice(State::new("state", 0));
    bench.crowd(async move |_| _ = own.wait_until(|&value| value > 1).await);
    let step = async || {
        state.set(1 - state.get());
        bench.count(state.waiting());
    };
    bench.time(step).await
}

async fn receivers(bench: Bench) -> Result<()> {
    let (queue, own) = twice(BlockingQueue::unbounded("queue"));
    bench.crowd(async move |_| own.recv().await);
    bench.time(async || queue.send(()).await).await
}

async fn senders(bench: Bench) -> Result<()> {
    let (queue, own) = twice(BlockingQueue::bounded("queue", 1));
    bench.crowd(async move |number| own.send(number).await);
    bench.time(async || _ = queue.recv().await).await
}

async fn channel_predicates(bench: Bench) -> Result<()> {
    let (queue, own) = twice(BlockingQueue::unbounded("queue"));
    bench.crowd(async move |number| _ = own.recv_where(1, move |&item| item == number).await);
    let step = async || {
        queue.send(bench.size).await;
        bench.count(queue.try_recv().unwrap_or(0));
    };
    bench.time(step).await
}

async fn make_and_drop(bench: Bench) -> Result<()> {
    let mut desks: Vec<_> = (0..bench.size).map(|_| Resource::new("desk", 1)).collect();
    let step = async || {
        desks[bench.any()] = Resource::new("desk", 1);
        bench.count(1);
    };
    bench.time(step).await
}

async fn plain_resource(bench: Bench) -> Result<()> {
    let server = Resource::new("server", 1);
    bench.crowd(async move |_| server.serve(1.0).await);
    bench.time(async || ()).await
}

async fn resource(bench: Bench, discipline: Discipline) -> Result<()> {
    let (server, own) = (Resource::new("server", 1).discipline(discipline), bench.clone());
    bench.crowd(async move |_| server.serve(1.0).priority(own.any() as i32 % 100).await);
    bench.time(async || ()).await
}

async fn first_fit(bench: Bench) -> Result<()> {
    let server = Resource::new("server", 1).discipline(Discipline::FirstFit);
    // The half that never fits gathers at the front.
    bench.crowd(async move |number| server.serve(1.0).units(1 + number % 2).await);
    bench.time(async || ()).await
}

async fn classes(bench: Bench) -> Result<()> {
    let server = Resource::new("server", 1);
    bench.crowd(async move |number| server.serve(1.0).class(["red", "blue"][number % 2]).await);
    bench.time(async || ()).await
}

async fn rerank(bench: Bench) -> Result<()> {
    let (server, own) = twice(Resource::new("server", 0));
    let ids = bench.crowd(async move |_| own.serve(1.0).await);
    let rerank = || server.rerank(ids[bench.any()], bench.any() as i32);
    bench.time(async || bench.count(usize::from(rerank()))).await
}

async fn renege(bench: Bench) -> Result<()> {
    let server = Resource::new("server", 0);
    let patience = Random::new("patience", Exponential::mean(bench.size as f64));
    bench.crowd(async move |_| drop(timeout(&patience, server.seize()).await));
    bench.time(async || ()).await
}

async fn preempt(bench: Bench) -> Result<()> {
    let (servers, own) = twice(Resource::new("servers", bench.size / 2));
    bench.crowd(async move |_| own.serve(1e12).preemptible(Preempt::Resume).await);
    let step = async || {
        servers.serve(1.0).priority(-1).await;
        bench.count(1);
    };
    bench.time(step).await
}

async fn all_of_two(bench: Bench) -> Result<()> {
    let [left, right] = ["left", "right"].map(|name| Resource::new(name, 1));
    bench.crowd(async move |_| {
        let _claims = seize_all([left.seize(), right.seize()]).await;
        delay(1.0).await;
    });
    bench.time(async || ()).await
}

async fn any_of_two(bench: Bench) -> Result<()> {
    let [left, right] = ["left", "right"].map(|name| Resource::new(name, 1));
    bench.crowd(async move |_| {
        let _claim = seize_any(Choose::LeastBusy, [left.seize(), right.seize()]).await;
        delay(2.0).await;
    });
    bench.time(async || ()).await
}

async fn shifts(bench: Bench) -> Result<()> {
    let shifts = Shifts::new([(4.5, 2), (4.5, 0)]).repeat().preempt(Preempt::Resume);
    let servers = Resource::new("servers", 0).shifts(shifts);
    bench.crowd(async move |_| servers.serve(1.0).await);
    bench.time(async || ()).await
}

async fn breakdowns(bench: Bench) -> Result<()> {
    let server = Resource::new("server", 1).breakdowns(Breakdowns::by_busy_time(10.5, 1.0));
    bench.crowd(async move |_| server.serve(1.0).await);
    bench.time(async || ()).await
}

fn fill<Kind>(bench: &Bench, items: &dwell::sync::Collection<usize, Kind>) -> Result<Vec<Ticket>> {
    Ok((0..bench.size).map(|_| items.add(bench.any())).collect::<Result<_, _>>()?)
}

async fn queue_add_and_take(bench: Bench) -> Result<()> {
    let queue = Queue::by("queue", usize::cmp);
    fill(&bench, &queue)?;
    let step = async || {
        let later = queue.take().await + bench.any();
        bench.count(usize::from(queue.add(later).is_ok()));
    };
    bench.time(step).await
}

async fn queue_rerank(bench: Bench) -> Result<()> {
    let queue = Queue::new("queue");
    let tickets = fill(&bench, &queue)?;
    let rerank = || queue.set_priority(tickets[bench.any()], bench.any() as i32);
    bench.time(async || bench.count(usize::from(rerank()))).await
}

async fn queue_batch(bench: Bench) -> Result<()> {
    let (queue, own) = twice(Queue::new("queue"));
    bench.crowd(async move |number| own.join(number).await.expect("there is no capacity"));
    bench.time(async || _ = queue.batch(4, 10.0).await).await
}

async fn list_by_index(bench: Bench) -> Result<()> {
    let list = List::new("list");
    fill(&bench, &list)?;
    let step = async || {
        let item = list.ticket(bench.any()).and_then(|ticket| list.remove(ticket));
        bench.count(item.and_then(|item| list.add(item).ok()).into_iter().count());
    };
    bench.time(step).await
}

async fn race_of_two(bench: Bench) -> Result<()> {
    let (signal, own) = twice(Signal::new("signal"));
    bench.crowd(async move |_| _ = race(own.wait(), delay(1e12)).await);
    bench.time(async || _ = signal.signal(0)).await
}

async fn measures(bench: Bench) -> Result<()> {
    let (zone, tally) = (Zone::new("zone"), Tally::new("tally"));
    let (gauge, counter) = (Gauge::new("gauge"), Counter::new("counter"));
    let mut visits: Vec<_> = (0..bench.size).map(|_| zone.enter()).collect();
    let step = async || {
        let place = bench.any();
        visits[place] = zone.enter();
        tally.record(place as f64);
        gauge.set(place as f64);
        counter.increment();
        bench.count(1);
    };
    bench.time(step).await
}
