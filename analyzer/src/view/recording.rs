//! What is said of a recording, in `info` and in the report.

use super::Page;
use crate::analysis::coverage::{Coverage, Overhead};
use crate::analysis::info::Recording;
use crate::format::{grouped, percent, quantity, utc};
use tracecast_trace::Level;

pub fn facts(it: &Recording) -> Vec<(&'static str, String)> {
    let ending = if it.truncated { "truncated" } else { "closed in good order" };
    let mut facts = vec![
        ("started", format!("{}, process {}", utc(it.started_ns / 1_000_000_000), it.pid)),
        ("length", format!("{}, {} bytes, {ending}", it.duration_ns, grouped(it.bytes))),
        ("requests", format!("{}, {} dropped", grouped(it.requests), grouped(it.dropped_requests))),
    ];
    if let Some(jvm) = &it.jvm {
        facts.push(("program", jvm.program.clone()));
        facts.push(("JVM", format!("{} {} ({})", jvm.name, jvm.version, jvm.vendor)));
    }
    if let Some(machine) = &it.machine {
        let quota = machine.cpu_quota.map(|cores| format!(", quota {cores}")).unwrap_or_default();
        let cores = format!("{} of {} allowed{quota}", machine.allowed_cores, machine.cores);
        facts.push(("machine", format!("{}, kernel {}", machine.host, machine.kernel)));
        facts.push(("cores", format!("{cores}; {}; clock {}", machine.processor, machine.clock)));
    }
    let pauses = match it.gc_pauses {
        0 => "no pauses".to_owned(),
        count => format!("{}, {}", quantity(count as u64, "pause"), it.gc_pause_ns),
    };
    facts.push(("GC", pauses));
    facts.push(("agent", format!("{}, trace format {}", it.agent_version, it.format_version)));
    let level = match it.level {
        Level::Stacks => "stacks: no class has probes, so there is no SQL and no count of calls",
        Level::Hooks => "hooks: the application's methods have no probes, so no count of calls",
        Level::Calls => "calls",
    };
    facts.push(("level", level.to_owned()));
    facts.extend((!it.listeners.is_empty()).then(|| ("counted by", it.listeners.join(", "))));
    facts.extend(it.interval_ns.map(|interval| {
        (
            "stacks",
            format!("{}, with a final interval of {interval}", quantity(it.samples, "sample")),
        )
    }));
    facts.push(("traced", format!("{} beside the hooks", quantity(it.traced_methods, "method"))));
    facts.extend(it.probe_cost.map(|probe| {
        let (call, inside, clock) =
            (probe.inside_ns + probe.outside_ns, probe.inside_ns, probe.cpu_clock_ns);
        ("probe cost", format!("{call} a call, {inside} of it inside; {clock} a CPU clock read"))
    }));
    facts.extend(it.settings.iter().enumerate().map(|(index, (name, value))| {
        (if index == 0 { "settings" } else { "" }, format!("{name}={value}"))
    }));
    facts.extend(it.agent_warnings.iter().map(|warning| ("warning", warning.clone())));
    facts
}

pub fn coverage(page: &mut Page, it: &Coverage) {
    page.section(format!(
        "Coverage {}, over {} with {} of the {}: they took {} of CPU, and the agent {}.",
        percent(it.share),
        it.window_ns,
        grouped(it.covered_requests),
        quantity(it.all_requests, "request"),
        it.request_cpu_ns,
        it.agent_cpu_ns
    ));
    let mut parts = Vec::from_iter(it.jit_cpu_ns.map(|jit| format!("{jit} in the JIT compiler")));
    parts.push(match it.lost_per_second_ns.zip(it.lost_per_request_ns) {
        Some((second, request)) => format!("{second} a second plus {request} a request"),
        None => "the load varied too little to tell a fixed part from one per request".to_owned(),
    });
    page.line(format!("Lost CPU {}: {}.", it.lost_cpu_ns, parts.join("; ")));
}

pub fn overhead(it: &Overhead) -> Option<String> {
    let parts = [
        (Some(it.probes_ns), "in probes and the agent's threads"),
        (it.sampler_ns, "in the stack sampler"),
        (it.compiler_ns, "in compiling again"),
        (it.slower_code_ns, "in slower code meanwhile"),
    ];
    let parts = parts.into_iter().filter_map(|(time, place)| Some(format!("{} {place}", time?)));
    let parts = Vec::from_iter(parts).join(", ");
    let slower = " Requests also ran slower code meanwhile, which can cost many times as much.";
    Some(format!(
        "Tracing added {} {} to the CPU time: {parts}.{}",
        it.qualifier(),
        percent(it.share?),
        if it.is_lower_bound() { slower } else { "" }
    ))
}
