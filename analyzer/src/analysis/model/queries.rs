//! What a transaction would save by running each of its N+1 queries once.
//!
//! All executions but one go, and as many of the other JDBC calls that repeat with them, such as
//! commits. The rows are still fetched, and whatever runs above the driver stays as it is.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use tracecast_control::hook::Role;
use tracecast_simulator::RepeatedQuery;

use super::steps::rounded;
use crate::Time;
use crate::analysis::statements::LEAST_REPEATS;
use crate::collect::calls::{Cost, sites};
use crate::collect::{Request, StackSums, State};
use crate::format::printable;
use crate::input::names::{MethodRef, Names, Standing, Symbol};
use crate::walk::Cause;

/// Of one transaction.
const MOST_QUERIES: usize = 8;
const MOST_SEEN: usize = 1000;
const LONGEST_SQL: usize = 500;

/// Sums over one transaction's requests.
#[derive(Default)]
pub struct Queries {
    /// Of all JDBC calls.
    all: Cost,
    loops: FxHashMap<Symbol, Loop>,
}

#[derive(Default)]
struct Loop {
    site: MethodRef,
    requests: f64,
    executions: f64,
    saved: Cost,
}

impl Queries {
    pub fn add(&mut self, names: &Names, request: &Request<'_>) {
        let weight = request.weight() as f64;
        let role = |at: usize| names.methods[request.calls[at].frame.method].role;
        let is_jdbc = |at: &usize| role(*at).is_some_and(|it| it.is_jdbc() && it != Role::Borrow);
        let places = 0..request.calls.len();
        if request.state != State::Whole || weight == 0.0 || !places.clone().any(|it| is_jdbc(&it))
        {
            return;
        }
        // The outermost JDBC calls by their place, with all that runs beneath them.
        let (mut outer, mut costs) = (Vec::new(), BTreeMap::<usize, Cost>::new());
        for at in places {
            let call = &request.calls[at];
            let above = outer.get(call.parent.index()).copied().flatten();
            outer.push(above.or(Some(at).filter(is_jdbc)));
            if let Some(first) = outer[at] {
                let calls = if first == at { call.cost.calls } else { 0 };
                *costs.entry(first).or_default() += Cost { calls, ..call.cost };
            }
        }
        costs.values().for_each(|cost| self.all += cost.times(weight));

        let sites = LazyCell::new(|| sites(names, request.calls));
        let place =
            |at: usize| (sites[request.calls[at].parent.index()], request.calls[at].frame.text);
        let mut loops = BTreeMap::<(MethodRef, Symbol), u64>::new();
        for (&at, cost) in costs.iter().filter(|(at, _)| role(**at) == Some(Role::Execute)) {
            *loops.entry(place(at)).or_default() += cost.calls;
        }
        loops.retain(|(_, sql), count| {
            *count >= LEAST_REPEATS && ![Symbol::NONE, Symbol::UNKNOWN].contains(sql)
        });
        let repeats: u64 = loops.values().sum();
        for (&(site, sql), &count) in &loops {
            if self.loops.len() >= MOST_SEEN && !self.loops.contains_key(&sql) {
                continue;
            }
            let known = if request.has_exact_sites() { site } else { MethodRef::UNKNOWN };
            let found = self.loops.entry(sql).or_insert(Loop { site: known, ..Loop::default() });
            found.requests += weight;
            found.executions += weight * count as f64;
            for (&at, cost) in costs.iter().filter(|(at, _)| role(**at) != Some(Role::Fetch)) {
                let share = match place(at) {
                    own if own == (site, sql) => 1.0 - 1.0 / count as f64,
                    (own, Symbol::NONE) if own == site && cost.calls >= count => {
                        (count - 1) as f64 / cost.calls.max(repeats) as f64
                    }
                    _ => continue,
                };
                found.saved += cost.times(weight * share);
            }
        }
    }

    /// `stacks` are the transaction's samples.
    pub fn repeated(
        &self,
        names: &Names,
        query_names: &BTreeMap<Symbol, String>,
        stacks: &StackSums,
    ) -> BTreeMap<String, RepeatedQuery> {
        let all = self.all.net();
        let query = |(sql, found): (Symbol, &Loop)| {
            let saved = found.saved.net();
            let share = |part: Time, whole| rounded(part.share_of(whole).unwrap_or(0.0).min(1.0));
            // Without probes in the application, its samples tell the place of what is most of it.
            let site = Some(found.site)
                .filter(|&it| {
                    it != MethodRef::UNKNOWN && names.methods[it].standing == Standing::Application
                })
                .or_else(|| busiest_site(names, stacks).filter(|_| saved.wall > all.wall / 2.0));
            let query = RepeatedQuery {
                sql: Some(printable(&names.symbols[sql]).chars().take(LONGEST_SQL).collect()),
                site: site.map(|it| printable(&names.methods[it].full_name).to_string()),
                executions: rounded(found.executions / found.requests),
                cpu: share(saved.cpu, all.cpu),
                waits: share(saved.wall.less(saved.cpu), all.wall.less(all.cpu)),
            };
            (query_names[&sql].clone(), query)
        };
        self.costliest().map(query).collect()
    }

    fn costliest(&self) -> impl Iterator<Item = (Symbol, &Loop)> {
        let mut loops = Vec::from_iter(self.loops.iter().map(|(sql, found)| (*sql, found)));
        loops.sort_by(|a, b| a.1.saved.wall.descending(b.1.saved.wall).then(a.0.cmp(&b.0)));
        loops.into_iter().take(MOST_QUERIES)
    }
}

/// The application's method under which most samples found a driver.
fn busiest_site(names: &Names, stacks: &StackSums) -> Option<MethodRef> {
    let mut times = BTreeMap::<MethodRef, Time>::new();
    for (sampled, weights) in stacks.iter() {
        let stack = &names.stacks[sampled.stack];
        if let Some(site) = stack.site.filter(|_| stack.wait(false) == Some(Cause::Database)) {
            *times.entry(site).or_default() += weights.wall();
        }
    }
    times.into_iter().min_by(|a, b| a.1.descending(b.1)).map(|(site, _)| site)
}

/// A name for each statement that a shell takes as it is, such as `select-holding`.
pub fn names(names: &Names, all: &[Queries]) -> BTreeMap<Symbol, String> {
    let statements = all.iter().flat_map(Queries::costliest).map(|(sql, _)| sql);
    let statements = BTreeSet::from_iter(statements.map(|sql| (&names.symbols[sql], sql)));
    let mut taken = BTreeSet::new();
    let name = |(text, sql): (&str, Symbol)| {
        let word = verb_and_table(text);
        let mut words = [word.clone()].into_iter().chain((2..).map(|n| format!("{word}-{n}")));
        (sql, words.find(|name| taken.insert(name.clone())).unwrap_or_default())
    };
    statements.into_iter().map(name).collect()
}

fn verb_and_table(sql: &str) -> String {
    let sql = sql.to_ascii_lowercase();
    let words = sql.split(|it: char| !it.is_ascii_alphanumeric() && !"_.".contains(it));
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    let is_verb =
        |word: &&&str| ["select", "insert", "update", "delete", "merge", "call"].contains(word);
    let verb = words.iter().find(is_verb).unwrap_or(&"query");
    let table =
        words.array_windows().find(|[it, _]| ["from", "into", "update", "call"].contains(it));
    match table {
        Some([_, table]) => format!("{verb}-{}", table.trim_end_matches('.')),
        None => (*verb).to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statement_is_named_by_its_verb_and_its_table() {
        for (sql, name) in [
            ("/* load */ SELECT p.id FROM \"PETS\" p WHERE p.owner = ? FOR UPDATE", "select-pets"),
            ("insert into shop.order_line(a, b) values (?, ?)", "insert-shop.order_line"),
            ("update stock set n = n - ?", "update-stock"),
            ("values next value for ids", "query"),
        ] {
            assert_eq!(verb_and_table(sql), name);
        }
    }
}
