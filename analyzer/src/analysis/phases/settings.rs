//! Writes the settings file for the second run.

use tracecast_control::protocol::Wishes;
use tracecast_control::{ConfigFile, Counter, Settings};

use super::Chosen;
use crate::input::TraceFile;

/// Requests start as they did in `first`. `roots` are the first calls of its threads.
pub fn write(
    first: &TraceFile,
    phases: &[Chosen],
    roots: &[&str],
    counters: &[Counter],
    warnings: &mut Vec<String>,
) -> String {
    // With task=native a program's roots are its own methods too, and a server's are hooks.
    let has_main = roots.iter().any(|root| root.ends_with("::main"));
    let is_program = match first.setting("task") {
        Some("native") => has_main,
        task => task == Some("program"),
    };
    let phases: Vec<&str> = phases.iter().map(|phase| &*phase.method).collect();
    let mut include = phases.clone();
    include.extend(roots.iter().filter(|root| is_program && !phases.contains(root)));
    let root: Vec<&str> = first.setting("root").into_iter().flat_map(|it| it.split(';')).collect();
    let counters: Vec<&str> = counters.iter().map(|counter| counter.name()).collect();
    let mut text = format!(
        "# Record the same work again with --config and this file. Then give that trace to\n\
         # `tracecast phases`.\n\n\
         task = \"{}\"\n",
        if is_program { "program" } else { "requests" }
    );
    let lists = [
        ("Events that the machine lacks are left out, with a message.", "counters", counters),
        ("The counters are read around each call of these.", "phase", phases),
        ("Nothing else of the application is traced.", "include", include),
        ("As in the first run.", "root", root),
    ];
    for (comment, key, items) in lists.into_iter().filter(|(.., items)| !items.is_empty()) {
        let items: String = items.iter().map(|item| format!("  {},\n", quoted(item))).collect();
        text += &format!("\n# {comment}\n{key} = [\n{items}]\n");
    }
    match first.recording.config.as_deref().map(|config| with_rows(&text, config)) {
        Some(Some(all)) => return all,
        Some(None) => warnings.push(
            "the hooks and rules of the first run could not be taken over; copy them into the \
             new settings"
                .to_owned(),
        ),
        None => {}
    }
    text
}

/// `text`, and after it the `[[hook]]` and other rows of `config`, if that gives all of them.
fn with_rows(text: &str, config: &str) -> Option<String> {
    let rows = config.lines().skip_while(|line| !line.trim_start().starts_with("[["));
    let all = rows.fold(text.to_owned() + "\n", |all, line| all + line + "\n");
    let read = |text: &str| {
        let config = Some(ConfigFile { path: "settings".into(), text: text.to_owned() });
        let settings = Settings::default().with(&Wishes { config, ..Wishes::default() }).ok()?;
        Some((settings.hooks.len(), settings.rules))
    };
    (read(&all)? == read(config)?).then(|| all.trim_end().to_owned() + "\n")
}

/// TOML's basic strings have JSON's escapes.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7f', "\\u007f")
}
