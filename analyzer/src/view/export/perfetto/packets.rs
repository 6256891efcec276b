//! Writes tracks and events as one sequence of packets, which spells out each name once.

use std::collections::BTreeSet;
use std::io::{self, Write};

use prost::Message;
use rustc_hash::FxHashMap;
use tracecast_trace::{Nanos, ThreadId, Ticks};

use super::schema::*;
use crate::input::TraceFile;
use crate::input::fleet::Launch;

#[derive(Clone, Copy)]
enum Table {
    Categories,
    Names,
    Keys,
    Texts,
}

/// The tracks of one JVM.
struct Jvm {
    uuid: u64,
    pid: u32,
    threads: FxHashMap<ThreadId, u64>,
    /// Virtual threads are too many for a track each, so they share these. By when each is free.
    lanes: BTreeSet<(Ticks, u64)>,
}

pub struct Packets<'a> {
    out: &'a mut dyn Write,
    buffer: Vec<u8>,
    known: [FxHashMap<String, u64>; 4],
    /// Names that no packet has spelled out yet.
    unsent: Option<InternedData>,
    jvms: FxHashMap<Launch, Jvm>,
    tracks: u64,
}

impl<'a> Packets<'a> {
    pub fn new(out: &'a mut dyn Write) -> io::Result<Self> {
        let (buffer, known, unsent, jvms) = Default::default();
        let mut packets = Self { out, buffer, known, unsent, jvms, tracks: 0 };
        packets.send(Packet { sequence_flags: STATE_CLEARED, ..Packet::default() })?;
        Ok(packets)
    }

    /// An event of `kind`, to be filled in and given to [`Self::event`].
    pub fn named(&mut self, kind: i32, category: &str, name: &str) -> TrackEvent {
        TrackEvent {
            kind,
            category_iid: Some(self.intern(Table::Categories, category)),
            name_iid: Some(self.intern(Table::Names, name)),
            ..TrackEvent::default()
        }
    }

    pub fn annotate(&mut self, event: &mut TrackEvent, key: &str, value: Option<Value>) {
        if value.is_some() {
            let name_iid = self.intern(Table::Keys, key);
            event.debug_annotations.push(Annotation { name_iid, value });
        }
    }

    /// For a text that will come again.
    pub fn text(&mut self, text: &str) -> Value {
        Value::InternedText(self.intern(Table::Texts, text))
    }

    pub fn event(&mut self, track_uuid: u64, at: Nanos, event: TrackEvent) -> io::Result<()> {
        let packet = Packet {
            timestamp: Some(at.0),
            track_event: Some(TrackEvent { track_uuid, ..event }),
            interned_data: self.unsent.take(),
            sequence_flags: NEEDS_STATE,
            ..Packet::default()
        };
        self.send(packet)
    }

    pub fn end_slice(&mut self, track: u64, at: Nanos) -> io::Result<()> {
        self.event(track, at, TrackEvent { kind: SLICE_END, ..TrackEvent::default() })
    }

    /// The track of the process itself.
    pub fn process_track(&mut self, trace: &TraceFile, launch: &Launch) -> io::Result<u64> {
        if let Some(jvm) = self.jvms.get(launch) {
            return Ok(jvm.uuid);
        }
        // Perfetto knows a process by its id alone, and in containers each JVM's is 1.
        let mut pid = launch.pid.max(1);
        while self.jvms.values().any(|jvm| jvm.pid == pid) {
            pid = pid.wrapping_add(1);
        }
        let program = trace.jvm.as_ref().map_or("java", |jvm| &jvm.program);
        let process_name = format!("{program} ({}/{})", launch.node, launch.pid);
        let process = Some(Process { pid, process_name });
        let uuid = self.track(TrackDescriptor { process, ..TrackDescriptor::default() })?;
        let (threads, lanes) = Default::default();
        self.jvms.insert(launch.clone(), Jvm { uuid, pid, threads, lanes });
        Ok(uuid)
    }

    pub fn named_track(&mut self, parent: u64, name: &str) -> io::Result<u64> {
        let (name, parent_uuid) = (Some(name.to_owned()), Some(parent));
        self.track(TrackDescriptor { name, parent_uuid, ..TrackDescriptor::default() })
    }

    /// The track for what `thread` did between two moments.
    pub fn thread_track(
        &mut self,
        trace: &TraceFile,
        launch: &Launch,
        thread: ThreadId,
        (start, end): (Ticks, Ticks),
    ) -> io::Result<u64> {
        self.process_track(trace, launch)?;
        let (launch, mut jvm) = self.jvms.remove_entry(launch).ok_or(io::ErrorKind::NotFound)?;
        let track = match (jvm.threads.get(&thread), trace.threads.get(&thread)) {
            (Some(&known), _) => known,
            (None, Some(record)) => {
                let (pid, tid, thread_name) = (jvm.pid, record.os_id, record.name.clone());
                let thread = Some(Thread { pid, tid, thread_name });
                let uuid = self.track(TrackDescriptor { thread, ..TrackDescriptor::default() })?;
                *jvm.threads.entry(record.id).or_insert(uuid)
            }
            (None, None) => {
                let lane = match jvm.lanes.first().filter(|(free, _)| *free < start).copied() {
                    Some(first) => jvm.lanes.take(&first).unwrap_or(first).1,
                    None => self.named_track(jvm.uuid, "virtual threads")?,
                };
                jvm.lanes.insert((end, lane));
                lane
            }
        };
        self.jvms.insert(launch, jvm);
        Ok(track)
    }

    fn track(&mut self, descriptor: TrackDescriptor) -> io::Result<u64> {
        self.tracks += 1;
        let track_descriptor = Some(TrackDescriptor { uuid: self.tracks, ..descriptor });
        self.send(Packet { track_descriptor, ..Packet::default() })?;
        Ok(self.tracks)
    }

    fn intern(&mut self, table: Table, text: &str) -> u64 {
        let known = &mut self.known[table as usize];
        if let Some(&iid) = known.get(text) {
            return iid;
        }
        let iid = known.len() as u64 + 1;
        known.insert(text.to_owned(), iid);
        let unsent = self.unsent.get_or_insert_default();
        let list = match table {
            Table::Categories => &mut unsent.event_categories,
            Table::Names => &mut unsent.event_names,
            Table::Keys => &mut unsent.debug_annotation_names,
            Table::Texts => &mut unsent.debug_annotation_string_values,
        };
        list.push(Interned { iid, text: text.to_owned() });
        iid
    }

    fn send(&mut self, packet: Packet) -> io::Result<()> {
        self.buffer.clear();
        let packet = Packet { trusted_packet_sequence_id: 1, ..packet };
        Trace { packet }.encode(&mut self.buffer)?;
        self.out.write_all(&self.buffer)
    }
}
