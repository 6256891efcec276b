//! The setting `level`: how much of the JVM's code a recording may change.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Probes, Settings, Task};
use crate::document::choose;

/// Each gives all that the one before it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    /// No loaded class changes.
    Stacks,
    /// The classes of the hook table have probes.
    Hooks,
    /// The application's methods have probes too.
    Calls,
}

const LEVELS: [(&str, Option<Level>); 4] = [
    ("auto", None),
    ("stacks", Some(Level::Stacks)),
    ("hooks", Some(Level::Hooks)),
    ("calls", Some(Level::Calls)),
];

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&super::table::word_for(&LEVELS, Some(*self)))
    }
}

impl Settings {
    /// The least level that the other settings need, and the first setting that needs it.
    pub fn needed_level(&self) -> Option<(Level, &'static str)> {
        let needs = [
            (!self.include.is_empty(), Level::Calls, "`include`"),
            (!self.root.is_empty(), Level::Calls, "`root`"),
            (self.bytecodes, Level::Calls, "`bytecodes`"),
            (self.exact, Level::Calls, "`exact`"),
            (!self.phase.is_empty(), Level::Calls, "`phase`"),
            (self.task == Task::Program, Level::Calls, "task=program"),
            (self.task == Task::Native, Level::Calls, "task=native"),
            (self.probes == Probes::Events, Level::Calls, "probes=events"),
            (!self.hooks.is_empty(), Level::Hooks, "a [[hook]] row"),
        ];
        needs.into_iter().find_map(|(is_set, level, setting)| is_set.then_some((level, setting)))
    }

    pub(super) fn allows(&self, level: Level) -> bool {
        self.needed_level().is_none_or(|(needed, _)| needed <= level)
    }

    pub(super) fn check_level(&self) -> Result<(), String> {
        match (self.level, self.needed_level()) {
            (Some(level), Some((needed, setting))) if level < needed => Err(format!(
                "{setting} needs level={needed}, and level={level} is set; remove one or the other"
            )),
            _ => Ok(()),
        }
    }
}

pub(super) fn get(settings: &Settings) -> String {
    super::table::word_for(&LEVELS, settings.level)
}

pub(super) fn set(settings: &mut Settings, word: &str) -> Result<(), String> {
    choose("level", word, &LEVELS).map(|level| settings.level = level)
}
