//! `tracecast run`.

use std::ffi::{OsStr, OsString};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Command};
use std::time::SystemTime;
use std::{env, io};

use anyhow::{Result, anyhow};
use tracecast_control::trace_file;

use crate::cli::setting_flags::{SettingFlags, file_in};
use crate::live::agent_library;
use crate::live::check_trace;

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
        let (_, mut settings) = self.settings.read()?;
        // The agent would refuse it too, but only once a JVM has started.
        check_trace(&settings.trace_path(process::id(), SystemTime::now()), settings.overwrite)?;
        let (program, arguments) = (&self.command[0], &self.command[1..]);
        let is_java = Path::new(program).file_name() == Some(OsStr::new("java"));
        if !is_java && Path::new(&settings.file).is_relative() {
            // A script may change its directory before it starts the JVM.
            settings.file = file_in(&env::current_dir()?, &settings.file);
        }
        let mut option = format!("-agentpath:{}", agent_library::path()?.display());
        match settings.to_agent_options().as_str() {
            "" => {}
            options => option.extend(["=", options]),
        }
        let mut command = Command::new(program);
        if settings.overwrite {
            let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
            command.env(trace_file::RUN_STARTED, now.as_nanos().to_string());
        }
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

/// HotSpot splits the variable at white space outside quotes of either kind, and has no escapes.
fn quoted(option: &str) -> String {
    if option.contains(|c: char| c.is_whitespace() || c == '\'' || c == '"') {
        format!("'{}'", option.replace('\'', "'\"'\"'"))
    } else {
        option.to_owned()
    }
}
