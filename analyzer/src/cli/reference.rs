//! Generates the manual's page of options from the flags and the settings table.

use std::fmt::Write;

use clap::{Arg, Command, CommandFactory};
use tracecast_control::{SETTINGS, SettingKind};

use super::Cli;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/reference/options.md");
const UPDATE: &str = "TRACECAST_UPDATE_DOCS=1 cargo test -p tracecast --lib reference";

fn cell(text: &str) -> String {
    text.replace('|', "\\|").replace('<', "\\<").replace('\n', " ")
}

fn settings() -> String {
    let mut table = "| setting | meaning | default |\n|---|---|---|\n".to_owned();
    for setting in SETTINGS {
        let short = setting.short.map(|it| format!(" (`-{it}`)")).unwrap_or_default();
        let value = match setting.kind {
            SettingKind::Switch => String::new(),
            SettingKind::Value => format!(" {}", setting.value_name),
            SettingKind::List => format!(" {}...", setting.value_name),
        };
        let [value, help, default] = [&value, setting.help, setting.default].map(cell);
        writeln!(table, "| `{}`{value}{short} | {help} | {default} |", setting.name).unwrap();
    }
    table
}

fn row(flag: &Arg) -> String {
    let takes_value = flag.get_action().takes_values();
    let choices = flag.get_possible_values();
    let value = match &choices[..] {
        [] => Vec::from_iter(flag.get_value_names().into_iter().flatten().map(|it| &it[..])),
        some => some.iter().map(|it| it.get_name()).collect(),
    };
    let short = flag.get_short().map(|it| format!("-{it},"));
    let long = flag.get_long().map(|it| format!("--{it}"));
    let words = [short, long, takes_value.then(|| value.join("\\|"))];
    let name = Vec::from_iter(words.into_iter().flatten()).join(" ");
    let default = flag.get_default_values().first().filter(|_| takes_value);
    let default = default.map(|it| format!(" [default: {}]", it.display())).unwrap_or_default();
    let help = flag.get_help().map(ToString::to_string).unwrap_or_default();
    format!("| `{name}` | {} |\n", cell(&(help + &default)))
}

fn takes_settings(command: &Command) -> bool {
    SETTINGS.iter().all(|setting| command.get_arguments().any(|it| it.get_id() == setting.name))
}

fn rows(command: &Command) -> Vec<String> {
    let is_setting =
        |flag: &Arg| takes_settings(command) && SETTINGS.iter().any(|it| flag.get_id() == it.name);
    let is_listed =
        |flag: &&Arg| !flag.is_hide_set() && flag.get_id() != "help" && !is_setting(flag);
    command.get_arguments().filter(is_listed).map(row).collect()
}

fn table(rows: &str) -> String {
    if rows.is_empty() {
        String::new()
    } else {
        format!("\n| option | meaning |\n|---|---|\n{rows}")
    }
}

fn page() -> String {
    let mut tracecast = Cli::command().disable_help_subcommand(true);
    tracecast.build();
    let commands = Vec::from_iter(tracecast.get_subcommands().map(|it| (it, rows(it))));
    let takers = |row: &String| {
        let takers = commands.iter().filter(|(_, rows)| rows.contains(row));
        Vec::from_iter(takers.map(|(command, _)| format!("`{}`", command.get_name())))
    };
    let (mut own, mut shared) = (String::new(), Vec::<(Vec<String>, String)>::new());
    for (command, rows) in &commands {
        let (common, particular): (Vec<_>, Vec<_>) =
            rows.iter().partition(|it| takers(it).len() > 2);
        let about = command.get_about().map(ToString::to_string).unwrap_or_default();
        let more =
            if takes_settings(command) { " It takes every [setting](#settings)." } else { "" };
        let particular = table(&String::from_iter(particular.into_iter().cloned()));
        write!(own, "\n### {}\n\n{about}.{more}\n{particular}", command.get_name()).unwrap();
        for row in common {
            match shared.iter_mut().find(|(names, _)| *names == takers(row)) {
                Some((_, rows)) if rows.contains(row.as_str()) => {}
                Some((_, rows)) => rows.push_str(row),
                None => shared.push((takers(row), row.clone())),
            }
        }
    }
    let group = |(names, rows): &(Vec<String>, String)| {
        format!("\nFor {}:\n{}", names.join(", "), table(rows))
    };
    format!(
        "<!-- Generated from the code by: {UPDATE} -->\n\n# Options\n\n\
         This page lists every setting and flag. `tracecast COMMAND --help` adds examples.\n\n\
         ## Settings\n\nA setting is an agent option, a flag, or a key of the [settings file](settings.md).\n\n{}\n\
         ## Commands\n\nEach also takes the [shared options](#shared-options) that name it.\n{own}\n\
         ## Shared options\n{}",
        settings(),
        String::from_iter(shared.iter().map(group))
    )
}

#[test]
fn the_page_of_options_is_up_to_date() {
    if std::env::var_os("TRACECAST_UPDATE_DOCS").is_some() {
        std::fs::write(PAGE, page()).unwrap();
    }
    assert!(std::fs::read_to_string(PAGE).unwrap() == page(), "it is out of date; run: {UPDATE}");
}
