"""Reads an export with Perfetto's own schema, and pairs its events by the rules of TrackEvent."""

import sys
from collections import defaultdict

from google.protobuf.unknown_fields import UnknownFieldSet
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TracePacket, TrackEvent

from spans import Span, report

trace = Trace.FromString(open(sys.argv[1], "rb").read())
assert trace.packet[0].sequence_flags & TracePacket.SEQ_INCREMENTAL_STATE_CLEARED
tracks, interned, events = {}, defaultdict(dict), []
for packet in trace.packet:
    assert packet.trusted_packet_sequence_id == 1
    for part in packet, packet.track_event, packet.track_descriptor, packet.interned_data:
        assert len(UnknownFieldSet(part)) == 0
    for table, entries in packet.interned_data.ListFields():
        for entry in entries:
            assert entry.iid not in interned[table.name]
            interned[table.name][entry.iid] = entry.str.decode() if hasattr(entry, "str") else entry.name
    if packet.HasField("track_descriptor"):
        assert packet.track_descriptor.uuid not in tracks
        tracks[packet.track_descriptor.uuid] = packet.track_descriptor
    if packet.HasField("track_event"):
        event, span = packet.track_event, None
        assert packet.sequence_flags & TracePacket.SEQ_NEEDS_INCREMENTAL_STATE
        assert event.track_uuid in tracks
        if event.type == TrackEvent.TYPE_SLICE_BEGIN:
            fields = {"thread": tracks[event.track_uuid].thread.thread_name}
            for annotation in event.debug_annotations:
                kind = annotation.WhichOneof("value")
                value = getattr(annotation, kind)
                if kind == "string_value_iid":
                    value = interned["debug_annotation_string_values"][value]
                fields[interned["debug_annotation_names"][annotation.name_iid]] = value
            category = interned["event_categories"][event.category_iids[0]]
            kind = category if category in ("request", "task", "wait", "gc") else "call"
            span = Span(kind, interned["event_names"][event.name_iid], packet.timestamp, None, fields)
        events.append((packet.timestamp, event, span))

stacks, flows, spans = defaultdict(list), {}, []
for moment, event, span in sorted(events, key=lambda it: it[0]):
    stack = stacks[event.track_uuid]
    if span:
        if span.kind == "task":
            flows.pop(event.terminating_flow_ids[0]).children.append(span)
        elif span.kind in ("call", "wait"):
            stack[-1].children.append(span)
        stack.append(span)
        spans.append(span)
    elif event.type == TrackEvent.TYPE_SLICE_END:
        stack.pop().end = moment
    else:
        assert event.type == TrackEvent.TYPE_INSTANT
        flows.update((flow, stack[-1]) for flow in event.flow_ids)
assert not flows and not any(stacks.values())

processes = [track.process.pid for track in tracks.values() if track.HasField("process")]
assert all(track.thread.pid in processes for track in tracks.values() if track.HasField("thread"))
report([span for span in spans if span.kind == "request"], spans, processes=len(set(processes)))
