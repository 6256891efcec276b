//! Follows a row's chains through the objects of a call.

use std::cell::OnceCell;

use tracecast_control::hook::Reading;
use tracecast_control::hook::chain::{Chain, Condition, Part, Start, Template, Test};

use super::{Call, Ending};
use crate::clock;
use crate::instrument::{Lookups, classes};
use crate::jvm::{Getter, Identity, Object, Value};
use crate::record::{Name, Request};

/// One row, at one call.
pub struct Chains<'a> {
    pub call: &'a Call<'a>,
    pub reading: &'static Reading,
    lookups: &'static Lookups,
    /// `None` at the call's entry.
    pub ending: Option<Ending<'a>>,
    key: OnceCell<Option<Found<'a>>>,
}

pub enum Found<'a> {
    Captured(&'a Object),
    Read(Value<'a>),
    Route(String),
}

impl Found<'_> {
    pub fn object(&self) -> Option<&Object> {
        match self {
            Self::Captured(object) => Some(object),
            Self::Read(Value::Object(object)) => Some(object),
            _ => None,
        }
    }
}

impl<'a> Chains<'a> {
    pub fn new(
        call: &'a Call<'a>,
        reading: &'static Reading,
        lookups: &'static Lookups,
        ending: Option<Ending<'a>>,
    ) -> Self {
        Self { call, reading, lookups, ending, key: OnceCell::new() }
    }

    fn key(&self) -> Option<&Object> {
        let read = || {
            let chain = self.reading.key.first()?;
            self.walk(self.captured(chain.start)?, chain)
        };
        self.key.get_or_init(read).as_ref()?.object()
    }

    /// `request` is the one whose route a chain may ask for.
    pub fn follow(&self, chain: &Chain, request: Option<&Request>) -> Option<Found<'_>> {
        match chain.start {
            Start::Route => match &request?.state.lock().name {
                Name::Http(http) => http.route.clone().map(Found::Route),
                Name::Known(_) => None,
            },
            Start::Key => self.walk(self.key()?, chain),
            _ if self.reading.key.first().is_some_and(|key| std::ptr::eq(key, chain)) => {
                self.key().map(Found::Captured)
            }
            start => self.walk(self.captured(start)?, chain),
        }
    }

    fn captured(&self, start: Start) -> Option<&'a Object> {
        match (start, self.ending) {
            (Start::This, _) => self.call.this,
            (Start::Argument(position), _) => self.call.argument(position),
            (Start::Result, Some(Ending::Returned(result))) => result,
            (Start::Thrown, Some(Ending::Threw(error))) => error,
            _ => None,
        }
    }

    fn walk<'b>(&self, start: &'b Object, chain: &Chain) -> Option<Found<'b>>
    where
        'a: 'b,
    {
        chain.steps.iter().try_fold(Found::Captured(start), |found, step| {
            self.lookups.accessor(step)?.read(self.call.env, found.object()?).map(Found::Read)
        })
    }

    pub fn identity(&self, chain: &Chain) -> Option<Identity> {
        self.call.env.tools().identity(self.follow(chain, None)?.object()?)
    }

    pub fn keys(&self) -> impl Iterator<Item = Identity> {
        self.reading.key.iter().filter_map(|chain| self.identity(chain))
    }

    pub fn connection(&self) -> Option<Identity> {
        self.reading.connection.iter().find_map(|chain| self.identity(chain))
    }

    /// Whether a condition asks for the route, and so must wait until the request is found.
    pub fn asks_for_route(&self) -> bool {
        let Reading { when, unless, .. } = self.reading;
        when.iter().chain(unless).any(|condition| condition.chain.start == Start::Route)
    }

    pub fn applies(&self, request: Option<&Request>) -> bool {
        let Reading { when, unless, .. } = self.reading;
        let all_hold = |all: &[Condition]| all.iter().all(|it| self.holds(it, request));
        all_hold(when) && (unless.is_empty() || !all_hold(unless))
    }

    fn holds(&self, condition: &Condition, request: Option<&Request>) -> bool {
        let env = self.call.env;
        let passes = |found: Found<'_>| match &condition.test {
            Test::Holds => !matches!(found, Found::Read(Value::Number(0) | Value::Flag(false))),
            Test::Equals(text) => self.text_of(found, text.len() + 1).as_ref() == Some(text),
            Test::IsAhead => {
                matches!(found, Found::Read(Value::Number(due)) if due > clock::java_nanos())
            }
            Test::Is(name, slot) => {
                let fits = |class: &Object| {
                    classes::facts(env, class).is_some_and(|it| it.is_a(&|it| name.matches(it)))
                };
                let cached = found.object().zip(self.lookups.fits(*slot));
                cached.and_then(|(object, cache)| cache.get(env, object, fits)) == Some(true)
            }
        };
        self.follow(&condition.chain, request).is_some_and(passes) != condition.is_negated
    }

    pub fn text_of(&self, found: Found<'_>, limit: usize) -> Option<String> {
        static TO_STRING: Getter = Getter::new(&[(c"toString", c"()Ljava/lang/String;")]);
        let env = self.call.env;
        match found {
            Found::Route(route) => Some(route),
            Found::Read(Value::Number(number)) => Some(number.to_string()),
            Found::Read(Value::Flag(flag)) => Some(flag.to_string()),
            _ => {
                let object = found.object()?;
                env.text(object, limit).or_else(|| TO_STRING.text(env, object, limit))
            }
        }
    }

    /// Of the first template whose chains all have a value. A route that is not there yet is empty.
    pub fn text(&self, choices: &[Template], request: &Request, limit: usize) -> Option<String> {
        let part = |part: &Part| match part {
            Part::Text(text) => Some(text.clone()),
            Part::Value(chain) => match self.follow(chain, Some(request)) {
                Some(found) => self.text_of(found, limit),
                None => (chain.start == Start::Route).then(String::new),
            },
        };
        let mut text: String =
            choices.iter().find_map(|Template(parts)| parts.iter().map(part).collect())?;
        text.truncate(text.floor_char_boundary(limit));
        Some(text)
    }
}
