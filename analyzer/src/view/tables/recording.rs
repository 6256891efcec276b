//! The tables of `info`.

use crate::analysis::info::{Info, Sampling, Skipped, Untraced};
use crate::view::{Cell, Table};

pub fn sampling<C: Cell>(info: &Info, limit: usize) -> Table<&Sampling, C> {
    let heading = C::either("the budget allowed the calls of", "calls were kept of");
    Table::of(info.sampling.iter().take(limit))
        .figure("from", |it| it.at_ns)
        .name(heading, |it| format!("1 request in {}", it.one_in).into())
}

pub fn untraced<C: Cell>(info: &Info, limit: usize) -> Table<&Untraced, C> {
    let heading = C::either("the budget removed the probes of", "the probes were removed from");
    Table::of(info.untraced.iter().take(limit))
        .figure("at", |it| it.at_ns)
        .name(heading, |it| C::code(&it.method))
}

pub fn skipped<C: Cell>(info: &Info) -> Table<&Skipped, C> {
    let name = |it: &Skipped| {
        let name = it.method.as_ref().unwrap_or(&it.class);
        format!("{name}{}", it.descriptor.as_deref().unwrap_or_default())
    };
    // A terminal would cut a name, and these are of use only whole.
    Table::of(&info.skipped)
        .when(!C::IS_HTML, |table| {
            table
                .label("Skipped because", |it| it.reason.clone())
                .label("class or method", |it| name(it))
        })
        .when(C::IS_HTML, |table| {
            let table = table.name("class or method", |it| C::code(&name(it)));
            table.name("because", |it| it.reason.clone().into())
        })
}
