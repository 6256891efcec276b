//! `run`, `agent-path`, and the manners that all commands share.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use crate::script::*;

/// A folder with an executable shell script of that name.
fn with_program(name: &str, body: &str) -> Saved {
    let saved = Saved::of(b"precious");
    // Had this process written it, a child that another test forks could still hold it open.
    let draft = saved.write("draft", format!("#!/bin/sh\n{body}\n"));
    let path = saved.folder().join(name);
    assert!(std::process::Command::new("cp").arg(draft).arg(&path).status().unwrap().success());
    fs::set_permissions(path, fs::Permissions::from_mode(0o700)).unwrap();
    saved
}

#[test]
fn java_gets_the_agent_first_and_its_exit_code_comes_back() {
    let saved = with_program("java", "echo \"$@\"; exit 3");
    let library = saved.text("agent-path");
    assert!(fs::read(library.trim()).unwrap().starts_with(b"\x7fELF"));
    let output = saved.run("run -o a.tct --include a.* --include b.* --exact -- ./java -jar x.jar");
    let expected =
        format!("-agentpath:{}=file=a.tct,include=a.*;b.*,exact=on -jar x.jar\n", library.trim());
    assert_eq!(
        (String::from_utf8(output.stdout).unwrap(), output.status.code()),
        (expected, Some(3))
    );
}

#[test]
fn a_script_gets_it_through_the_environment_and_its_signal_comes_back() {
    let saved = with_program("start", "echo \"$JAVA_TOOL_OPTIONS\"; kill -TERM $$");
    let mut command = saved.command("run -o");
    let output =
        command.args(["a b.tct", "./start"]).env("JAVA_TOOL_OPTIONS", "-Xss1m").output().unwrap();
    let options = String::from_utf8(output.stdout).unwrap();
    assert!(options.starts_with("-Xss1m '-agentpath:/"), "{options}");
    assert!(options.contains("=file=/") && options.ends_with("/a b.tct'\n"), "{options}");
    assert_eq!(output.status.signal(), Some(15));
}

#[test]
fn nothing_starts_with_a_wrong_setting_or_over_an_existing_trace() {
    let saved = with_program("java", "touch started");
    assert_has(&saved.complaint("run --task progrm -- ./java", 2), "program");
    assert_has(&saved.complaint("run -o t.tct -- ./java", 1), "--overwrite");
    assert_has(&saved.complaint("run -o no/t.tct -- ./java", 1), "there is no folder no");
    assert_has(&saved.complaint("run -- ./jav", 1), "`./jav` was not found");
    assert!(!saved.folder().join("started").exists());
    saved.text("run -o t.tct --overwrite -- ./java");
    assert!(saved.folder().join("started").exists());
}

#[test]
fn a_hostile_name_stays_text_in_every_command_and_format() {
    let mut script = crate::fleet::launch("@host\u{1b}[2J", 1);
    script.request(
        "=1+1\u{1b}[2J\u{9b}",
        0.0,
        &format!("a.B::\u{1b}x{{ c5 {EXECUTE} sql:\u{7} }} }}"),
    );
    let saved = script.save();
    let mut outputs = vec![saved.text("model t.tct")];
    outputs.push(saved.text("export t.tct --format folded --by node"));
    for line in [
        "summary t.tct",
        "tree t.tct",
        "methods t.tct",
        "profile t.tct",
        "slow t.tct",
        "why t.tct 1",
        "info t.tct",
        "threads t.tct",
        "summary t.tct --by node",
        "diff t.tct t.tct --all",
    ] {
        outputs.extend(
            ["text", "json", "csv"].map(|format| saved.text(&format!("{line} --format {format}"))),
        );
    }
    assert_eq!(outputs.concat().chars().find(|&c| c != '\n' && c.is_control()), None);
    assert_has(&saved.text("summary t.tct --format csv"), "\n'=1+1");
    assert_has(&saved.text("summary t.tct --by node --format csv"), "\n'@host");
}

#[test]
fn tables_fit_the_terminal_and_a_closed_pipe_is_quiet() {
    let mut script = Script::new();
    let calls = (0..3000)
        .map(|index| format!("a.long.way.down.AClassWithAVeryLongName::method{index}{{ c1 }} "));
    script.request("t", 0.0, &format!("run{{ {} }}", calls.collect::<String>()));
    let saved = script.save();
    let narrow = saved.command("tree t.tct").env("COLUMNS", "80").output().unwrap().stdout;
    let narrow = String::from_utf8(narrow).unwrap();
    assert!(narrow.lines().all(|line| line.chars().count() <= 80), "{narrow}");
    assert_has(&narrow, "2,801 nodes left out");
    let narrower = saved.command("summary t.tct").env("COLUMNS", "50").output().unwrap().stdout;
    let narrower = String::from_utf8(narrower).unwrap();
    let headings = Vec::from_iter(narrower.lines().filter(|line| line.starts_with("transaction")));
    assert!(headings.len() > 1 && headings.iter().all(|line| line.len() <= 50), "{narrower}");

    let mut command = saved.command("tree t.tct --format json");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn every_command_has_an_example_and_wrong_usage_exits_with_2() {
    let saved = Script::new().save();
    let help = saved.text("--help");
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let commands: Vec<&str> = listed.filter_map(|line| line.get(2..)?.split(' ').next()).collect();
    assert!(commands.contains(&"simulate"), "{help}");
    for command in commands.into_iter().filter(|command| !["help", ""].contains(command)) {
        assert_has(&saved.text(&format!("{command} --help")), "\nExample");
    }
    for line in [
        "tree",
        "tree t.tct --from 5",
        "tree t.tct --from 2s --to 1s",
        "tree t.tct --min-share 5",
        "simulate t.tct --requests 0",
        "info t.tct --format csv --table x",
    ] {
        assert_has(&saved.complaint(line, 2), "error: ");
    }
}

#[test]
fn a_missing_id_or_an_unknown_transaction_says_what_there_is() {
    let mut script = Script::new();
    script.request("buy", 0.0, "run{ c5 }");
    let saved = script.save();
    for line in ["why t.tct", "why t.tct t.tct", "why t.tct --format json"] {
        assert_has(&saved.complaint(line, 2), "id is missing after the traces; `tracecast slow`");
    }
    for command in ["tree", "profile"] {
        let line = format!("{command} t.tct --transaction nope");
        assert_has(&saved.complaint(&line, 1), "there are: buy\n");
    }
}

#[test]
fn no_pause_and_a_wait_of_no_known_cause_are_named_plainly() {
    let mut script = Script::new();
    script.request("t", 0.0, "run{ w500 }");
    let saved = script.save();
    assert_has(&saved.text("info t.tct"), " no pauses\n");
    assert_eq!(saved.json("threads t.tct")["threads"][0]["in_requests_ns"]["remainder"], 500_000);
}
