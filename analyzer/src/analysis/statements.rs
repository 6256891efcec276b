//! JDBC calls by kind, SQL by cost, and N+1 queries.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;
use tracecast_control::hook::Role;
use tracecast_trace::CodeOrigin;

use crate::Time;
use crate::collect::calls::{Call, Cost, NodeId, Tree, sites};
use crate::collect::{Request, Scale};
use crate::input::names::{MethodRef, Names, StackRef, Symbol};

/// A statement that one place runs this often in one request is run in a loop.
pub const LEAST_REPEATS: u64 = 5;
/// A request without calls has only its long statements. They are taken to be all of a loop if they
/// fill this share of its time.
const MOST_OF_A_REQUEST: f64 = 0.8;
/// Once it has run this many, it has the short ones too.
const COUNTED_LOOP: u64 = 32;
/// Fewer samples could all be of a single execution elsewhere in the request.
const LEAST_SAMPLES: u64 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct JdbcCalls {
    /// `getConnection`.
    pub connect: f64,
    pub prepare: f64,
    pub execute: f64,
    pub fetch: f64,
    /// Rollbacks too.
    pub commit: f64,
    pub other: f64,
}

impl JdbcCalls {
    pub(super) fn add(&mut self, other: &Self) {
        *self = self.with(other, |own, other| own + other);
    }

    pub(super) fn per(&self, requests: f64) -> Self {
        self.with(self, |own, _| own / requests)
    }

    fn with(&self, other: &Self, join: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            connect: join(self.connect, other.connect),
            prepare: join(self.prepare, other.prepare),
            execute: join(self.execute, other.execute),
            fetch: join(self.fetch, other.fetch),
            commit: join(self.commit, other.commit),
            other: join(self.other, other.other),
        }
    }

    fn of_role(&mut self, role: Role) -> &mut f64 {
        match role {
            Role::Borrow => &mut self.connect,
            Role::Prepare => &mut self.prepare,
            Role::Execute => &mut self.execute,
            Role::Fetch => &mut self.fetch,
            Role::Commit => &mut self.commit,
            _ => &mut self.other,
        }
    }
}

/// The times are totals of preparing and executing it. Fetching its rows is not in them.
#[derive(Clone, Debug, Serialize)]
pub struct Statement {
    pub sql: String,
    /// The figures are scaled up from a sample of requests.
    pub estimated: bool,
    pub executions: u64,
    pub prepares: u64,
    pub exceptions: u64,
    pub wall_ns: Time,
    pub cpu_ns: Time,
}

/// A statement that one call site runs many times within one request.
#[derive(Clone, Debug, Serialize)]
pub struct RepeatedQuery {
    pub transaction: Arc<str>,
    pub sql: String,
    /// The application's method that runs it.
    pub site: Option<Arc<str>>,
    /// The one at or above it that does not repeat, and so holds the loop. Samples do not tell it.
    pub loop_site: Option<Arc<str>>,
    /// The methods from `loop_site` down to `site`. From samples, it starts at the handler.
    pub path: Vec<Arc<str>>,
    /// The figures are scaled up from a sample of requests.
    pub estimated: bool,
    /// How many requests did so.
    pub requests: u64,
    pub mean_executions: f64,
    pub max_executions: u64,
    /// Of preparing and executing it there.
    pub wall_ns: Time,
}

#[derive(Default)]
struct Repeats {
    /// From the site up to the loop, in the request that ran it most.
    path: Vec<MethodRef>,
    /// Where probes tell no path, the samples that fell into its waits.
    stacks: BTreeMap<StackRef, u64>,
    requests: f64,
    executions: f64,
    most: u64,
    cost: Cost,
}

impl Repeats {
    /// The application's methods that most of the samples share, from the handler down.
    fn sampled_path(&self, names: &Names) -> Vec<MethodRef> {
        let mut paths = BTreeMap::<Vec<MethodRef>, u64>::new();
        for (&stack, count) in &self.stacks {
            let mut path = names.stacks.frames(stack);
            path.retain(|&it| names.methods[it].origin == CodeOrigin::Application);
            let handler = path.iter().position(|&it| Some(it) == names.stacks[stack].handler);
            *paths.entry(path.split_off(handler.unwrap_or(0))).or_default() += count;
        }
        let all: u64 = self.stacks.values().sum();
        let most = paths.into_iter().find(|&(_, count)| count >= LEAST_SAMPLES && count > all / 2);
        most.map(|(path, _)| path).unwrap_or_default()
    }
}

/// The stacks of the samples that fell into the request's waits for one statement.
fn stacks_in(request: &Request<'_>, sql: Symbol) -> Vec<StackRef> {
    let mut stacks = Vec::new();
    for segment in request.segments {
        let samples = segment.samples(request.trace);
        for wait in segment.intervals() {
            let call = wait.episode.map(|it| &request.calls[segment.call(it.node).index()]);
            if call.is_some_and(|it| it.frame.text == sql) {
                let later = &samples[samples.partition_point(|it| it.at < wait.start)..];
                stacks.extend(later.iter().take_while(|it| it.at < wait.end).map(|it| it.stack));
            }
        }
    }
    stacks
}

pub struct Statements<'a> {
    names: &'a Names,
    /// How often each was prepared, and its cost, whose calls are its executions.
    by_sql: FxHashMap<Symbol, (u64, Cost)>,
    repeats: FxHashMap<(Arc<str>, MethodRef, Symbol), Repeats>,
    /// For each call of the request at hand, the statement that it is part of, and whether it is
    /// part of a request for a connection.
    within: Vec<(Symbol, bool)>,
}

impl<'a> Statements<'a> {
    pub fn new(names: &'a Names) -> Self {
        let (by_sql, repeats, within) = Default::default();
        Self { names, by_sql, repeats, within }
    }

    /// For a request that stands for itself. Returns its JDBC calls.
    pub fn add(&mut self, request: &Request<'_>) -> JdbcCalls {
        let jdbc = self.add_calls(request.calls.iter().copied());
        if jdbc.execute >= LEAST_REPEATS as f64 {
            self.add_repeats(request, Scale::EXACT);
        }
        jdbc
    }

    /// For an estimate of many requests, so that a statement costs what it does in their tree.
    pub fn add_tree(&mut self, tree: &Tree<Cost>) -> JdbcCalls {
        let nodes = (0..tree.size()).map(NodeId::at);
        self.add_calls(nodes.map(|it| Call {
            parent: tree.parent(it),
            frame: tree.frame(it),
            cost: tree[it],
        }))
    }

    fn add_calls(&mut self, calls: impl Iterator<Item = Call>) -> JdbcCalls {
        let mut jdbc = JdbcCalls::default();
        self.within.clear();
        for call in calls {
            let role = self.names.methods[call.frame.method].role.filter(|role| role.is_jdbc());
            let calls = call.cost.calls;
            let (outer_sql, is_connecting) =
                self.within.get(call.parent.index()).copied().unwrap_or_default();
            let sql = match (role, call.frame.text) {
                (Some(Role::Execute), Symbol::NONE) if calls > 0 => Symbol::UNKNOWN,
                (Some(_), sql) => sql,
                (None, _) => outer_sql,
            };
            self.within.push((sql, is_connecting || role == Some(Role::Borrow)));
            if let Some(role) = role.filter(|_| !is_connecting) {
                *jdbc.of_role(role) += calls as f64;
            }
            if sql != Symbol::NONE {
                let (prepares, cost) = self.by_sql.entry(sql).or_default();
                let counted = |wanted| if role == Some(wanted) { calls } else { 0 };
                *prepares = prepares.saturating_add(counted(Role::Prepare));
                let exceptions = if role.is_some() { call.cost.exceptions } else { 0 };
                *cost += Cost { calls: counted(Role::Execute), exceptions, ..call.cost };
            }
        }
        jdbc
    }

    pub fn add_repeats(&mut self, request: &Request<'_>, scale: Scale) {
        let sites = LazyCell::new(|| sites(self.names, request.calls));
        let mut by_site: FxHashMap<(MethodRef, Symbol), (NodeId, Cost)> = FxHashMap::default();
        // A statement may be prepared in one place and run in others, which share that cost.
        let mut preparing: FxHashMap<Symbol, (u64, Cost)> = FxHashMap::default();
        // For each call, the one at or above it that prepares or executes a known statement.
        let mut within = vec![None; request.calls.len()];
        for segment in request.segments {
            for (index, call) in segment.calls().zip(request.calls_of(segment)) {
                let role = self.names.methods[call.frame.method].role.filter(|it| it.is_jdbc());
                let is_known = ![Symbol::NONE, Symbol::UNKNOWN].contains(&call.frame.text);
                within[index] = match role {
                    Some(role) => is_known.then_some((index, role)),
                    None => within[call.parent.index()],
                };
                let Some((outer, role)) = within[index] else { continue };
                let Call { frame, parent, .. } = request.calls[outer];
                let calls = if outer == index { call.cost.calls } else { 0 };
                let cost = Cost { calls, ..scale.of(segment).apply(call.cost) };
                let (executions, shared) = preparing.entry(frame.text).or_default();
                if role == Role::Execute {
                    let key = (sites[parent.index()], frame.text);
                    by_site.entry(key).or_insert((NodeId::at(outer), Cost::default())).1 += cost;
                    *executions = executions.saturating_add(calls);
                } else {
                    *shared += Cost { calls: 0, ..cost };
                }
            }
        }
        for ((_, sql), (_, cost)) in &mut by_site {
            let (executions, shared) = preparing[sql];
            *cost += shared.times(cost.calls as f64 / executions.max(1) as f64);
        }
        let found: Time = by_site.values().map(|(_, cost)| cost.wall).sum();
        let is_counted = by_site.values().any(|(_, cost)| cost.calls >= COUNTED_LOOP);
        if !request.has_calls() && !is_counted && found < request.cost().wall * MOST_OF_A_REQUEST {
            return;
        }
        by_site.retain(|_, (_, cost)| cost.calls >= LEAST_REPEATS);
        let is_alone = request.segments.iter().any(|segment| scale.waits_alone(segment));
        for ((method, sql), (mut node, cost)) in by_site {
            // Outside the sample, a request counts only where it stands for itself.
            let count = match scale.count {
                0.0 if cost.wall > Time::ZERO => 1.0,
                0.0 => continue,
                _ if is_alone => 1.0,
                count => count,
            };
            let call = |node: NodeId| &request.calls[node.index()];
            let mut path = vec![method];
            while call(node).cost.calls >= LEAST_REPEATS && call(node).parent != NodeId::ROOT {
                node = call(node).parent;
                path.push(sites[node.index()]);
            }
            path.dedup();
            let key = (request.transaction.name.clone(), method, sql);
            let repeats = self.repeats.entry(key).or_default();
            if cost.calls > repeats.most {
                repeats.most = cost.calls;
                repeats.path = if request.has_exact_sites() { path } else { Vec::new() };
            }
            if !request.has_exact_sites() {
                for stack in stacks_in(request, sql) {
                    *repeats.stacks.entry(stack).or_default() += 1;
                }
            }
            repeats.requests += count;
            repeats.executions += cost.calls as f64 * count;
            repeats.cost += Cost { is_estimate: scale.is_estimate, ..cost };
        }
    }

    /// Both by falling wall time.
    pub fn finish(self) -> (Vec<Statement>, Vec<RepeatedQuery>) {
        let Names { symbols, methods, .. } = self.names;
        let mut statements =
            Vec::from_iter(self.by_sql.into_iter().map(|(sql, (prepares, cost))| Statement {
                sql: symbols[sql].to_owned(),
                estimated: cost.is_estimate,
                executions: cost.calls,
                prepares,
                exceptions: cost.exceptions,
                wall_ns: cost.net().wall,
                cpu_ns: cost.net().cpu,
            }));
        statements.sort_by(|a, b| a.wall_ns.descending(b.wall_ns).then(a.sql.cmp(&b.sql)));
        let repeats = self.repeats.into_iter();
        let mut repeated = Vec::from_iter(repeats.map(|((transaction, _, sql), repeats)| {
            let name = |method: &MethodRef| methods[*method].full_name.clone();
            let path = match repeats.path.is_empty() {
                true => Vec::from_iter(repeats.sampled_path(self.names).iter().map(name)),
                false => Vec::from_iter(repeats.path.iter().rev().map(name)),
            };
            RepeatedQuery {
                transaction,
                sql: symbols[sql].to_owned(),
                site: path.last().cloned(),
                loop_site: repeats.path.last().map(name),
                path,
                estimated: repeats.cost.is_estimate,
                requests: (repeats.requests.round() as u64).max(1),
                mean_executions: repeats.executions / repeats.requests,
                max_executions: repeats.most,
                wall_ns: repeats.cost.net().wall,
            }
        }));
        repeated.sort_by(|a, b| a.wall_ns.descending(b.wall_ns).then(a.sql.cmp(&b.sql)));
        (statements, repeated)
    }
}
