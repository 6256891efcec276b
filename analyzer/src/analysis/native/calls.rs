//! The native methods and the upcalls, each with its callers.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Serialize;
use tracecast_trace::Place;

use super::{Sum, usages};
use crate::input::names::{MethodRef, Names};
use crate::{Time, Traces};

/// How far the true cost of a transition may lie from the measured one, as a share of it.
const UNCERTAINTY: f64 = 0.5;

#[derive(Clone, Debug, Serialize)]
pub struct NativeMethod {
    pub method: Arc<str>,
    pub descriptor: Arc<str>,
    /// The file that holds its code.
    pub library: Option<String>,
    pub calls: u64,
    /// Its times leave out the Java code that it calls.
    pub cpu_ns: Time,
    pub wall_ns: Time,
    /// How far either may be off, because the transitions' cost is an estimate.
    pub uncertainty_ns: Time,
    /// Only some calls' callers were looked up, so the division among `callers` is an estimate.
    pub callers_sampled: bool,
    pub callers: Vec<Caller>,
}

/// A Java method that native code calls. A virtual call counts for the method that it names.
#[derive(Clone, Debug, Serialize)]
pub struct Upcall {
    pub method: Arc<str>,
    pub descriptor: Arc<str>,
    pub calls: u64,
    /// Its times are those of all the bytecode in it, and leave out the native methods that it calls.
    pub cpu_ns: Time,
    pub wall_ns: Time,
    pub uncertainty_ns: Time,
    pub callers: Vec<Caller>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Caller {
    /// `None` for code outside any known method, such as a thread that native code has attached.
    pub caller: Option<Arc<str>>,
    pub caller_descriptor: Option<Arc<str>>,
    pub calls: u64,
    pub cpu_ns: Time,
}

type ByCaller = FxHashMap<Option<MethodRef>, Sum>;

pub(super) fn calls(traces: &Traces) -> (Vec<NativeMethod>, Vec<Upcall>) {
    let names = &traces.names;
    let [mut natives, mut upcalls]: [FxHashMap<MethodRef, ByCaller>; 2] = Default::default();
    let mut libraries = FxHashMap::default();
    for file in &traces.files {
        let java = |id| names.methods[file.method(id)].java;
        libraries.extend(file.native.libraries.iter().map(|it| (java(it.method), &it.library)));
        for account in usages(file).flat_map(|usage| &usage.accounts) {
            let (table, method, caller) = match account.place {
                Place::Native { method, caller } => (&mut natives, method, caller),
                Place::Upcall { method, caller } => (&mut upcalls, method, caller),
                Place::Java | Place::Host => continue,
            };
            let sum = table.entry(java(method)).or_default().entry(caller.map(java)).or_default();
            sum.add(Sum::of(traces, file, account));
        }
    }
    let natives = rows(names, natives).map(|(method, sum, callers)| NativeMethod {
        method: names.methods[method].full_name.clone(),
        descriptor: names.methods[method].descriptor.clone(),
        library: libraries.get(&method).map(|&library| library.clone()),
        calls: sum.calls,
        cpu_ns: sum.net_cpu(),
        wall_ns: sum.net_wall(),
        uncertainty_ns: sum.transitions * UNCERTAINTY,
        callers_sampled: sum.sampled_calls < sum.calls,
        callers,
    });
    let upcalls = rows(names, upcalls).map(|(method, sum, callers)| Upcall {
        method: names.methods[method].full_name.clone(),
        descriptor: names.methods[method].descriptor.clone(),
        calls: sum.calls,
        cpu_ns: sum.net_cpu(),
        wall_ns: sum.net_wall(),
        uncertainty_ns: sum.transitions * UNCERTAINTY,
        callers,
    });
    (natives.collect(), upcalls.collect())
}

/// Each method's total and its callers, the costliest first.
fn rows(
    names: &Names,
    table: FxHashMap<MethodRef, ByCaller>,
) -> impl Iterator<Item = (MethodRef, Sum, Vec<Caller>)> {
    let name = |method| (&names.methods[method].full_name, &names.methods[method].descriptor);
    let order = |a: (Option<MethodRef>, &Sum), b: (Option<MethodRef>, &Sum)| {
        let by_cost = a.1.net_cpu().descending(b.1.net_cpu()).then(b.1.calls.cmp(&a.1.calls));
        by_cost.then_with(|| a.0.map(name).cmp(&b.0.map(name)))
    };
    let row = |(method, by_caller): (MethodRef, ByCaller)| {
        let (mut total, mut callers) = (Sum::default(), Vec::from_iter(by_caller));
        callers.sort_by(|a, b| order((a.0, &a.1), (b.0, &b.1)));
        let callers = callers.into_iter().map(|(caller, sum)| {
            total.add(sum);
            let (caller, descriptor) = caller.map(name).unzip();
            Caller {
                caller: caller.cloned(),
                caller_descriptor: descriptor.cloned(),
                calls: sum.calls,
                cpu_ns: sum.net_cpu(),
            }
        });
        let callers = callers.collect();
        (method, total, callers)
    };
    let mut rows: Vec<_> = table.into_iter().map(row).collect();
    rows.sort_by(|a, b| order((Some(a.0), &a.1), (Some(b.0), &b.1)));
    rows.into_iter()
}
