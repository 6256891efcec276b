//! `tracecast agent-path`.

use std::os::unix::ffi::OsStrExt;

use anyhow::Result;

use crate::live::agent_library;
use crate::view::terminal;

/// Print the path of the agent library, for a JVM's -agentpath option
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  JAVA_OPTS=\"-agentpath:$(tracecast agent-path)=file=shop-%p-%t.tct\" bin/catalina.sh run")]
pub struct Arguments {}

impl Arguments {
    pub fn run(self) -> Result<()> {
        terminal::print([agent_library::path()?.as_os_str().as_bytes(), b"\n"].concat())
    }
}
