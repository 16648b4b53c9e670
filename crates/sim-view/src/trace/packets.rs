//! The part of Perfetto's `perfetto_trace.proto` that a trace uses, with its names and numbers.
//!
//! The fields are encoded one by one, since prost's derive macro is slow to build.

use prost::encoding::{bytes, double, int32, string, uint64};

pub(super) const SLICE_BEGIN: i32 = 1;
pub(super) const SLICE_END: i32 = 2;
pub(super) const INSTANT: i32 = 3;
pub(super) const COUNTER: i32 = 4;

/// Children are ordered by their `sibling_order_rank`.
pub(super) const EXPLICIT: i32 = 3;

#[derive(Default)]
pub(super) struct TrackEvent {
    /// Each has a name and a value.
    pub(super) debug_annotations: Vec<(String, String)>,
    pub(super) r#type: i32,
    pub(super) track_uuid: u64,
    pub(super) name: String,
    pub(super) double_counter_value: Option<f64>,
}

impl TrackEvent {
    /// The bytes of a packet with this event.
    pub(super) fn packet(self, timestamp: u64) -> Vec<u8> {
        let mut event = Vec::new();
        for (name, value) in self.debug_annotations {
            let mut annotation = Vec::new();
            string::encode(6, &value, &mut annotation);
            string::encode(10, &name, &mut annotation);
            bytes::encode(4, &annotation, &mut event);
        }
        int32::encode(9, &self.r#type, &mut event);
        uint64::encode(11, &self.track_uuid, &mut event);
        unless_default(string::encode, 23, self.name, &mut event);
        if let Some(value) = self.double_counter_value {
            double::encode(44, &value, &mut event);
        }
        packet(Some(timestamp), 11, event)
    }
}

#[derive(Default)]
pub(super) struct TrackDescriptor {
    pub(super) name: String,
    pub(super) parent_uuid: u64,
    pub(super) is_counter: bool,
    pub(super) child_ordering: i32,
    pub(super) sibling_order_rank: i32,
}

impl TrackDescriptor {
    /// The bytes of a packet that declares this track.
    pub(super) fn packet(self, uuid: u64) -> Vec<u8> {
        let mut track = Vec::new();
        uint64::encode(1, &uuid, &mut track);
        unless_default(string::encode, 2, self.name, &mut track);
        unless_default(uint64::encode, 5, self.parent_uuid, &mut track);
        if self.is_counter {
            bytes::encode(8, &Vec::new(), &mut track); // an empty `CounterDescriptor`
        }
        unless_default(int32::encode, 11, self.child_ordering, &mut track);
        unless_default(int32::encode, 12, self.sibling_order_rank, &mut track);
        packet(None, 60, track)
    }
}

/// A `Trace` of one `TracePacket`, whose field `tag` is `content`. A file is any number of these.
fn packet(timestamp: Option<u64>, tag: u32, content: Vec<u8>) -> Vec<u8> {
    let (mut packet, mut trace) = (Vec::new(), Vec::new());
    if let Some(timestamp) = timestamp {
        uint64::encode(8, &timestamp, &mut packet);
    }
    uint64::encode(10, &1, &mut packet); // `trusted_packet_sequence_id`
    bytes::encode(tag, &content, &mut packet);
    bytes::encode(1, &packet, &mut trace);
    trace
}

/// Leaves out a field that is 0 or empty.
fn unless_default<T: Default + PartialEq>(
    encode: fn(u32, &T, &mut Vec<u8>),
    tag: u32,
    value: T,
    out: &mut Vec<u8>,
) {
    if value != T::default() {
        encode(tag, &value, out);
    }
}
