//! Hooks: the methods that the agent finds by their supertype, and what each means to it.

mod built_in;
pub mod chain;
mod reading;
mod role;
mod row;

use serde::Deserialize;

use self::chain::{Chain, Start};
pub use self::reading::Reading;
pub use self::role::Role;
use self::row::Row;

/// The category of a hand-off to a timer. The wait for that is a sleep.
pub const TIMER: &str = "timer";

/// One row of the hook table, built in (`hooks/`) or from a settings file.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Row")]
pub struct Hook {
    /// The receiver must be an instance of one of these classes or interfaces. A static method
    /// must be declared in one.
    pub types: Vec<String>,
    /// Or its class must bear one of these annotations. Then the public instance methods count.
    pub annotations: Vec<String>,
    /// Method names, in which `*` matches any run of characters.
    pub methods: Vec<String>,
    /// The method's descriptor, likewise.
    pub descriptor: String,
    pub role: Role,
    /// The service category of the calls, such as `db-io`.
    pub category: Option<String>,
    /// The positions of the arguments that the role reads, from 0.
    pub arguments: [Option<u8>; 2],
    pub scope: Scope,
    /// Its chains. All the rows of a method that have them act on a call; of the others, the first.
    pub reading: Option<Box<Reading>>,
}

/// Which classes are searched for a hook's methods.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    /// The named types, and every class outside the JDK.
    #[default]
    Any,
    /// The application's own, so that a container's adapter does not stand in for its code.
    Application,
    /// Only the named classes, whose names may hold `*`. That spares a common name, such as `run`
    /// or `invoke`, a probe in every class that uses it.
    Declared,
}

impl Hook {
    /// What a method that `root` names is to the agent.
    pub fn entry() -> Self {
        let (types, annotations, methods, category, arguments, scope) = Default::default();
        Self {
            types,
            annotations,
            methods,
            descriptor: "*".into(),
            role: Role::Entry,
            category,
            arguments,
            scope,
            reading: None,
        }
    }

    /// Whether the task of a hand-off is an argument, and so the receiver is its executor.
    pub fn gives_to_executor(&self) -> bool {
        let is_argument =
            |it: &Chain| matches!(it.start, Start::Argument(_)) && it.steps.is_empty();
        match &self.reading {
            Some(reading) => self.category.is_none() && reading.key.iter().all(is_argument),
            None => self.arguments[0].is_some(),
        }
    }

    /// Whether the agent must see such a call on a thread that is in no request.
    pub fn acts_outside_requests(&self) -> bool {
        match (self.role, &self.reading) {
            (role, _) if role.acts_outside_requests() => true,
            // Other code may give an executor the very object that a request gives it.
            (Role::HandOff, _) => self.gives_to_executor(),
            (Role::Acquire | Role::Release | Role::RemoteSend, _) => false,
            (Role::Link, Some(reading)) => {
                !reading.owner.is_empty() || !reading.connection.is_empty()
            }
            (_, reading) => reading.as_ref().is_some_and(|reading| reading.looks_up()),
        }
    }
}
