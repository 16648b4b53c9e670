use std::collections::HashMap;

use prost::Message;
use sim_core::{Settings, TimeUnit, delay};
use sim_sync::Resource;
use sim_view::Trace;

use crate::support::{bytes, run, shop, until};

#[path = "packets.rs"]
mod packets;

#[derive(Message)]
struct File {
    #[prost(message, repeated, tag = "1")]
    packets: Vec<packets::TracePacket>,
}

/// Slices and counter values by track name, in seconds. Slices on a track must not cross.
#[derive(Default)]
struct Shown {
    slices: Vec<(String, String, f64, f64)>,
    counters: HashMap<String, Vec<(f64, f64)>>,
    tracks: HashMap<u64, String>,
}

fn show(bytes: Vec<u8>) -> Shown {
    let mut packets = File::decode(&*bytes).unwrap().packets;
    packets.sort_by_key(|packet| packet.timestamp);
    let (mut shown, mut open) = (Shown::default(), HashMap::new());
    for packet in packets {
        shown.tracks.extend(packet.track_descriptor.map(|track| (track.uuid, track.name)));
        let Some(event) = packet.track_event else { continue };
        let track = shown.tracks[&event.track_uuid].clone();
        let time = packet.timestamp.unwrap() as f64 / 1e9;
        match (event.r#type, event.double_counter_value) {
            (packets::SLICE_BEGIN, _) => {
                assert_eq!(open.insert(event.track_uuid, (event.name, time)), None);
            }
            (packets::SLICE_END, _) => {
                let (name, start) = open.remove(&event.track_uuid).unwrap();
                shown.slices.push((track, name, start, time));
            }
            (_, Some(value)) => shown.counters.entry(track).or_default().push((time, value)),
            _ => {}
        }
    }
    assert!(open.is_empty());
    shown
}

impl Shown {
    fn of(&self, process: &str) -> Vec<(&str, f64, f64)> {
        let slices = self.slices.iter().filter(|slice| slice.0 == process);
        slices.map(|(_, name, start, end)| (&**name, *start, *end)).collect()
    }
}

#[test]
fn processes_have_tracks_and_levels_have_counters() {
    let minutes = Settings { time_unit: Some(TimeUnit::Minutes), ..until(20.0) };
    let shown = show(bytes(Trace::perfetto, minutes, shop()));
    let slices =
        [("wait clerk", 60.0, 300.0), ("hold clerk", 300.0, 600.0), ("customer", 60.0, 600.0)];
    assert_eq!(shown.of("customer #2"), slices);
    let queue = [(60.0, 1.0), (120.0, 2.0), (240.0, 1.0), (300.0, 0.0)];
    assert_eq!(shown.counters["clerk.queue"], queue);
}

#[test]
fn claims_that_overlap_keep_their_own_ends() {
    let shown = show(bytes(Trace::perfetto, Settings::default(), async {
        let first = Resource::new("a", 1).seize().await;
        delay(1.0).await;
        let _second = Resource::new("b", 1).seize().await;
        delay(1.0).await;
        drop(first);
        delay(1.0).await;
    }));
    let slices = shown.of("claims_that_overlap_keep_their_own_ends #0");
    assert_eq!(slices[..2], [("hold a", 0.0, 2.0), ("hold b", 1.0, 3.0)]);
}

#[test]
fn a_stretch_starts_with_what_was_already_so() {
    let shown = show(bytes(|out| Trace::perfetto(out).during(3.5..=4.5), until(20.0), shop()));
    assert_eq!(shown.of("customer #1"), [("hold clerk", 3.5, 4.5), ("customer", 3.5, 4.5)]);
    assert_eq!(shown.counters["clerk.queue"], [(3.5, 2.0), (4.0, 1.0)]);
}

#[test]
fn a_run_too_long_for_the_clock_is_scaled_or_refused() {
    // 10¹² s is 10²¹ ns, a million times the 10¹⁵ ns that a scaled run may last.
    let shown = show(bytes(Trace::perfetto, until(1e12), async { delay(5e11).await }));
    assert!(shown.tracks.values().any(|name| name == "Processes (multiply times by 1e6)"));
    assert_eq!(shown.slices[0].3, 5e5);

    let trace = Trace::perfetto(std::io::sink());
    run(&trace, Settings::default(), async { delay(5e11).await });
    assert!(trace.finish().unwrap_err().to_string().contains("past the end of Perfetto's clock"));
}

#[test]
fn a_backdated_stay_starts_with_the_trace_and_has_its_date() {
    let starts = "2027-01-04 06:00".parse().ok();
    let settings = Settings { time_unit: Some(TimeUnit::Hours), starts, ..Settings::default() };
    let bytes = bytes(Trace::perfetto, settings, async {
        let ward = sim_stats::Zone::new("ward");
        delay(2.0).await;
        let _visits = [1.0, -5.0].map(|since| ward.enter().since(since).class("old"));
        delay(1.0).await;
    });
    assert!(String::from_utf8_lossy(&bytes).contains("Mon 2027-01-04 07:00:00"));
    let stays = show(bytes).slices.into_iter().filter(|slice| slice.1 == "in ward");
    let mut starts = Vec::from_iter(stays.map(|slice| slice.2));
    starts.sort_by(f64::total_cmp);
    assert_eq!(starts, [0.0, 3_600.0]);
}
