//! `tracecast completions`.

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::{Shell, generate};

use crate::cli::Cli;
use crate::view::terminal;

/// Print the script by which a shell completes commands and options
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  source <(tracecast completions bash)
  tracecast completions zsh > ~/.zfunc/_tracecast
  tracecast completions fish > ~/.config/fish/completions/tracecast.fish")]
pub struct Arguments {
    /// The shell
    #[arg(value_enum)]
    shell: Shell,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        // The generator would panic at a closed pipe.
        let mut script = Vec::new();
        generate(self.shell, &mut Cli::command(), "tracecast", &mut script);
        terminal::print(script)
    }
}
