//! The manual has every command, flag and setting, and quotes only messages that exist.

use std::fs;
use std::path::Path;

use tracecast_tests::{repository, run, tracecast};

fn page(name: &str) -> String {
    fs::read_to_string(repository().join("docs").join(name)).unwrap()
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

fn help(words: &[&str]) -> String {
    run(tracecast().args(words).arg("--help")).assert_success().stdout.clone()
}

fn commands() -> Vec<String> {
    let help = help(&[]);
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let lines = lines.filter(|line| !line.starts_with("   "));
    let names = lines.map_while(|line| line.split_whitespace().next());
    names.filter(|name| *name != "help").map(String::from).collect()
}

/// The long ones, without their dashes, each with its short form.
fn flags(command: &str) -> Vec<(String, Option<String>)> {
    let flag = |line: &str| {
        let (short, rest) = line.trim_start().split_once("--")?;
        let name = rest.split([' ', '[', '=']).next()?.to_owned();
        let short = short
            .strip_suffix(", ")
            .filter(|it| it.len() == 2)
            .or(short.is_empty().then_some(""))?;
        Some((name, (!short.is_empty()).then(|| short.to_owned())))
    };
    help(&[command]).lines().filter_map(flag).filter(|(name, _)| name != "help").collect()
}

#[test]
fn every_command_and_setting_has_a_row() {
    let settings = flags("run").into_iter().map(|(name, _)| name).collect();
    for (name, items) in [("commands.md", commands()), ("settings.md", settings)] {
        let page = page(name);
        let rows = first_cells(&page);
        let missing: Vec<_> = items.iter().filter(|item| !rows.contains(&item.as_str())).collect();
        assert!(items.len() > 20 && missing.is_empty(), "{name} lacks {missing:?} of {items:?}");
    }
}

#[test]
fn every_flag_is_in_the_manual() {
    let (manual, settings) = (gather(&repository().join("docs"), "md"), flags("run"));
    let words: Vec<_> = manual.split(|c: char| !c.is_alphanumeric() && c != '-').collect();
    let (mut seen, mut missing) = (0, Vec::new());
    for command in commands() {
        for (name, short) in flags(&command).into_iter().filter(|flag| !settings.contains(flag)) {
            seen += 1;
            // The manual gives these as twins.
            let long = format!("--{name}").replace("--replication-", "--database-");
            if !words.iter().any(|&word| word == long || Some(word) == short.as_deref()) {
                missing.push(format!("{command} --{name}"));
            }
        }
    }
    assert!(seen > 100 && missing.is_empty(), "of {seen} flags: {missing:#?}");
}

#[test]
fn every_page_is_listed_in_the_readme() {
    let readme = fs::read_to_string(repository().join("README.md")).unwrap();
    for entry in fs::read_dir(repository().join("docs")).unwrap() {
        let link = format!("](docs/{})", entry.unwrap().file_name().display());
        assert!(readme.contains(&link), "the README lacks {link}");
    }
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
