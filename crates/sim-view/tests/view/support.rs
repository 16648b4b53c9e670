use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use sim_core::{ProcessOutput, Settings, delay, spawn, timeout};
use sim_stats::{Report, Simulation};
use sim_sync::Resource;
use sim_view::Trace;

/// A writer whose bytes can be read back.
#[derive(Clone, Default)]
pub(crate) struct Bytes(pub(crate) Arc<Mutex<Vec<u8>>>);

impl Write for Bytes {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn run(
    trace: &Trace,
    mut settings: Settings,
    model: impl Future<Output: ProcessOutput>,
) -> Report {
    settings.observers.push(trace.into());
    Simulation::from(settings).start(model).unwrap().finish().unwrap()
}

pub(crate) fn until(time: f64) -> Settings {
    Settings { until: Some(time), ..Settings::default() }
}

pub(crate) fn bytes(
    trace: impl FnOnce(Bytes) -> Trace,
    settings: Settings,
    model: impl Future<Output: ProcessOutput>,
) -> Vec<u8> {
    let out = Bytes::default();
    let trace = trace(out.clone());
    run(&trace, settings, model);
    trace.finish().unwrap();
    out.0.lock().unwrap().clone()
}

/// The lines after the heading, with single spaces.
pub(crate) fn lines(
    trace: impl FnOnce(Bytes) -> Trace,
    settings: Settings,
    model: impl Future<Output: ProcessOutput>,
) -> Vec<String> {
    let text = String::from_utf8(bytes(trace, settings, model)).unwrap();
    text.lines().skip(1).map(|line| Vec::from_iter(line.split_whitespace()).join(" ")).collect()
}

/// The line of the call to `seize`, two below this.
pub(crate) const SEIZE_LINE: u32 = line!() + 2;
async fn customer(clerk: Resource, patience: f64) {
    if let Ok(_clerk) = timeout(patience, clerk.seize()).await {
        delay(5.0).await;
    }
}

/// Customers come at 0, 1 and 2. They are served from 0 to 5, from 5 to 10, and give up at 4.
pub(crate) async fn shop() {
    let clerk = Resource::new("clerk", 1);
    for patience in [9.0, 9.0, 2.0] {
        spawn(customer(clerk.clone(), patience));
        delay(1.0).await;
    }
}
