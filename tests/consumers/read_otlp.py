"""Reads an export with the OpenTelemetry project's own classes."""

import sys

from google.protobuf.unknown_fields import UnknownFieldSet
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span as Message, Status

from spans import Span, report


def attributes(message):
    assert len(UnknownFieldSet(message)) == 0
    return {it.key: getattr(it.value, it.value.WhichOneof("value")) for it in message.attributes}


export = ExportTraceServiceRequest.FromString(open(sys.argv[1], "rb").read())
by_id, resources = {}, []
for resource in export.resource_spans:
    resources.append(attributes(resource.resource))
    for message in (span for scope in resource.scope_spans for span in scope.spans):
        assert len(message.trace_id) == 16 and any(message.trace_id)
        assert len(message.span_id) == 8 and any(message.span_id)
        fields = attributes(message)
        fields.update(
            cpu_ns=fields["tracecast.cpu_ns"],
            trace_id=message.trace_id.hex(),
            parent_span_id=message.parent_span_id.hex(),
            span_kind=Message.SpanKind.Name(message.kind),
            flags=message.flags,
            status=Status.StatusCode.Name(message.status.code),
        )
        if message.kind == Message.SPAN_KIND_SERVER:
            kind = "request"
        elif "thread.id" in fields:
            kind = "task"
        else:
            kind = "call" if "code.function.name" in fields else "wait"
        assert message.flags & 1, "not sampled"
        assert ("error.type" in fields) == (message.status.code == Status.STATUS_CODE_ERROR)
        key = fields["trace_id"], message.span_id.hex()
        assert key not in by_id
        by_id[key] = Span(kind, message.name, message.start_time_unix_nano, message.end_time_unix_nano, fields)

for span in by_id.values():
    if span.kind != "request":
        by_id[span.fields["trace_id"], span.fields["parent_span_id"]].children.append(span)
report([span for span in by_id.values() if span.kind == "request"], by_id.values(), resources=resources)
