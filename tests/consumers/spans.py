"""Sums spans by their paths, as `tracecast tree --raw` sums calls."""

import json
from collections import defaultdict
from dataclasses import dataclass, field


@dataclass
class Span:
    kind: str  # request, task, call or wait
    name: str
    start: int
    end: int
    fields: dict
    children: list = field(default_factory=list)

    def of_kind(self, kind):
        return [child for child in self.children if child.kind == kind]

    def own(self):
        """Wall and CPU time, without its callees' on the same thread."""
        calls = self.of_kind("call")
        for call in calls:
            assert self.start <= call.start <= call.end, (self.name, call.name)
        wall = self.end - self.start - sum(call.end - call.start for call in calls)
        return wall, self.fields["cpu_ns"] - sum(call.fields["cpu_ns"] for call in calls)


def add(sums, span, path):
    def count(path, *figures):
        sums[path] = [sum(pair) for pair in zip(sums[path], figures)]

    calls = span.of_kind("call")
    if span.kind == "call":
        path += ";" + span.name
        count(path, 1, *span.own())
    else:
        # A tree gives the time outside every call to the first.
        path += ";(other thread)" if span.kind == "task" else span.name
        first = calls[0].name if calls else "(untraced code)"
        count(f"{path};{first}", 0 if calls else 1, *span.own())
    for child in calls + span.of_kind("task"):
        add(sums, child, path)


def report(requests, spans, **rest):
    sums = defaultdict(lambda: [0, 0, 0])
    for request in requests:
        add(sums, request, "")
    flat = [{"kind": span.kind, "name": span.name, **span.fields} for span in spans]
    print(json.dumps({"paths": sums, "spans": flat, **rest}))
