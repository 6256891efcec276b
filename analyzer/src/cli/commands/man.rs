//! `tracecast man`.

use std::io::Write;

use anyhow::Result;
use clap::{Command, CommandFactory};
use clap_mangen::Man;

use crate::cli::Cli;
use crate::view::terminal;

const CLOSING: &str = "\
.SH \"EXIT STATUS\"
0 when it is done, 1 when it failed, and 2 for wrong usage.
\\fBrun\\fR ends as the JVM does.
.SH ENVIRONMENT
.TP
\\fBCOLUMNS\\fR
The width that text must fit, in place of the terminal's.
.TP
\\fBNO_COLOR\\fR
If it is set and not empty, nothing is coloured.
.TP
\\fBXDG_CACHE_HOME\\fR
Where the agent library is unpacked.
";

/// Print the manual page
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  tracecast man | man -l -
  tracecast man > /usr/local/share/man/man1/tracecast.1")]
pub struct Arguments {}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let mut command = Cli::command().disable_help_subcommand(true);
        command.build();
        let (man, mut page) = (Man::new(command.clone()), Vec::new());
        man.render_title(&mut page)?;
        man.render_name_section(&mut page)?;
        man.render_synopsis_section(&mut page)?;
        man.render_options_section(&mut page)?;
        examples(&command, ".SH EXAMPLES", &mut page)?;
        for subcommand in command.get_subcommands() {
            section(subcommand, &mut page)?;
        }
        page.extend(CLOSING.bytes());
        terminal::print(page)
    }
}

fn section(command: &Command, page: &mut Vec<u8>) -> Result<()> {
    let (man, mut parts) = (Man::new(command.clone()), Vec::new());
    man.render_description_section(&mut parts)?;
    man.render_synopsis_section(&mut parts)?;
    man.render_options_section(&mut parts)?;
    writeln!(page, ".SH \"TRACECAST {}\"", command.get_name().to_uppercase())?;
    for line in String::from_utf8(parts)?.lines() {
        match line.strip_prefix(".SH ") {
            Some("DESCRIPTION") => {}
            Some(heading) => writeln!(page, ".SS {heading}")?,
            None => writeln!(page, "{line}")?,
        }
    }
    examples(command, ".SS EXAMPLES", page)
}

/// Unfilled, and with plain hyphens and quotes, so that they can be copied.
fn examples(command: &Command, heading: &str, page: &mut Vec<u8>) -> Result<()> {
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    writeln!(page, "{heading}\n.nf")?;
    for line in help.lines().filter(|line| !line.starts_with("Example")) {
        let line = line.trim_start().replace('\\', "\\e").replace('-', "\\-");
        writeln!(page, "\\&{}", line.replace('\'', "\\(aq").replace('~', "\\(ti"))?;
    }
    Ok(writeln!(page, ".fi")?)
}
