//! `tracecast native`.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::Traces;
use crate::analysis::native::{Caller, Native, Unseen, native};
use crate::cli::arguments::{Fleet, Output};
use crate::format::{grouped, or_missing, percent, quantity};
use crate::view::Column::{Figure, Name};
use crate::view::Page;
use crate::view::tables::programs::{native_methods, upcalls};

const TEXT_LIMIT: usize = 20;
const CALLERS_SHOWN: usize = 3;
const LEGEND: &str = "A native method's time leaves out its upcalls, and an upcall's its native \
    methods. ~ marks an estimate. Bytecode includes the JVM's own natives, such as reflection and \
    intrinsics, and calls through java.lang.foreign.";

/// Show the share of CPU in native code, the native methods, and their calls back into Java
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast run -o zip.tct --task native -- java -jar zip.jar
  tracecast native zip.tct
  tracecast native zip.tct --format csv --table methods.callers")]
pub struct Arguments {
    /// How many methods, upcalls and threads to list [default: 20 in text, else all]
    #[arg(short = 'n', long, value_name = "COUNT")]
    limit: Option<usize>,
    #[command(flatten)]
    input: Fleet,
    #[command(flatten)]
    output: Output,
}

/// The first rows, and how many methods, upcalls and threads follow them.
#[derive(serde::Serialize)]
struct Listed {
    #[serde(flatten)]
    found: Native,
    #[serde(skip)]
    rest: [usize; 3],
}

impl Listed {
    fn of(traces: &Traces, limit: usize) -> Result<Self> {
        let mut found = native(traces)?;
        let counts = [found.methods.len(), found.upcalls.len(), found.threads.len()];
        found.methods.truncate(limit);
        found.upcalls.truncate(limit);
        found.threads.truncate(limit);
        Ok(Self { found, rest: counts.map(|count| count.saturating_sub(limit)) })
    }
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let limit = self.output.limit(self.limit, TEXT_LIMIT);
        let list = |traces: &_| Listed::of(traces, limit);
        let warnings: fn(&Listed) -> &[String] = |it| &it.found.warnings;
        self.output.show_each(&self.input, "methods", list, warnings, |page, listed| {
            let (found, [methods, upcalls, threads]) = (&listed.found, listed.rest);
            headline(page, found);
            show_methods(page, found);
            more(page, methods, "more native method");
            show_upcalls(page, found);
            more(page, upcalls, "more upcall");
            show_threads(page, found);
            more(page, threads, "more thread");
            show_unseen(page, &found.unseen, limit);
            page.section(LEGEND);
        })
    }
}

fn more(page: &mut Page, count: usize, noun: &str) {
    if count > 0 {
        page.line(format!("and {}; -n shows more", quantity(count as u64, noun)));
    }
}

fn headline(page: &mut Page, found: &Native) {
    let total = found.total;
    let Some(share) = total.native_cpu_share else {
        return page.line("The Java threads used no CPU time that was recorded.");
    };
    page.line(format!(
        "{}{} of the Java threads' CPU time is native: {} in native code, {} in bytecode.",
        if found.lower_bound { "At least " } else { "" },
        percent(share),
        total.native_cpu_ns,
        total.bytecode_cpu_ns,
    ));
    if !found.raw {
        page.line(format!("Tracing took {} more, which is left out.", found.tracing_cpu_ns));
    }
}

/// The rows under a method, with one cell for each of the figures and the name.
fn caller_rows(callers: &[Caller], is_sampled: bool) -> Vec<Vec<String>> {
    let mark = if is_sampled { "~" } else { "" };
    let row = |it: &Caller| {
        let name = format!("  from {}", it.caller.as_deref().unwrap_or("(no known method)"));
        match callers.len() {
            1 if !is_sampled => vec![String::new(), String::new(), String::new(), name],
            _ => {
                let calls = format!("{mark}{}", grouped(it.calls));
                vec![calls, format!("{mark}{}", it.cpu_ns), String::new(), name]
            }
        }
    };
    let mut rows: Vec<_> = callers.iter().take(CALLERS_SHOWN).map(row).collect();
    if let Some(rest @ 1..) = callers.len().checked_sub(CALLERS_SHOWN) {
        let name = format!("  and {}", quantity(rest as u64, "more caller"));
        rows.push(vec![String::new(), String::new(), String::new(), name]);
    }
    rows
}

fn show_methods(page: &mut Page, found: &Native) {
    if !found.methods.is_empty() {
        page.gap();
    }
    native_methods(&found.methods, |it| it.method.to_string()).lay_out(|columns, rows| {
        let rows = rows.into_iter().flat_map(|(it, cells)| {
            [vec![cells], caller_rows(&it.callers, it.callers_sampled)].concat()
        });
        page.table(columns, rows);
    });
}

fn show_upcalls(page: &mut Page, found: &Native) {
    if !found.upcalls.is_empty() {
        page.gap();
    }
    upcalls(&found.upcalls, |it| it.method.to_string()).lay_out(|columns, rows| {
        let rows = rows.into_iter();
        let rows =
            rows.flat_map(|(it, cells)| [vec![cells], caller_rows(&it.callers, false)].concat());
        page.table(columns, rows);
    });
}

fn show_threads(page: &mut Page, found: &Native) {
    let rows = found.threads.iter().map(|it| {
        vec![
            it.name.clone(),
            it.division.bytecode_cpu_ns.to_string(),
            it.division.native_cpu_ns.to_string(),
            or_missing(it.division.native_cpu_share.map(percent)),
            grouped(it.native_calls),
            grouped(it.upcalls),
        ]
    });
    if !found.threads.is_empty() {
        page.gap();
    }
    let figures = ["bytecode", "native", "share", "native calls", "upcalls"].map(Figure);
    page.table(&[&[Name("thread")], &figures[..]].concat(), rows);
}

/// By class, with the application's before the JDK's.
fn show_unseen(page: &mut Page, unseen: &[Unseen], limit: usize) {
    let mut classes = BTreeMap::<_, u64>::new();
    for it in unseen {
        let class = it.method.rsplit_once("::").map_or(&*it.method, |(class, _)| class);
        let is_jdk = ["java.", "jdk.", "sun.", "com.sun."].iter().any(|it| class.starts_with(it));
        *classes.entry((is_jdk, class)).or_default() += 1;
    }
    if !classes.is_empty() {
        page.gap();
    }
    let rows = classes.iter().take(limit);
    let rows = rows.map(|((_, class), &count)| vec![grouped(count), (*class).to_owned()]);
    page.table(&[Figure("natives not seen"), Name("class")], rows);
    if classes.len() > limit {
        page.line(format!("and {} more; -n shows more", grouped((classes.len() - limit) as u64)));
    }
}
