//! What changes when a person watches: colour and width. And completions and the manual page.

use std::fs::File;
use std::io::Read;
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use crate::fleet::fleet;
use crate::script::*;

const FLAGS: OpenptFlags = OpenptFlags::RDWR.union(OpenptFlags::NOCTTY).union(OpenptFlags::CLOEXEC);

/// A terminal of 70 columns: the end that shows, and the end to write to.
fn terminal() -> (File, File) {
    let screen = openpt(FLAGS).unwrap();
    unlockpt(&screen).unwrap();
    tcsetwinsize(&screen, Winsize { ws_row: 24, ws_col: 70, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
    let end = ioctl_tiocgptpeer(&screen, FLAGS).unwrap();
    (screen.into(), end.into())
}

fn shown(mut screen: File) -> String {
    let mut bytes = Vec::new();
    // A terminal whose other end has closed gives an error, not an end.
    let _ = screen.read_to_end(&mut bytes);
    String::from_utf8(bytes).unwrap()
}

fn on_terminal(mut command: Command, variables: &[(&str, &str)]) -> String {
    let (screen, end) = terminal();
    command.env_remove("NO_COLOR").env("TERM", "xterm").envs(variables.iter().copied());
    let mut child = command.stdout(end.try_clone().unwrap()).stderr(end).spawn().unwrap();
    drop(command);
    let text = shown(screen);
    child.wait().unwrap();
    text
}

#[test]
fn long_work_draws_a_bar_on_a_terminal_and_removes_it() {
    let (mut script, words) = (Script::new(), format!("run{{ {} }}", "m{ c1 } ".repeat(1000)));
    (0..500)
        .for_each(|index| script.request(if index < 20 { "first" } else { "rest" }, 0.0, &words));
    let saved = script.save();
    // The work is held up by a pipe that is not read, long before the trace's end.
    let export_slowly = |stderr: Stdio| {
        let mut command = saved.command("export t.tct --format perfetto -t first");
        let mut child =
            command.env("TERM", "xterm").stdout(Stdio::piped()).stderr(stderr).spawn().unwrap();
        let mut pipe = child.stdout.take().unwrap();
        pipe.read_exact(&mut [0]).unwrap();
        thread::sleep(Duration::from_millis(400));
        pipe.read_to_end(&mut Vec::new()).unwrap();
        child.wait_with_output().unwrap().stderr
    };
    let (screen, end) = terminal();
    let watcher = thread::spawn(|| shown(screen));
    export_slowly(end.into());
    let text = watcher.join().unwrap();
    assert_has(&text, "Exporting [");
    assert!(text.ends_with("\x1b[2K"), "{text:?}");
    assert_eq!(export_slowly(Stdio::piped()), b"");
}

#[test]
fn colour_is_only_for_a_terminal_that_wants_it() {
    let saved = fleet();
    let has_colour =
        |text: &str| ["\x1b[1m", "\x1b[31m", "\x1b[0m"].iter().any(|it| text.contains(it));
    // What other programs heed must not colour the help and leave the results plain, or the reverse.
    let others = [("CI", "true"), ("CLICOLOR", "0"), ("CLICOLOR", "1"), ("CLICOLOR_FORCE", "1")];
    for line in ["summary .", "summary missing.tct", "summary --help", "summary --no-such-flag"] {
        for other in others {
            assert!(has_colour(&on_terminal(saved.command(line), &[other])), "{line} {other:?}");
            for plain in [("NO_COLOR", "1"), ("TERM", "dumb")] {
                let text = on_terminal(saved.command(line), &[other, plain]);
                assert!(!has_colour(&text), "{line} {other:?} {plain:?}");
            }
            let piped = saved.command(line).env(other.0, other.1).output().unwrap();
            assert!(![piped.stdout, piped.stderr].concat().contains(&0x1b), "{line} {other:?}");
        }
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
