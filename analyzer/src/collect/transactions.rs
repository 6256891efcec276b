//! Gives each request the name of its transaction.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tracecast_control::{Naming, TransactionRule};
use tracecast_trace::{NOT_FOUND, RequestName};

use crate::collect::calls::{Call, Frame};
use crate::input::TraceFile;
use crate::input::names::{Marker, MethodRef, Names, Symbol};

/// Names past this many share one row, so that a crawler's paths cannot exhaust memory.
pub const MAX_TRANSACTIONS: usize = 500;
pub(super) const OVERFLOW: &str = "(other transactions)";
pub(super) const MAX_REMEMBERED: usize = 1 << 16;

/// A kind of request. The indexes count up from 0 within one replay.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transaction {
    index: usize,
    pub name: Arc<str>,
}

/// Everything that a request's name depends on, within one trace.
#[derive(PartialEq, Eq, Hash)]
struct Evidence {
    recorded: Option<RequestName>,
    root: Frame,
    /// The first call that a rule of the user's names.
    by_rule: Option<MethodRef>,
    dispatched: Option<MethodRef>,
}

#[derive(Default)]
pub struct Namer {
    transactions: Vec<Transaction>,
    by_name: FxHashMap<Arc<str>, usize>,
    /// Whether each of these names gets a row. Others get one while there is room.
    ranked: FxHashMap<String, bool>,
    unranked: usize,
    /// `None` for requests that a rule ignores.
    remembered: FxHashMap<Evidence, Option<usize>>,
}

impl Namer {
    pub(super) fn new(ranked: FxHashMap<String, bool>) -> Self {
        Self { ranked, ..Self::default() }
    }

    /// Ids mean something else in the next trace.
    pub fn change_trace(&mut self) {
        self.remembered.clear();
    }

    pub fn transactions(&self) -> &[Transaction] {
        &self.transactions
    }

    /// `calls` are in the order in which each was first made. `None` if a rule ignores the request.
    pub fn name(
        &mut self,
        names: &Names,
        trace: &TraceFile,
        recorded: Option<&RequestName>,
        calls: &[Call],
    ) -> Option<&Transaction> {
        let root = calls.iter().find(|call| call.cost.calls > 0).map(|call| call.frame);
        let mut evidence = Evidence {
            recorded: recorded.cloned(),
            root: root.unwrap_or_default(),
            by_rule: None,
            dispatched: None,
        };
        for method in calls.iter().map(|call| call.frame.method) {
            match names.methods[method].marker {
                Some(Marker::Rule { .. }) => evidence.by_rule = evidence.by_rule.or(Some(method)),
                Some(Marker::Dispatched) => {
                    evidence.dispatched = evidence.dispatched.or(Some(method));
                }
                Some(Marker::Entry) | None => {}
            }
        }
        let index = self.remembered.get(&evidence).copied().unwrap_or_else(|| {
            let index = match evidence.naming(names, trace) {
                Naming::Name(name) => Some(self.intern(&name)),
                Naming::Ignore => None,
            };
            if self.remembered.len() < MAX_REMEMBERED {
                self.remembered.insert(evidence, index);
            }
            index
        });
        index.map(|index| &self.transactions[index])
    }

    fn intern(&mut self, name: &str) -> usize {
        let has_row = self.by_name.contains_key(name)
            || self.ranked.get(name).copied().unwrap_or_else(|| {
                self.unranked += usize::from(name != OVERFLOW);
                self.unranked <= MAX_TRANSACTIONS
            });
        let name = if has_row { name } else { OVERFLOW };
        *self.by_name.entry(name.into()).or_insert_with_key(|name| {
            let index = self.transactions.len();
            self.transactions.push(Transaction { index, name: name.clone() });
            index
        })
    }
}

/// The name of a request whose calls do not name it.
pub(super) fn name_without_calls(
    names: &Names,
    trace: &TraceFile,
    recorded: RequestName,
) -> Naming {
    let (root, by_rule, dispatched) = Default::default();
    Evidence { recorded: Some(recorded), root, by_rule, dispatched }.naming(names, trace)
}

impl Evidence {
    fn naming(&self, names: &Names, trace: &TraceFile) -> Naming {
        if let Some(naming) = self.by_rules(names, trace) {
            return naming;
        }
        let text = |id| names.text(trace, id);
        Naming::Name(match (&self.recorded, self.dispatched) {
            (Some(RequestName::Http { verb, route: Some(route), .. }), _) => {
                format!("{} {}", text(*verb), text(*route))
            }
            (_, Some(method)) => names.methods[method].name.clone(),
            (Some(RequestName::Http { verb, path, .. }), _) => match text(*path) {
                NOT_FOUND => NOT_FOUND.to_owned(),
                _ if !trace.has_text(*path) => OVERFLOW.to_owned(),
                path => format!("{} {path}", text(*verb)),
            },
            (Some(RequestName::Text(name)), _) => text(*name).to_owned(),
            (Some(RequestName::Method(id)), _) => {
                names.methods[trace.method(*id)].full_name.to_string()
            }
            (None, _) if self.root.text != Symbol::NONE => names.symbols[self.root.text].to_owned(),
            (None, _) => names.methods[self.root.method].full_name.to_string(),
        })
    }

    /// Of a method rule and an HTTP rule that both match, the earlier row wins.
    fn by_rules(&self, names: &Names, trace: &TraceFile) -> Option<Naming> {
        let (row, by_method) = match self.by_rule.map(|method| &names.methods[method].marker) {
            Some(Some(Marker::Rule { row, naming })) => (*row, Some(naming.clone())),
            _ => (usize::MAX, None),
        };
        let Some(RequestName::Http { verb, path, parameters, .. }) = &self.recorded else {
            return by_method;
        };
        let text = |id| names.text(trace, id);
        let parameter = |wanted: &str| {
            parameters.iter().find(|(name, _)| text(*name) == wanted).map(|(_, value)| text(*value))
        };
        // The agent writes a rule's own path for one that it must not keep. An earlier rule, which
        // did not apply to the request, may match that.
        let earlier = names.rules.transactions.iter().take(row);
        let is_own = |rule: &&TransactionRule| {
            rule.path
                .as_ref()
                .is_some_and(|it| it.as_str() == text(*path) && it.as_str().contains('*'))
        };
        let not_by_path = |rule: &&TransactionRule| rule.path.is_none() || is_own(rule);
        let has_own = earlier.clone().any(|rule| is_own(&rule));
        earlier
            .filter(|rule| !has_own || not_by_path(rule))
            .find_map(|rule| rule.name_request(text(*verb), text(*path), parameter))
            .or(by_method)
    }
}

/// A value for each transaction, made when its first request comes.
#[derive(Debug)]
pub struct PerTransaction<T>(Vec<Option<(Arc<str>, T)>>);

impl<T> Default for PerTransaction<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Default> PerTransaction<T> {
    pub fn of(&mut self, transaction: &Transaction) -> &mut T {
        if self.0.len() <= transaction.index {
            self.0.resize_with(transaction.index + 1, || None);
        }
        let slot = &mut self.0[transaction.index];
        &mut slot.get_or_insert_with(|| (transaction.name.clone(), T::default())).1
    }

    /// By name.
    pub fn into_sorted(self) -> Vec<(Arc<str>, T)> {
        let mut all: Vec<_> = self.0.into_iter().flatten().collect();
        all.sort_by(|a, b| a.0.cmp(&b.0));
        all
    }
}
