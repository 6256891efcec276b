//! What a row reads from a call: when it applies, which request it is about, and that one's facts.

use super::chain::{Chain, Condition, Parser, Start, Template};
use super::{Role, Row};

/// Where a list has several entries, the first with a value counts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    /// The row acts as the call returns or throws, and not as it is entered.
    pub at_return: bool,
    /// All must hold.
    pub when: Vec<Condition>,
    /// If there are any, not all may hold.
    pub unless: Vec<Condition>,
    /// The objects by which the request is known. Each of them is noted, and each is looked up.
    pub key: Vec<Chain>,
    /// An object whose requests are answered in the order in which they came.
    pub connection: Vec<Chain>,
    /// A key of the request that a link is for, if that is not the thread's.
    pub owner: Vec<Chain>,
    /// A request that a server below has begun is the same request.
    pub is_on_top: bool,
    pub verb: Vec<Template>,
    pub path: Vec<Template>,
    pub scheme: Vec<Template>,
    pub trace_parent: Vec<Template>,
    pub route: Vec<Template>,
    pub name: Vec<Template>,
    pub status: Vec<Template>,
    pub error: Vec<Template>,
    /// The address of the server that a call goes to.
    pub peer: Vec<Chain>,
    pub pool: Vec<Chain>,
    /// The route or the host, if the pool has a limit for each.
    pub per: Vec<Chain>,
    pub size: Vec<Chain>,
    /// For a pool that tells only how much of it is free.
    pub free: Vec<Chain>,
    /// How many slots its steps have.
    pub slots: usize,
}

impl Reading {
    /// With the positions of the arguments that it reads. `None` for a row that has no chain and
    /// needs none.
    pub(super) fn of(row: &Row, role: Role) -> Result<Option<(Self, Vec<u8>)>, String> {
        let mut parser = Parser::default();
        let mut reading = Self::parse(row, &mut parser)?;
        if parser.starts.is_empty() && reading == Self::default() && !role.reads_chains() {
            return Ok(None);
        }
        let needs_return =
            parser.starts.iter().any(|it| matches!(it, Start::Result | Start::Thrown));
        let is_constructor = row.method.list().iter().any(|name| name == "<init>");
        reading.at_return = match row.at.as_deref() {
            _ if role == Role::Acquire => true,
            None => needs_return || is_constructor,
            Some("return") => true,
            Some("entry") if needs_return => {
                return Err("`result` and `thrown` need at = \"return\"".into());
            }
            Some("entry") => false,
            Some(other) => return Err(format!("`at` is \"entry\" or \"return\", not \"{other}\"")),
        };
        reading.slots = parser.slots;
        reading.check(role)?;
        if parser.starts.contains(&Start::Key)
            && reading.key.first().is_none_or(|first| first.start == Start::Key)
        {
            return Err(
                "a chain starts with `key`, so the row needs one, such as key = \"0\"".into()
            );
        }
        if !row.arguments.is_empty() {
            return Err("a row with chains names its arguments in them: remove `arguments`".into());
        }
        let position = |start: &Start| match *start {
            Start::Argument(position) => Some(position),
            _ => None,
        };
        let mut arguments: Vec<u8> = parser.starts.iter().filter_map(position).collect();
        arguments.sort_unstable();
        arguments.dedup();
        Ok(Some((reading, arguments)))
    }

    fn parse(row: &Row, parser: &mut Parser) -> Result<Self, String> {
        macro_rules! each {
            ($key:ident, $parse:ident) => {{
                let name = stringify!($key).replace('_', "-");
                let parsed = row.$key.list().iter().map(|text| parser.$parse(text));
                parsed.collect::<Result<_, _>>().map_err(|error| format!("in `{name}`, {error}"))?
            }};
        }
        Ok(Self {
            at_return: row.at.is_some(),
            when: each!(when, condition),
            unless: each!(unless, condition),
            key: each!(key, chain),
            connection: each!(connection, chain),
            owner: each!(owner, chain),
            is_on_top: row.on_top,
            verb: each!(verb, template),
            path: each!(path, template),
            scheme: each!(scheme, template),
            trace_parent: each!(trace_parent, template),
            route: each!(route, template),
            name: each!(name, template),
            status: each!(status, template),
            error: each!(error, template),
            peer: each!(peer, chain),
            pool: each!(pool, chain),
            per: each!(per, chain),
            size: each!(size, chain),
            free: each!(free, chain),
            slots: 0,
        })
    }

    /// Whether it finds its request by an object, and so on any thread.
    pub fn looks_up(&self) -> bool {
        !self.key.is_empty() || !self.connection.is_empty()
    }

    pub fn has_facts(&self) -> bool {
        let Self { verb, path, scheme, trace_parent, route, name, status, error, .. } = self;
        [verb, path, scheme, trace_parent, route, name, status, error]
            .iter()
            .any(|it| !it.is_empty())
    }

    fn check(&self, role: Role) -> Result<(), String> {
        let is_task = matches!(role, Role::HandOff | Role::RunTask | Role::CancelTask);
        let mistake = match role {
            _ if !is_task && !role.reads_chains() => {
                "reads no chains: use `begin`, `resume`, `describe`, `link` or `end`"
            }
            _ if (is_task || role == Role::Link) && self.key.is_empty() => {
                "needs a `key` here, such as key = \"0\""
            }
            _ if role.is_pool_or_client() && self.key.is_empty() => {
                "needs a `key`, the object that is taken or that stands for the call"
            }
            Role::Acquire if self.pool.is_empty() => "needs a `pool`, such as pool = \"this\"",
            Role::Acquire if self.size.is_empty() == self.free.is_empty() => {
                "needs the pool's `size`, or else how much of it is `free`"
            }
            _ if is_task && self.has_facts() => {
                "reads no facts: add a row with role = \"describe\""
            }
            Role::Resume | Role::Abort | Role::Complete if !self.looks_up() => {
                "needs a `key`, the object by which the request is known, such as key = \"0\""
            }
            Role::Job if self.looks_up() || !self.path.is_empty() => {
                "lasts as long as the call, and takes only a `name` and conditions"
            }
            Role::Answer if self.connection.is_empty() => {
                "needs a `connection`; without one, use role = \"end\""
            }
            Role::Describe if !self.has_facts() => "needs a fact, such as `route` or `status`",
            _ if !matches!(role, Role::Link | Role::Subscribe) && !self.owner.is_empty() => {
                "has no `owner`: use `key`"
            }
            _ if role != Role::Begin && self.is_on_top => "has no `on-top`, which is for `begin`",
            _ if !self.name.is_empty() && !self.path.is_empty() => {
                "takes a `path` for HTTP or else a `name`, and not both"
            }
            Role::Begin if self.verb.is_empty() != self.path.is_empty() => {
                "needs both `verb` and `path` for HTTP, or else a `name`"
            }
            _ => return Ok(()),
        };
        Err(format!("role = \"{role}\" {mistake}"))
    }
}
