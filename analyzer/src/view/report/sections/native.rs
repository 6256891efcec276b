//! The share of native code, the native methods and their upcalls.

use crate::analysis::native::{Caller, Division, Native};
use crate::format::{estimate, grouped, or_missing, percent, quantity};
use crate::view::Column::{Label, Name};
use crate::view::report::axis::{self, Axis};
use crate::view::report::lanes::Lanes;
use crate::view::report::paint::Paint;
use crate::view::report::section::table;
use crate::view::report::section::warning;
use crate::view::report::{Html, Section};
use crate::view::tables::programs as tables;

const MOST_METHODS: usize = 100;
const MOST_THREADS: usize = 20;
const MOST_CALLERS: usize = 3;

pub fn finding(native: Option<&Native>) -> Option<Html> {
    let Native { total, lower_bound, methods, .. } = native?;
    let costliest = methods.first().map(|it| {
        let cpu = estimate(it.cpu_ns, it.uncertainty_ns);
        html!(
            "{} has the most: {} in {}.",
            Html::short(&it.method),
            cpu,
            quantity(it.calls, "call")
        )
    });
    Some(html!(
        "{}<b>{}</b> of the Java threads' CPU time is in native code. {}",
        if *lower_bound { "At least " } else { "" },
        percent(total.native_cpu_share?),
        costliest.unwrap_or_default()
    ))
}

pub fn section(native: Option<&Native>) -> Section {
    let mut section = Section::new("native", "Native code");
    let Some(found) = native else {
        return section.missing(
            "Calls between Java and native code were not recorded. To see them:",
            &["tracecast run --task native -o shop.tct -- java -jar shop.jar"],
        );
    };
    section.paragraph(
        finding(native)
            .unwrap_or_else(|| "The Java threads used no CPU time that was recorded.".into()),
    );
    found.warnings.iter().for_each(|it| section.add(warning(it)));
    threads(&mut section, found);
    methods(&mut section, found);
    upcalls(&mut section, found);
    if !found.unseen.is_empty() {
        let rows = found
            .unseen
            .iter()
            .map(|it| vec![Html::code(&it.method), it.cause.replace('_', " ").into()]);
        section.add(html!(
            "<details><summary>{} could not be seen</summary>{}</details>",
            quantity(found.unseen.len() as u64, "native method"),
            table(&[Name("method"), Label("because")], rows)
        ));
    }
    section
}

fn threads(section: &mut Section, found: &Native) {
    let mut lanes = Lanes::new(Axis::between(0.0, found.total.cpu_ns.0, axis::time));
    let threads =
        found.threads.iter().take(MOST_THREADS).map(|it| (Html::from(&it.name), it.division));
    for (name, division) in
        [(html!("<b>all Java threads</b>"), found.total)].into_iter().chain(threads)
    {
        let Division { bytecode_cpu_ns, native_cpu_ns, native_cpu_share, .. } = division;
        lanes.lane(name, format!("{} native", or_missing(native_cpu_share.map(percent))));
        let parts = [
            (Paint::series(1, "native"), native_cpu_ns),
            (Paint::series(0, "bytecode"), bytecode_cpu_ns),
        ];
        lanes.stack(parts.map(|(paint, time)| (paint, time.0, time.to_string())));
    }
    section.heading("CPU time by thread");
    section.add(lanes.html());
    section.rest(
        MOST_THREADS,
        found.threads.len(),
        "tracecast native --format csv --table threads",
    );
}

/// A method, over those that call it most.
fn with_callers(method: &str, callers: &[Caller]) -> Html {
    let name =
        |it: &Caller| it.caller.as_deref().map_or_else(|| "no known method".into(), Html::short);
    let more = callers.len().saturating_sub(MOST_CALLERS) as u64;
    let more = (more > 0).then(|| format!("{} more", grouped(more)).into());
    let callers = Html::list(callers.iter().take(MOST_CALLERS).map(name).chain(more));
    match callers.markup() {
        "" => Html::code(method),
        _ => html!(r#"{}<div class="aside">from {}</div>"#, Html::code(method), callers),
    }
}

fn methods(section: &mut Section, found: &Native) {
    let shown = &found.methods[..found.methods.len().min(MOST_METHODS)];
    section.heading("Native methods");
    section.show(tables::native_methods(shown, |it| with_callers(&it.method, &it.callers)));
    section.note("A native method's time leaves out its upcalls. A time after ~ is smaller than its uncertainty.");
    section.rest(MOST_METHODS, found.methods.len(), "tracecast native --format csv");
}

fn upcalls(section: &mut Section, found: &Native) {
    section.heading("Upcalls");
    if found.upcalls.is_empty() {
        return section.paragraph("Native code never called back into Java.");
    }
    let shown = &found.upcalls[..found.upcalls.len().min(MOST_METHODS)];
    section.show(tables::upcalls(shown, |it| with_callers(&it.method, &it.callers)));
    section.rest(
        MOST_METHODS,
        found.upcalls.len(),
        "tracecast native --format csv --table upcalls",
    );
}
