//! The settings as flags of the commands that begin a trace.

use std::path::Path;

use anyhow::Result;
use clap::{Arg, ArgAction, ArgMatches, FromArgMatches};
use tracecast_control::protocol::Wishes;
use tracecast_control::{SETTINGS, SettingKind, Settings};

use crate::view::terminal::Usage;

/// One flag for each row of the settings table, as names and values.
pub struct SettingFlags(Vec<(&'static str, String)>);

impl SettingFlags {
    /// What was asked for, and what that makes of the defaults.
    pub fn read(self) -> Result<(Wishes, Settings), Usage> {
        let wishes = Wishes::read(self.0).map_err(|error| Usage(error.into()))?;
        let settings = Settings::default().with(&wishes).map_err(|error| Usage(error.into()))?;
        Ok((wishes, settings))
    }
}

impl clap::Args for SettingFlags {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(SETTINGS.iter().map(|setting| {
            let flag = Arg::new(setting.name)
                .long(setting.name)
                .short(setting.short)
                .action(ArgAction::Append);
            match setting.kind {
                SettingKind::Switch => {
                    let flag = flag.num_args(0..=1).require_equals(true).value_name("on|off");
                    flag.default_missing_value("on").help(setting.help)
                }
                SettingKind::Value | SettingKind::List => flag
                    .value_name(setting.value_name)
                    .help(format!("{} [default: {}]", setting.help, setting.default)),
            }
        }))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for SettingFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let pairs = SETTINGS.iter().flat_map(|setting| {
            let values = matches.get_many::<String>(setting.name).into_iter().flatten();
            values.map(|value| (setting.name, value.clone()))
        });
        Ok(Self(pairs.collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.extend(Self::from_arg_matches(matches)?.0);
        Ok(())
    }
}

/// The value of the setting `file` that names `file` within `folder`.
pub fn file_in(folder: &Path, file: &str) -> String {
    format!("{}/{file}", folder.display().to_string().replace('%', "%%"))
}
