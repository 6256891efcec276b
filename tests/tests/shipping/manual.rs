//! The manual has every command, and quotes only messages that exist.

use std::fs;
use std::path::Path;

use tracecast_tests::{repository, run, tracecast};

fn page(name: &str) -> String {
    fs::read_to_string(repository().join("docs/reference").join(name)).unwrap()
}

/// All files under `folder` that have this ending, as one text.
fn gather(folder: &Path, ending: &str) -> String {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let text = |path: &Path| match path.extension() {
        _ if path.is_dir() => gather(path, ending),
        Some(found) if found == ending => fs::read_to_string(path).unwrap(),
        _ => String::new(),
    };
    paths.map(|path| text(&path)).collect()
}

/// What stands in backticks in the first cell of each row of a page's tables.
fn first_cells(page: &str) -> Vec<&str> {
    let cells = page.lines().filter_map(|line| line.strip_prefix("| ")?.split(" |").next());
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect()
}

fn commands() -> Vec<String> {
    let help = run(tracecast().arg("--help")).assert_success().stdout.clone();
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let lines = lines.filter(|line| !line.starts_with("   "));
    let names = lines.map_while(|line| line.split_whitespace().next());
    names.filter(|name| *name != "help").map(String::from).collect()
}

#[test]
fn every_command_has_a_row() {
    let (page, commands) = (page("commands.md"), commands());
    let rows = first_cells(&page);
    let missing: Vec<_> = commands.iter().filter(|it| !rows.contains(&it.as_str())).collect();
    assert!(commands.len() > 20 && missing.is_empty(), "it lacks {missing:?} of {commands:?}");
}

#[test]
fn every_quoted_message_is_in_the_source() {
    let folders =
        ["agent/src", "analyzer/src", "control/src", "simulator/src", "text/src", "trace/src"];
    let mut source = folders.map(|folder| gather(&repository().join(folder), "rs")).concat();
    source += &fs::read_to_string(repository().join("agent/build.rs")).unwrap();
    // A backslash continues a string on the next line.
    let source: String = source.split("\\\n").map(str::trim_start).collect();

    let (troubles, live) = (page("troubleshooting.md"), page("live.md"));
    let (ours, _) = troubles.split_once("## From the system").unwrap();
    let attaching = live.split("\n## ").find(|section| section.starts_with("Attaching")).unwrap();
    let quotes = [first_cells(ours), first_cells(attaching)].concat();
    let missing: Vec<_> = quotes.iter().filter(|quote| !source.contains(**quote)).collect();
    assert!(quotes.len() > 40 && missing.is_empty(), "{missing:#?}");
}
