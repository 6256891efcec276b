//! The tables of `memory`.

use crate::analysis::memory::{Figures, Memory, TransactionRow};
use crate::format::{grouped, or_missing};
use crate::view::{Cell, Table};

pub const OUTSIDE: &str = "(outside requests)";

/// Adds what the sampled allocations say of each row.
pub fn allocations<R, C: Cell>(
    table: Table<R, C>,
    of: impl Fn(&R) -> Option<&Figures>,
) -> Table<R, C> {
    table
        .figure("allocated", |it| or_missing(of(it).map(|it| it.allocated_bytes)))
        .figure("objects", |it| or_missing(of(it).map(|it| grouped(it.objects))))
        .figure("samples", |it| or_missing(of(it).map(|it| grouped(it.samples))))
        .figure("live", |it| or_missing(of(it).and_then(|it| it.live_bytes)))
        .figure(C::either("gens", "generations"), |it| {
            or_missing(of(it).and_then(|it| it.surviving_generations))
        })
}

pub fn transactions<C: Cell>(memory: &Memory, limit: usize) -> Table<&TransactionRow, C> {
    Table::of(memory.transactions.iter().take(limit))
        .name("transaction", |it| {
            it.name.as_deref().map_or_else(|| OUTSIDE.to_owned().into(), C::transaction)
        })
        .figure("requests", |it| or_missing(it.requests.map(grouped)))
        .figure(C::either("each", "each allocates"), |it| or_missing(it.mean_allocated_bytes))
        .when(memory.sampling.is_some(), |table| allocations(table, |it| it.sampled.as_ref()))
}
