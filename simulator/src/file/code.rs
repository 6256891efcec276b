//! Reads and writes a transaction's `libraries`, `methods`, `queries` and `uncounted`.

use std::collections::BTreeMap;

use tracecast_text::document::{Field, Table};

use super::read::{fraction, weights};
use super::write_value::{Entries, inline_table, number, quoted};
use crate::{Code, ModelError, RepeatedQuery};

pub(super) const KEYS: [&str; 4] = ["libraries", "methods", "queries", "uncounted"];

pub(super) fn read(transaction: &Table<'_>) -> Result<Code, ModelError> {
    let queries = |field: &Field<'_>| -> Result<_, ModelError> {
        field.table()?.fields().map(|it| Ok((it.key().to_owned(), query(&it.table()?)?))).collect()
    };
    Ok(Code {
        libraries: transaction.optional("libraries", weights)?.unwrap_or_default(),
        methods: transaction.optional("methods", weights)?.unwrap_or_default(),
        queries: transaction.optional("queries", queries)?.unwrap_or_default(),
        uncounted: transaction.list("uncounted", Field::text)?.into_iter().collect(),
    })
}

fn query(table: &Table<'_>) -> Result<RepeatedQuery, ModelError> {
    table.allow_only(&["sql", "site", "executions", "cpu", "waits"])?;
    Ok(RepeatedQuery {
        sql: table.optional("sql", Field::text)?,
        site: table.optional("site", Field::text)?,
        executions: table.require("executions", "20")?.number()?,
        cpu: table.optional("cpu", fraction)?.unwrap_or(0.0),
        waits: table.optional("waits", fraction)?.unwrap_or(0.0),
    })
}

pub(super) fn write(code: &Code) -> Entries {
    let shares = |shares: &BTreeMap<String, f64>| {
        let mut shares = Vec::from_iter(shares);
        shares.sort_by(|a, b| b.1.total_cmp(a.1));
        Vec::from_iter(shares.into_iter().map(|(name, share)| (name.clone(), number(*share))))
    };
    let queries = code.queries.iter().map(|(name, it)| {
        let figures = [("executions", it.executions), ("cpu", it.cpu), ("waits", it.waits)];
        let texts = [("site", &it.site), ("sql", &it.sql)].into_iter();
        let texts = texts.filter_map(|(key, text)| Some((key, quoted(text.as_ref()?))));
        let entries = figures.into_iter().map(|(key, it)| (key, number(it))).chain(texts);
        (name.clone(), inline_table(&Vec::from_iter(entries)))
    });
    let tables = [
        ("libraries", shares(&code.libraries)),
        ("methods", shares(&code.methods)),
        ("queries", queries.collect()),
    ];
    let given = tables.into_iter().filter(|(_, table)| !table.is_empty());
    let uncounted = Vec::from_iter(code.uncounted.iter().map(|it| quoted(it))).join(", ");
    let uncounted = (!uncounted.is_empty()).then(|| ("uncounted", format!("[{uncounted}]")));
    given.map(|(key, table)| (key, inline_table(&table))).chain(uncounted).collect()
}
