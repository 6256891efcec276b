//! What changes when a person watches: colour and width. And completions and the manual page.

use std::fs::File;
use std::io::Read;
use std::process::Command;

use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use crate::fleet::fleet;
use crate::script::*;

/// What it writes to a terminal of 70 columns.
fn on_terminal(mut command: Command, variables: &[(&str, &str)]) -> String {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let screen = openpt(flags).unwrap();
    unlockpt(&screen).unwrap();
    tcsetwinsize(&screen, Winsize { ws_row: 24, ws_col: 70, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
    let end = || ioctl_tiocgptpeer(&screen, flags).unwrap();
    command.env_remove("NO_COLOR").env("TERM", "xterm").envs(variables.iter().copied());
    let mut child = command.stdout(end()).stderr(end()).spawn().unwrap();
    drop(command);
    let mut bytes = Vec::new();
    // A terminal whose other end has closed gives an error, not an end.
    let _ = File::from(screen).read_to_end(&mut bytes);
    child.wait().unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn colour_is_only_for_a_terminal_that_wants_it() {
    let saved = fleet();
    let has_colour =
        |text: &str| ["\x1b[1m", "\x1b[31m", "\x1b[0m"].iter().any(|it| text.contains(it));
    for line in ["summary .", "summary missing.tct", "summary --help"] {
        assert!(has_colour(&on_terminal(saved.command(line), &[])), "{line}");
        for plain in [("NO_COLOR", "1"), ("TERM", "dumb")] {
            assert!(!has_colour(&on_terminal(saved.command(line), &[plain])), "{line} {plain:?}");
        }
        let piped = saved.run(line);
        assert!(![piped.stdout, piped.stderr].concat().contains(&0x1b), "{line}");
    }
    assert!(!has_colour(&on_terminal(saved.command("summary . --format csv"), &[])));
    assert_has(&on_terminal(saved.command("export . --format pprof"), &[]), "no text");
}

#[test]
fn a_table_fits_the_terminals_own_width() {
    let mut script = Script::new();
    script.request("t", 0.0, &format!("a.B::{}{{ c5 }}", "m".repeat(99)));
    let text = on_terminal(script.save().command("methods t.tct"), &[("NO_COLOR", "1")]);
    assert_eq!(text.lines().map(|line| line.chars().count()).max(), Some(70), "{text}");
}

#[test]
fn bash_completes_commands_and_values() {
    let saved = fleet();
    let script = saved.write("completions", saved.text("completions bash"));
    let complete = |words: &str| {
        let program = r#"source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _tracecast "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}""#;
        let output =
            Command::new("bash").args(["-c", program]).arg(&script).args(words.split(' ')).output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    assert_eq!(complete("tracecast summ"), "summary\n");
    assert_eq!(complete("tracecast export --format pa"), "parquet\n");
    assert_has(&saved.text("completions fish"), "fail-over");
}

#[test]
fn the_manual_page_has_each_commands_options_and_examples() {
    let page = fleet().text("man");
    assert_has(&page, ".TH tracecast 1");
    let diff =
        page.split(".SH ").find(|section| section.starts_with("\"TRACECAST DIFF\"")).unwrap();
    assert_has(diff, r"\-\-fail\-over");
    assert_has(diff, "\n\\&tracecast diff before.tct after.tct\n");
}
