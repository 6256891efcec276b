//! A forecast's assumptions, as `simulate` and `capacity` print them under their answer.

use tracecast_simulator::Assumption;

use crate::view::{Page, forecast};

pub(super) fn show(page: &mut Page, assumptions: &[Assumption]) {
    list(page, "This assumes:", assumptions.iter());
}

/// Those of a variant whose kinds do not bear on the unchanged model.
pub(super) fn show_more(page: &mut Page, what_if: &str, all: &[Assumption], shown: &[Assumption]) {
    let more = all.iter().filter(|it| shown.iter().all(|shown| shown.kind != it.kind));
    list(page, &format!("With {what_if}, it also assumes:"), more);
}

fn list<'a>(page: &mut Page, heading: &str, assumptions: impl Iterator<Item = &'a Assumption>) {
    for (index, it) in assumptions.enumerate() {
        if index == 0 {
            page.section(heading);
        }
        page.line(format!("  {}", forecast::assumption(it)));
        it.command.iter().for_each(|command| page.line(format!("      to remove it: {command}")));
    }
}
