//! `tracecast run`.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Command};
use std::time::SystemTime;
use std::{env, io};

use anyhow::{Result, anyhow, bail, ensure};
use clap::{Arg, ArgAction, ArgMatches, FromArgMatches};
use tracecast_control::{SETTINGS, SettingKind, Settings};

use crate::agent_library;
use crate::terminal::Usage;

const TOOL_OPTIONS: &str = "JAVA_TOOL_OPTIONS";

/// Run a Java program with the agent, and record a trace
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast run -o shop.tct -- java -jar shop.jar
  tracecast run -o job.tct --task program --include 'com.shop.*' -- java com.shop.Job
  tracecast run -o 'shop-%p.tct' -- bin/catalina.sh run")]
pub struct Arguments {
    #[command(flatten)]
    settings: SettingFlags,
    /// `java` and its arguments, or a script that starts it
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Arguments {
    /// Becomes the command, whose exit code and signals are then this process's own.
    pub fn run(self) -> Result<()> {
        let mut settings =
            Settings::from_pairs(self.settings.0).map_err(|error| Usage(error.into()))?;
        check_trace(&settings)?;
        let (program, arguments) = (&self.command[0], &self.command[1..]);
        let is_java = Path::new(program).file_name() == Some(OsStr::new("java"));
        if !is_java && Path::new(&settings.file).is_relative() {
            // A script may change its directory before it starts the JVM.
            let here = env::current_dir()?.display().to_string().replace('%', "%%");
            settings.file = format!("{here}/{}", settings.file);
        }
        let mut option = format!("-agentpath:{}", agent_library::path()?.display());
        match settings.to_agent_options().as_str() {
            "" => {}
            options => option.extend(["=", options]),
        }
        let mut command = Command::new(program);
        if is_java {
            command.arg(option);
        } else {
            let mut options = env::var_os(TOOL_OPTIONS).unwrap_or_default();
            options.push(if options.is_empty() { "" } else { " " });
            options.push(quoted(&option));
            command.env(TOOL_OPTIONS, options);
        }
        let (error, program) = (command.args(arguments).exec(), program.display());
        Err(match error.kind() {
            io::ErrorKind::NotFound => {
                anyhow!("`{program}` was not found; put it on the PATH, or give its full path")
            }
            _ => anyhow!("`{program}` cannot be run: {error}"),
        })
    }
}

/// The agent refuses these too, but only once a JVM has started.
fn check_trace(settings: &Settings) -> Result<()> {
    let path = settings.trace_path(process::id(), SystemTime::now());
    if path.is_dir() {
        bail!("{0} is a folder; add a name, as in -o {0}/shop.tct", path.display());
    }
    ensure!(
        settings.overwrite || path.symlink_metadata().is_err(),
        "{} exists; choose another name with -o, or replace it with --overwrite",
        path.display()
    );
    if let Some(folder) = path.parent().filter(|folder| !folder.as_os_str().is_empty()) {
        ensure!(folder.is_dir(), "there is no folder {}; make it first", folder.display());
    }
    Ok(())
}

/// HotSpot splits the variable at white space outside quotes of either kind, and has no escapes.
fn quoted(option: &str) -> String {
    if option.contains(|c: char| c.is_whitespace() || c == '\'' || c == '"') {
        format!("'{}'", option.replace('\'', "'\"'\"'"))
    } else {
        option.to_owned()
    }
}

/// One flag for each row of the settings table, as names and values.
struct SettingFlags(Vec<(&'static str, String)>);

impl clap::Args for SettingFlags {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(SETTINGS.iter().map(|setting| {
            let flag = Arg::new(setting.name)
                .long(setting.name)
                .short(setting.short)
                .hide(!setting.supported)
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
