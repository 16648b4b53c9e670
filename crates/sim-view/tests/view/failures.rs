use std::io::{self, ErrorKind, Write};

use sim_core::delay;
use sim_view::{Trace, TraceError};

use crate::support::{Bytes, run, shop, until};

/// A disk with room for this many bytes.
struct Disk(usize);

impl Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 = self.0.checked_sub(bytes.len()).ok_or(ErrorKind::StorageFull)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_full_disk_is_reported_whether_it_fills_early_or_at_the_last_flush() {
    for format in [Trace::text, Trace::events, Trace::perfetto] {
        for (room, end) in [(0, 1.0), (20_000, 5_000.0)] {
            let trace: Trace = format(Disk(room));
            run(&trace, until(end), async {
                loop {
                    delay(1.0).await;
                }
            });
            assert!(trace.has_enough());
            let Err(TraceError::Write(error)) = trace.finish() else { panic!("no error") };
            assert_eq!(error.kind(), ErrorKind::StorageFull);
        }
    }
}

#[test]
fn a_misspelt_name_is_an_error_that_lists_the_real_ones() {
    let error = |trace: Trace| {
        run(&trace, until(20.0), shop());
        trace.finish().unwrap_err().to_string()
    };
    assert_eq!(
        error(Trace::text(io::sink()).process("custmer")),
        "the trace met no process called `custmer`; it met `shop`, `customer`"
    );
    assert_eq!(
        error(Trace::text(io::sink()).primitive("clerk").primitive("cler")),
        "the trace met no primitive called `cler`; it met `clerk`"
    );
}

#[test]
fn a_trace_never_mixes_runs() {
    assert!(matches!(Trace::text(io::sink()).finish(), Err(TraceError::Runs(0))));

    let out = Bytes::default();
    let trace = Trace::events(out.clone());
    run(&trace, until(20.0), shop());
    let first = out.0.lock().unwrap().clone();
    run(&trace, until(20.0), shop());
    assert!(matches!(trace.finish(), Err(TraceError::Runs(2))));
    assert_eq!(*out.0.lock().unwrap(), first);
}
