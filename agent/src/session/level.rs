//! Chooses a session's level.

use tracecast_control::protocol::Plan;
use tracecast_control::{Level, Settings};

use crate::instrument::Installation;
use crate::jvm::{Error, compiled_code};
use crate::record::state::When;

/// The level that the settings ask for, or else the richest whose start and stop go unnoticed.
///
/// Before the application has begun, no compiled code can be lost. Later, any change of a class
/// discards some, and it is the hottest. So then it is the richest level whose probes are in already.
pub fn choose(settings: &Settings, when: When) -> Result<(Level, Installation), Error> {
    let at = |level| Installation::plan(settings, level, when).map(|plan| (level, plan));
    if let Some(level) = settings.level.or((when == When::AtLaunch).then_some(Level::Calls)) {
        return at(level);
    }
    let least = settings.needed_level().map_or(Level::Stacks, |(level, _)| level);
    for level in [Level::Calls, Level::Hooks].into_iter().filter(|&level| level > least) {
        let (level, installation) = at(level)?;
        if !installation.changes_classes() {
            return Ok((level, installation));
        }
    }
    at(least)
}

/// Whether the session may go on to change classes, as the budget does.
pub fn may_change_classes(settings: &Settings, when: When) -> bool {
    let needed = settings.needed_level().map(|(level, _)| level);
    when == When::AtLaunch || settings.level.or(needed) == Some(Level::Calls)
}

/// The level whose probes a JVM that starts `paused` gets, dormant, as its classes load.
pub fn dormant(settings: &Settings) -> Level {
    settings.level.or(settings.needed_level().map(|(level, _)| level)).unwrap_or(Level::Hooks)
}

/// What a start with these settings would do.
pub fn plan(settings: &Settings) -> Result<Plan, Error> {
    let (level, installation) = choose(settings, When::Live)?;
    Ok(Plan { level, discards: installation.changes_classes().then(compiled_code::discards) })
}
