//! The one table behind agent options, command-line flags and the keys of the settings file.

use super::overhead::{self, TIMINGS};
use super::{CONFIG, Probes, Rotation, Settings, Task, level, watch};
use crate::document::{choose, parse_switch};
use crate::{Counter, Pattern, format_size, parse_duration, parse_size, unknown_name};

pub(super) const DEFAULT_FILE: &str = "tracecast-%p-%t.tct";
const TASKS: [(&str, Task); 4] = [
    ("requests", Task::Requests),
    ("program", Task::Program),
    ("native", Task::Native),
    ("memory", Task::Memory),
];
const PROBES: [(&str, Probes); 2] = [("bytecode", Probes::Bytecode), ("events", Probes::Events)];

/// One setting: enough to build a flag and its help from.
#[derive(Debug)]
pub struct Setting {
    pub name: &'static str,
    /// The one-letter flag.
    pub short: Option<char>,
    pub kind: SettingKind,
    /// What stands for the value in help text.
    pub value_name: &'static str,
    pub help: &'static str,
    /// The default, in words.
    pub default: &'static str,
    access: Access,
}

/// How many values a setting takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettingKind {
    /// On or off; the bare name means on.
    Switch,
    Value,
    /// Joined by `;`, or given by repeating the setting.
    List,
}

type Set = fn(&mut Settings, &str) -> Result<(), String>;

/// How a row reaches its field.
#[derive(Debug)]
enum Access {
    Value(fn(&Settings) -> String, Set),
    Switch(fn(&Settings) -> bool, fn(&mut Settings) -> &mut bool),
    Patterns(fn(&Settings) -> &[Pattern], fn(&mut Settings) -> &mut Vec<Pattern>),
    /// Gets the joined items, adds one, and clears them all.
    List(fn(&Settings) -> String, Set, fn(&mut Settings)),
}

/// Every setting, in the order of the manual.
pub const SETTINGS: &[Setting] = &[
    Setting {
        short: Some('o'),
        ..row(
            ["file", "FILE", DEFAULT_FILE],
            "The trace to write; %p is the process id, %t the time",
            Access::Value(|s| s.file.clone(), set_file),
        )
    },
    row(
        ["overwrite", "", "off"],
        "Replace the trace if it exists",
        Access::Switch(|s| s.overwrite, |s| &mut s.overwrite),
    ),
    row(
        ["level", "LEVEL", "auto"],
        "`stacks` changes no class; `hooks` adds SQL, exact waits and hand-offs; `calls` adds exact \
         counts and times of methods; `auto` is the richest that this JVM will not notice",
        Access::Value(level::get, level::set),
    ),
    row(
        ["task", "TASK", "requests"],
        "`requests` for a server; `program`: each thread's outermost traced method is a root; \
         `native`: count JNI's calls in both directions; \
         `memory`: sample allocations too, and find leaks",
        Access::Value(
            |s| word_for(&TASKS, s.task),
            |s, word| choose("task", word, &TASKS).map(|task| s.task = task),
        ),
    ),
    row(
        ["include", "PATTERN", "the application's own code"],
        "Methods to trace",
        Access::Patterns(|s| &s.include, |s| &mut s.include),
    ),
    row(
        ["exclude", "PATTERN", "none"],
        "Methods not to trace",
        Access::Patterns(|s| &s.exclude, |s| &mut s.exclude),
    ),
    row(
        ["root", "PATTERN", "the built-in entry points"],
        "More methods that start a request; without include, only what they reach is traced",
        Access::Patterns(|s| &s.root, |s| &mut s.root),
    ),
    row(
        ["exact", "", "off"],
        "Trace every included method, trivial ones too, in every request, whatever the budget",
        Access::Switch(|s| s.exact, |s| &mut s.exact),
    ),
    row(
        ["bytecodes", "", "off"],
        "Count the bytecode instructions that each traced call executes; implies `exact`",
        Access::Switch(|s| s.bytecodes, |s| &mut s.bytecodes),
    ),
    row(
        ["budget", "SHARE", "3%"],
        "The share of the process's CPU time that tracing may add, or `off`",
        Access::Value(overhead::get_budget, overhead::set_budget),
    ),
    row(
        ["interval", "TIME", "10ms"],
        "The mean time between stack samples, or `off`; the budget may lengthen it",
        Access::Value(overhead::get_interval, overhead::set_interval),
    ),
    row(
        ["sample", "N", "1, or 100 with slow or task=memory"],
        "Keep the calls of one request in N, at random; the others are only counted and timed",
        Access::Value(overhead::get_sample, overhead::set_sample),
    ),
    row(
        ["slow", "TIME", "off"],
        "Keep the calls only of the requests that take this long, and of the sample",
        Access::Value(overhead::get_slow, overhead::set_slow),
    ),
    row(
        ["timing", "KIND", "full"],
        "`full`, or `sampled`: exact counts, and methods' times estimated by a ticker",
        Access::Value(
            |s| word_for(&TIMINGS, s.timing),
            |s, value| choose("value", value, &TIMINGS).map(|timing| s.timing = timing),
        ),
    ),
    row(
        ["buffer", "SIZE", "32m"],
        "The most memory for events that wait to be written",
        Access::Value(|s| format_size(s.buffer), set_buffer),
    ),
    row(
        ["probes", "KIND", "bytecode"],
        "`bytecode`, or JVMTI's far slower `events` (only at the JVM's start)",
        Access::Value(
            |s| word_for(&PROBES, s.probes),
            |s, value| choose("value", value, &PROBES).map(|probes| s.probes = probes),
        ),
    ),
    row(
        ["counters", "EVENT", "none"],
        "Perf events to count in each request, such as `cycles`, `hardware` or `software`",
        Access::List(
            |s| Counter::write_list(&s.counters),
            |s, name| Counter::read_list(name, &mut s.counters),
            |s| s.counters.clear(),
        ),
    ),
    row(
        ["phase", "PATTERN", "none"],
        "Methods whose calls each get their own perf counts, for `tracecast phases`",
        Access::Patterns(|s| &s.phase, |s| &mut s.phase),
    ),
    row(
        ["wrappers", "", "off"],
        "With task=native: wrap the application's native methods in Java ones as they load",
        Access::Switch(|s| s.wrappers, |s| &mut s.wrappers),
    ),
    row(
        ["paused", "", "off"],
        "Prepare classes as they load, but trace only on `tracecast record`, `top` or `start`",
        Access::Switch(|s| s.paused, |s| &mut s.paused),
    ),
    row(
        ["rotate", "SIZE|TIME", "never"],
        "Go on in a new file after this much (100mb) or this long (10min)",
        Access::Value(get_rotate, set_rotate),
    ),
    row(
        ["keep", "SIZE", "all"],
        "Delete the oldest files of a rotated trace, so that together they stay under this",
        Access::Value(
            |s| s.keep.map(format_size).unwrap_or_default(),
            |s, size| parse_size(size).map(|size| s.keep = Some(size)).map_err(|e| e.to_string()),
        ),
    ),
    row(
        ["max-size", "SIZE", "1g"],
        "Stop tracing before the trace is larger than this, or `off`; `keep` takes its place",
        Access::Value(|s| s.max_size.map_or("off".into(), format_size), set_max_size),
    ),
    row(
        ["watch", "NAME:PID", "none"],
        "Another process whose CPU time the model needs, such as database:4712",
        Access::List(watch::get, watch::set, |s| s.watch.clear()),
    ),
    row(
        ["alloc-interval", "SIZE", "512k with task=memory"],
        "Sample allocations, one for about every this many bytes",
        Access::Value(|s| s.memory.get_interval(), |s, size| s.memory.set_interval(size)),
    ),
    row(
        ["alloc-class", "CLASS", "all"],
        "Sample allocations, of these classes only, such as com.shop.* or byte[]",
        Access::List(
            |s| s.memory.get_classes(),
            |s, class| s.memory.add_class(class),
            |s| s.memory.classes.clear(),
        ),
    ),
    row(
        ["full-gc", "WHEN", "auto"],
        "When to collect the whole heap, to confirm leaks: at the trace's end if it holds under \
         1g (`auto`) or in any case (`always`), `never`, or this often (10min)",
        Access::Value(|s| s.memory.get_full_gc(), |s, when| s.memory.set_full_gc(when)),
    ),
    row(
        [CONFIG, "FILE", "none"],
        "A TOML file of settings, hooks and rules; other settings override it",
        // The file is read before any other setting is applied.
        Access::Value(
            |s| s.config.as_ref().map(|file| file.path.display().to_string()).unwrap_or_default(),
            |_, _| Ok(()),
        ),
    ),
];

const fn row(words: [&'static str; 3], help: &'static str, access: Access) -> Setting {
    let [name, value_name, default] = words;
    let kind = match access {
        Access::Switch(..) => SettingKind::Switch,
        Access::Patterns(..) | Access::List(..) => SettingKind::List,
        Access::Value(..) => SettingKind::Value,
    };
    Setting { name, short: None, kind, value_name, help, default, access }
}

impl Setting {
    pub(super) fn find(name: &str) -> Result<&'static Setting, String> {
        SETTINGS.iter().find(|setting| setting.name == name).ok_or_else(|| {
            unknown_name("setting", name, SETTINGS.iter().map(|setting| setting.name))
        })
    }

    /// The value as an option would give it; empty if there is none.
    pub(super) fn get(&self, settings: &Settings) -> String {
        match self.access {
            Access::Value(get, _) | Access::List(get, ..) => get(settings),
            Access::Switch(get, _) => if get(settings) { "on" } else { "off" }.to_owned(),
            Access::Patterns(get, _) => {
                get(settings).iter().map(Pattern::to_string).collect::<Vec<_>>().join(";")
            }
        }
    }

    /// Sets the value, or adds to it if it is a list.
    pub(super) fn set(&self, settings: &mut Settings, value: &str) -> Result<(), String> {
        let word = value.trim();
        match self.access {
            Access::Switch(_, field) => *field(settings) = word.is_empty() || parse_switch(word)?,
            _ if word.trim_matches(';').is_empty() => {
                return Err(format!("the value is empty; write {}={}", self.name, self.value_name));
            }
            Access::Value(_, set) => set(settings, value)?,
            Access::List(_, add, _) => {
                let mut items = word.split(';').filter(|item| !item.trim().is_empty());
                items.try_for_each(|item| add(settings, item))?;
            }
            Access::Patterns(_, field) => {
                for item in word.split(';').filter(|item| !item.trim().is_empty()) {
                    field(settings).push(item.parse::<Pattern>().map_err(|e| e.to_string())?);
                }
            }
        }
        Ok(())
    }

    pub(super) fn clear_list(&self, settings: &mut Settings) {
        match self.access {
            Access::Patterns(_, field) => field(settings).clear(),
            Access::List(.., clear) => clear(settings),
            Access::Value(..) | Access::Switch(..) => {}
        }
    }
}

pub(super) fn word_for<T: PartialEq>(words: &[(&str, T)], value: T) -> String {
    words.iter().filter(|(_, known)| *known == value).map(|(word, _)| *word).collect()
}

fn set_file(settings: &mut Settings, path: &str) -> Result<(), String> {
    if path.ends_with('/') {
        return Err(format!("`{path}` is a folder; add a name, as in {path}{DEFAULT_FILE}"));
    }
    if path.contains('\0') {
        return Err(format!("`{path}` holds a NUL character; remove it"));
    }
    path.clone_into(&mut settings.file);
    Ok(())
}

fn set_buffer(settings: &mut Settings, size: &str) -> Result<(), String> {
    let bytes = parse_size(size).map_err(|error| error.to_string())?;
    if !(4 << 10..=64 << 30).contains(&bytes) {
        return Err(format!("`{size}` is {bytes} bytes; give a size from 4k to 64g, such as 32m"));
    }
    settings.buffer = bytes;
    Ok(())
}

fn set_max_size(settings: &mut Settings, size: &str) -> Result<(), String> {
    let bytes = (!overhead::is_off(size)).then(|| parse_size(size)).transpose();
    settings.max_size = bytes.map_err(|error| error.to_string())?;
    match settings.max_size {
        Some(bytes @ ..0x10_0000) => {
            Err(format!("`{size}` is {bytes} bytes; give 1m or more, or off"))
        }
        _ => Ok(()),
    }
}

fn get_rotate(settings: &Settings) -> String {
    match settings.rotate {
        Some(Rotation::Bytes(bytes)) => format!("{bytes}b"),
        Some(Rotation::Time(time)) => format!("{}ms", time.as_millis()),
        None => String::new(),
    }
}

fn set_rotate(settings: &mut Settings, limit: &str) -> Result<(), String> {
    let has_unit = limit.ends_with(char::is_alphabetic);
    let is_ambiguous =
        limit.trim_start_matches(|c: char| !c.is_alphabetic()).eq_ignore_ascii_case("m");
    settings.rotate = Some(match (parse_size(limit), parse_duration(limit)) {
        _ if is_ambiguous => {
            return Err(format!("`{limit}` could be a size or a time; write mb or min"));
        }
        (Ok(bytes), _) if has_unit && bytes >= 64 << 10 => Rotation::Bytes(bytes),
        (_, Ok(time)) if time.as_secs() >= 1 => Rotation::Time(time),
        _ => {
            return Err(format!(
                "`{limit}` is neither a size from 64kb nor a time from 1s, such as 100mb or 10min"
            ));
        }
    });
    Ok(())
}
