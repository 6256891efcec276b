//! Checks the steps of transactions, and the calls between transactions.

use super::check::{
    Checked, Fault, SHORTEST_PERIOD, WEIGHTS, check_allocation, check_time, find_node, find_pool,
    find_transaction, lasting, within,
};
use super::{Action, Model, PoolKind, Step, Transaction};

const DEEPEST_NESTING: usize = 24;
const MOST_BRANCHES: usize = 1000;
const LONGEST_CALL_CHAIN: usize = 24;

pub(super) fn check(model: &Model, transaction: &Transaction) -> Checked {
    within("share", transaction.share, WEIGHTS)?;
    transaction.period.map_or(Ok(()), |period| lasting("period", period, SHORTEST_PERIOD))?;
    transaction.code.check()?;
    let samples = &transaction.samples;
    if !samples.is_empty() && samples.iter().all(|sample| sample.weight == 0.0) {
        return Err(Fault::new("every sample's weight is 0; raise one").under("sample"));
    }
    if !model.replay && transaction.steps.is_empty() && !samples.is_empty() {
        return Err(Fault::new("there are only samples here; add `steps`, or set replay = true"));
    }
    for (index, sample) in samples.iter().enumerate() {
        within("weight", sample.weight, WEIGHTS)
            .map_err(|fault| fault.under(index).under("sample"))?;
    }
    each_list(transaction, |steps| check_list(model, steps, &mut Vec::new(), 0))
}

/// Applies `check` to the table of means and to every sample.
fn each_list<'a>(it: &'a Transaction, mut check: impl FnMut(&'a [Step]) -> Checked) -> Checked {
    check(&it.steps)?;
    it.samples.iter().enumerate().try_for_each(|(index, sample)| {
        check(&sample.steps).map_err(|fault| fault.under(index).under("sample"))
    })
}

/// `held` names the permits that the request has at this point, the innermost last.
fn check_list<'a>(
    model: &Model,
    steps: &'a [Step],
    held: &mut Vec<&'a str>,
    depth: usize,
) -> Checked {
    if depth > DEEPEST_NESTING {
        return Err(Fault::new(format!("steps nest over {DEEPEST_NESTING} deep; flatten them")));
    }
    let outer = held.len();
    for (index, step) in steps.iter().enumerate() {
        check_step(model, step, held, outer, depth).map_err(|f| f.under(index).under("steps"))?;
    }
    let Some(&pool) = held.get(outer) else { return Ok(()) };
    let takes_it = |step: &Step| matches!(&step.action, Action::Acquire(name) if name == pool);
    let why = format!("`{pool}` is never released; add {{ release = \"{pool}\" }} to this list");
    Err(Fault::new(why).under(steps.iter().rposition(takes_it).unwrap_or(0)).under("steps"))
}

/// The first `outer` permits of `held` were taken outside the step's list.
fn check_step<'a>(
    model: &Model,
    step: &'a Step,
    held: &mut Vec<&'a str>,
    outer: usize,
    depth: usize,
) -> Checked {
    within("count", step.count, 0.0..=1e6)?;
    if step.category.is_empty() || step.category.trim() != step.category {
        let why = format!("the category `{}` is empty or has blanks around it", step.category);
        return Err(Fault::new(why + "; rename it").under("category"));
    }
    match &step.action {
        Action::Visit { node, cpu, allocate } => {
            let node = find_node(model, node)?;
            if cpu.is_none() && node.cpu.is_none() && node.disk.is_none() && node.delay.is_none() {
                let why = format!("this visit to `{}` takes no time; add cpu = \"1ms\"", node.name);
                return Err(Fault::new(why));
            }
            cpu.iter().try_for_each(|time| check_time("cpu", time))?;
            check_allocation("allocate", *allocate, node)
        }
        Action::Delay(time) => check_time("delay", time),
        Action::Call(name) => find_transaction(model, "call", name).map(drop),
        Action::Group(steps) => check_list(model, steps, held, depth + 1),
        Action::Parallel(branches) if !(1..=MOST_BRANCHES).contains(&branches.len()) => {
            let why = format!("`parallel` has {} steps; give 1 to {MOST_BRANCHES}", branches.len());
            Err(Fault::new(why).under("parallel"))
        }
        Action::Parallel(branches) => {
            branches.iter().enumerate().try_for_each(|(index, branch)| {
                check_list(model, std::slice::from_ref(branch), held, depth + 1).map_err(
                    |mut fault| {
                        // The branch stands in the file where that list's only step would.
                        fault.path.drain(..fault.path.len().min(2));
                        fault.under(index).under("parallel")
                    },
                )
            })
        }
        Action::Hold { pool, steps } => {
            take(model, "hold", pool, held)?;
            check_list(model, steps, held, depth + 1)?;
            held.pop();
            Ok(())
        }
        Action::Acquire(_) | Action::Release(_) if step.count != 1.0 => {
            Err(Fault::new("`acquire` and `release` take no count; use `hold`").under("count"))
        }
        Action::Acquire(pool) => take(model, "acquire", pool, held),
        Action::Release(pool) => {
            find_pool(model, "release", pool)?;
            let at = held.iter().rposition(|name| name == pool).filter(|&at| at >= outer);
            let why = || format!("`{pool}` is not acquired earlier in this list; acquire it first");
            held.remove(at.ok_or_else(|| Fault::new(why()).under("release"))?);
            Ok(())
        }
    }
}

fn take<'a>(model: &Model, key: &str, name: &'a str, held: &mut Vec<&'a str>) -> Checked {
    let pool = find_pool(model, key, name)?;
    held.push(name);
    let needed = held.iter().filter(|&&other| other == name).count();
    if pool.kind == PoolKind::Pool && needed > pool.size as usize {
        let why = format!(
            "deadlock: one request needs {needed} permits of `{name}`, which has {}; raise its size",
            pool.size
        );
        return Err(Fault::new(why).under(key));
    }
    Ok(())
}

/// Refuses cycles of calls, and chains so long that they must be mistakes.
pub(super) fn check_calls(model: &Model) -> Checked {
    let mut calls =
        Calls { model, heights: vec![None; model.transactions.len()], chain: vec![], fault: None };
    for index in 0..model.transactions.len() {
        calls.height(index);
    }
    calls.fault.map_or(Ok(()), Err)
}

/// A depth-first walk over the calls.
struct Calls<'a> {
    model: &'a Model,
    /// The length of the longest chain that starts at each transaction already walked.
    heights: Vec<Option<usize>>,
    /// The transactions being walked, the outermost first.
    chain: Vec<usize>,
    fault: Option<Fault>,
}

impl Calls<'_> {
    fn height(&mut self, index: usize) -> usize {
        if let Some(height) = self.heights[index] {
            return height;
        }
        let transaction = &self.model.transactions[index];
        let mut height = 1;
        self.chain.push(index);
        if let Err(fault) = each_list(transaction, |steps| self.walk(steps, &mut height)) {
            self.fault.get_or_insert(fault.under(&transaction.name).under("transaction"));
        }
        self.chain.pop();
        *self.heights[index].insert(height)
    }

    fn walk(&mut self, steps: &[Step], height: &mut usize) -> Checked {
        for (index, step) in steps.iter().enumerate() {
            let walked = match &step.action {
                Action::Call(name) => self.call(name, height),
                _ => self.walk(step.inner(), height),
            };
            walked.map_err(|fault| fault.under(index).under("steps"))?;
        }
        Ok(())
    }

    fn call(&mut self, name: &str, height: &mut usize) -> Checked {
        let callee = find_transaction(self.model, "call", name)?;
        if let Some(start) = self.chain.iter().position(|&index| index == callee) {
            let names = self.chain[start..].iter().map(|&at| &*self.model.transactions[at].name);
            let cycle = names.chain([name]).collect::<Vec<_>>().join(" -> ");
            let why = format!("these transactions call each other in a cycle: {cycle}");
            return Err(Fault::new(why + "; remove a call").under("call"));
        }
        if self.chain.len() < LONGEST_CALL_CHAIN {
            *height = (*height).max(1 + self.height(callee));
            if *height <= LONGEST_CALL_CHAIN {
                return Ok(());
            }
        }
        let why = format!("calls nest over {LONGEST_CALL_CHAIN} deep; write some of them inline");
        Err(Fault::new(why).under("call"))
    }
}
