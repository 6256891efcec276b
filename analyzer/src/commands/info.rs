//! `tracecast info`.

use anyhow::Result;
use tracecast_analyzer::analysis::coverage::Coverage;
use tracecast_analyzer::analysis::info::{Info, Recording, info};
use tracecast_analyzer::output::Column::{Figure, Label, Name};
use tracecast_analyzer::output::{Page, grouped, percent, quantity, utc};

use crate::arguments::{Fleet, Output};

/// Show what a trace recorded, where and how, and what it skipped or lost
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast info shop.tct
  tracecast info shop.tct --format csv --table skipped")]
pub struct Arguments {
    #[command(flatten)]
    input: Fleet,
    #[command(flatten)]
    output: Output,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        self.output.show_each(&self.input, "traces", info, |it| &it.tally.warnings, text)
    }
}

fn text(page: &mut Page, info: &Info) {
    for recording in &info.traces {
        page.section(&recording.path);
        page.facts(facts(recording).into_iter().map(|(label, fact)| (format!("  {label}"), fact)));
    }
    page.section(format!("{}, {}", info.tally.describe(), quantity(info.calls, "call")));
    if let Some(found) = &info.coverage {
        coverage(page, found);
    }
    budget(page, info);
    if !info.unmatched.is_empty() {
        page.section("Patterns that matched nothing");
        info.unmatched.iter().for_each(|it| page.line(format!("  {}={}", it.setting, it.pattern)));
    }
    if !info.skipped.is_empty() {
        page.gap();
        let rows = info.skipped.iter().map(|skipped| {
            let name = skipped.method.as_ref().unwrap_or(&skipped.class);
            let descriptor = skipped.descriptor.as_deref().unwrap_or_default();
            vec![skipped.reason.clone(), format!("{name}{descriptor}")]
        });
        page.table(&[Label("Skipped because"), Label("class or method")], rows);
    }
}

fn budget(page: &mut Page, info: &Info) {
    const SHOWN: usize = 20;
    let rest = |page: &mut Page, count: usize, table: &str| {
        if count > SHOWN {
            let rest = grouped((count - SHOWN) as u64);
            page.line(format!("and {rest} more: --format csv --table {table}"));
        }
    };
    if !info.sampling.is_empty() {
        let rows = info.sampling.iter().take(SHOWN);
        let rows = rows.map(|it| vec![it.at_ns.to_string(), format!("1 request in {}", it.one_in)]);
        page.gap();
        page.table(&[Figure("from"), Label("the budget allowed the calls of")], rows);
        rest(page, info.sampling.len(), "sampling");
    }
    if !info.untraced.is_empty() {
        let rows = info.untraced.iter().take(SHOWN);
        let rows = rows.map(|it| vec![it.at_ns.to_string(), it.method.to_string()]);
        page.gap();
        page.table(&[Figure("at"), Name("the budget removed the probes of")], rows);
        rest(page, info.untraced.len(), "untraced");
    }
}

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
