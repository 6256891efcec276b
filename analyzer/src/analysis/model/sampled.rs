//! What stack samples add to a model: waits that no hook saw, and methods that have no probes.
//!
//! Most requests have no sample, so a transaction's samples give shares, and those are applied to
//! each of its requests alike.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, ensure};
use rustc_hash::FxHashMap;
use tracecast_control::Pattern;
use tracecast_trace::{Level, Resource};

use super::observed::Observed;
use super::recorded_request::{Hold, RecordedRequest, RecordedStep, Work, mean};
use super::sampled_holds;
use crate::analysis::profile::Row;
use crate::collect::StackSums;
use crate::input::names::Names;
use crate::walk::Cause;
use crate::{Time, Traces};

const SERVERS: [(Cause, &str); 3] =
    [(Cause::Database, "db-io"), (Cause::Replication, "repl-io"), (Cause::Remote, "remote-io")];

const JEDIS: &str = "redis.clients.";

/// The methods that what-ifs name.
pub struct Methods<'a> {
    names: &'a Names,
    pub patterns: Vec<(Pattern, &'a str)>,
}

impl<'a> Methods<'a> {
    pub fn new(names: &'a Names, texts: &'a [String]) -> Result<Self> {
        let parse = |text: &'a String| {
            Ok((text.parse::<Pattern>().map_err(|why| anyhow!("`{text}`: {why}"))?, text.as_str()))
        };
        Ok(Self { names, patterns: texts.iter().map(parse).collect::<Result<_>>()? })
    }

    /// The samples' CPU time by the innermost of these methods on their stacks.
    pub fn cpu(&self, stacks: &StackSums) -> BTreeMap<Option<&'a str>, Time> {
        let (mut sums, mut known) = (BTreeMap::new(), FxHashMap::default());
        for (sampled, weights) in stacks.iter().filter(|(_, it)| it.cpu > Time::ZERO) {
            let named = self.names.stacks.frames(sampled.stack).into_iter().rev().find_map(|it| {
                let method = &self.names.methods[it];
                let matches = |it: &&(Pattern, _)| it.0.matches(&method.class, &method.name);
                *known
                    .entry(it)
                    .or_insert_with(|| self.patterns.iter().find(matches).map(|it| it.1))
            });
            *sums.entry(named).or_default() += weights.cpu;
        }
        sums
    }

    /// Gives each method that no probe timed its share of the CPU time outside those that one did.
    pub fn add(
        &self,
        stacks: &[StackSums],
        recorded: &mut [Vec<RecordedRequest<'a>>],
    ) -> Result<()> {
        let has = |recorded: &[RecordedRequest<'_>], method| {
            recorded.iter().flat_map(|request| &request.steps).any(|step| step.method == method)
        };
        for (stacks, recorded) in
            stacks.iter().zip(&mut *recorded).filter(|_| !self.patterns.is_empty())
        {
            let mut parts = self.cpu(stacks);
            parts.retain(|&method, _| method.is_none() || !has(recorded, method));
            let whole: Time = parts.values().copied().sum();
            for request in recorded.iter_mut().filter(|_| whole > Time::ZERO) {
                for step in std::mem::take(&mut request.steps) {
                    if step.work != Work::Cpu || step.method.is_some() {
                        request.steps.push(step);
                        continue;
                    }
                    for (&method, cpu) in &parts {
                        let part = request.steps.push_mut(step.clone());
                        (part.method, part.time) = (method, step.time * (cpu.0 / whole.0));
                    }
                }
            }
        }
        self.check(|method| recorded.iter().any(|recorded| has(recorded, Some(method))))
    }

    pub fn check(&self, has_cpu_time: impl Fn(&'a str) -> bool) -> Result<()> {
        for (_, method) in &self.patterns {
            ensure!(
                has_cpu_time(method),
                "no sampled request spent CPU time in `{method}`, outside the other methods named; \
                 `tracecast methods` lists the traced ones"
            );
        }
        Ok(())
    }
}

/// Gives each request one round trip to each server that only samples saw it wait for. Returns
/// what that assumes.
pub fn add_waits(
    traces: &Traces,
    seen: &mut Observed,
    recorded: &mut [Vec<RecordedRequest<'_>>],
) -> Vec<String> {
    let has_database = seen.split().database_ns > Time::ZERO;
    let in_jedis = Vec::from_iter(seen.stacks.iter().map(|it| share_in_jedis(&traces.names, it)));
    let redis = sole_pool(traces, true).filter(|_| in_jedis.iter().any(|&share| share > 0.0));
    let redis = redis.map(|(class, size)| seen.permits.assume_pool(class, size, "Redis"));
    let pool =
        sole_pool(traces, false).filter(|_| has_database || seen.split().pool_ns > Time::ZERO);
    let pool =
        pool.map(|(class, size)| (seen.permits.assume_pool(class, size, "the database"), size));
    let permit = pool.map(|(permit, _)| permit);
    let unknown = |step: &RecordedStep<'_>| step.work == Work::Wait(Cause::Unknown);
    let mut is_assumed = false;
    let transactions = seen.summaries.iter().zip(&mut seen.profiles).zip(&mut seen.code);
    for ((((summary, profile), code), recorded), &in_jedis) in
        transactions.zip(&mut *recorded).zip(&in_jedis)
    {
        let Some(split) = summary.split.filter(|_| summary.samples > 0) else { continue };
        let usual = mean(recorded, |step| if unknown(step) { step.time } else { Time::ZERO });
        for (cause, category) in SERVERS {
            let (time, work) = (split.wait(cause), Work::Wait(cause));
            let mut steps = recorded.iter().flat_map(|request| &request.steps);
            if time == Time::ZERO || steps.any(|step| step.work == work) {
                continue;
            }
            for request in recorded.iter_mut() {
                // A request that waited longer than its kind does is taken to have done so here too.
                let own: Time =
                    request.steps.iter().filter(|it| unknown(it)).map(|it| it.time).sum();
                let mut step =
                    RecordedStep::new(category, work, time * own.share_of(usual).unwrap_or(1.0));
                let longest = request.steps.iter().filter(|it| unknown(it));
                let longest = longest.min_by(|a, b| a.time.descending(b.time));
                step.held = longest.map(|it| it.held.clone()).unwrap_or_default();
                let permit = permit.filter(|_| cause == Cause::Database);
                step.held.extend(permit.map(|permit| Hold { permit, number: 0 }));
                request.off_cpu.insert((category, cause), step.time);
                if let Some(permit) = redis.filter(|_| cause == Cause::Remote && in_jedis > 0.0) {
                    let mut own = step.clone();
                    own.time = step.time * in_jedis;
                    own.held.push(Hold { permit, number: 0 });
                    step.time = step.time - own.time;
                    request.steps.insert(0, own);
                }
                if step.time > Time::ZERO || in_jedis < 1.0 {
                    request.steps.insert(0, step);
                }
            }
            let rows = &mut profile.categories;
            let row = match rows.iter().position(|row| row.category == category) {
                Some(at) => &mut rows[at],
                None => rows.push_mut(Row { category: category.to_owned(), ..Row::default() }),
            };
            row.waits.insert(cause, time);
            row.count = row.count.max(1.0);
            if traces.level() == Level::Stacks {
                code.uncounted.insert(category.to_owned());
            } else {
                is_assumed = true;
            }
        }
    }
    if traces.level() == Level::Stacks {
        // Beside Jedis's pool, a wait for a pool need not be for JDBC's. Both are in the model.
        let explained =
            sampled_holds::add(traces, seen, pool.filter(|_| redis.is_none()), recorded);
        let in_pools = if redis.is_some() { Time::ZERO } else { seen.split().pool_ns };
        seen.permits.other_waits = (seen.split().lock_ns + in_pools).less(explained);
    }
    let trips = "a transaction's calls to a server were seen only in stack samples, so the model assumes \
        one round trip; to count them, record with --budget off";
    let hold = "a connection is assumed to be held only while its request waits for its server, \
        or in a method that was seen to wait for one, so the pool may limit sooner than the model \
        says; record with --level hooks to measure the hold";
    let doubts = [is_assumed.then_some(trips), permit.or(redis).map(|_| hold)];
    doubts.into_iter().flatten().map(str::to_owned).collect()
}

/// Of a transaction's sampled waits for other remote servers.
fn share_in_jedis(names: &Names, stacks: &StackSums) -> f64 {
    let (mut own, mut all) = (Time::ZERO, Time::ZERO);
    for (sampled, weights) in stacks.iter() {
        let stack = &names.stacks[sampled.stack];
        if stack.wait(false) == Some(Cause::Remote) {
            all += weights.waited;
            if names.methods[stack.client()].class.starts_with(JEDIS) {
                own += weights.waited;
            }
        }
    }
    own.share_of(all).unwrap_or(0.0)
}

/// The class and size of Jedis's pool, or else of JDBC's. With several, nothing tells which a wait
/// is in.
fn sole_pool(traces: &Traces, is_jedis: bool) -> Option<(String, u32)> {
    let file =
        traces.files.first().filter(|_| traces.files.iter().all(|it| it.level == Level::Stacks))?;
    let is_wanted = |(pool, _): &(&Resource, _)| {
        traces.names.text(file, pool.class).starts_with(JEDIS) == is_jedis
    };
    match Vec::from_iter(file.pool_sizes.iter().filter(is_wanted))[..] {
        [(pool, &Some(size))] => Some((traces.names.class(file, pool.class), size)),
        _ => None,
    }
}
