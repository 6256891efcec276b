//! Opens traces, and reads everything in them but the requests.

mod chunks;
mod counters;
pub(crate) mod digest;
mod disturbances;
pub mod fleet;
pub(crate) mod limits;
pub mod load_file;
mod memory;
mod method_table;
pub mod names;
mod native;
mod pauses;
pub mod progress;
mod stack_samples;
pub mod totals;
mod trace_file;
mod waits;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use rustc_hash::FxHashSet;
use tracecast_control::{Rules, read_text};
use tracecast_trace::{Level, Ticks};

pub use counters::unavailable_counters;
pub use disturbances::Disturbances;
pub use memory::MemoryRecords;
pub use native::NativeRecords;
pub use pauses::Pauses;
pub use stack_samples::{StackSample, StackSamples};
pub use trace_file::TraceFile;
pub use waits::{Destination, WaitRecords};

use crate::input::fleet::refuse_copies;
use crate::input::names::{Method, Names};
use crate::input::progress::Pass;

const LARGEST_CONFIG: u64 = 4 << 20;

/// How to read traces.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Leave the probes' cost in the figures.
    pub raw: bool,
    /// A settings file whose rules replace those stored in the traces.
    pub config: Option<PathBuf>,
    pub window: Window,
    /// Read the traces as if they had no stack samples.
    pub no_samples: bool,
}

/// Selects the requests that start in a period of a trace. In [`Options`] it is counted from each
/// trace's own start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Window {
    pub from: Option<Ticks>,
    pub to: Option<Ticks>,
}

impl Window {
    pub fn contains(&self, moment: Ticks) -> bool {
        self.from.is_none_or(|from| from <= moment) && self.to.is_none_or(|to| moment < to)
    }

    /// The earlier of `end` and its own.
    pub fn cut(&self, end: Ticks) -> Ticks {
        self.to.map_or(end, |to| to.min(end))
    }

    pub fn covers(&self, start: Ticks, end: Ticks) -> bool {
        self.contains(start) && self.to.is_none_or(|to| end <= to)
    }
}

/// One or more traces, read as one. Their ids differ, so they are merged by name.
#[derive(Debug)]
pub struct Traces {
    pub files: Vec<TraceFile>,
    pub names: Names,
    pub raw: bool,
    /// Some rule names requests by a method that the unsampled ones may not mention.
    pub(crate) has_new_method_rules: bool,
    /// What reading the records showed to be amiss.
    pub warnings: Vec<String>,
}

impl Traces {
    /// Each path is a trace or a folder of them.
    pub fn open(paths: &[PathBuf], options: &Options) -> Result<Self> {
        let mut names = Names::default();
        let mut files = Vec::new();
        let paths = list_files(paths)?;
        let _pass = Pass::begin("Opening", paths.iter().flat_map(fs::metadata).map(|it| it.len()));
        for path in paths {
            files.push(TraceFile::read(path, options, &mut names)?);
        }
        let is_dated =
            |file: &&TraceFile| file.recording.started.0 != 0 && !file.samples.is_empty();
        refuse_copies(files.iter().filter(is_dated))?;
        let mut warnings = Vec::new();
        let rules = match &options.config {
            Some(path) => {
                Rules::from_toml(&read_text(path, LARGEST_CONFIG)?, &path.display().to_string())?
            }
            None => stored_rules(&files, &mut warnings),
        };
        let has_new_method_rules = files.iter().any(|file| lacks_method_rules(file, &rules));
        names.apply(rules)?;
        files.iter_mut().for_each(|file| file.stack_samples.name_waits(&names));
        // One that any trace lost would have a partial count in their sum.
        let untraced = FxHashSet::from_iter(files.iter().flat_map(|file| {
            file.removals().flat_map(|removal| removal.methods.iter().map(|&id| file.method(id)))
        }));
        files.iter_mut().for_each(|file| file.methods.hide(&untraced));
        Ok(Self { files, names, raw: options.raw, has_new_method_rules, warnings })
    }

    /// The lowest of their levels.
    pub fn level(&self) -> Level {
        self.files.iter().map(|file| file.level).min().unwrap_or_default()
    }

    /// Whether all of them would have recorded a request's JDBC calls.
    pub fn records_sql(&self) -> bool {
        self.level() >= Level::Hooks
    }

    /// Reads each file once for each of `windows`, in place of its own.
    pub(crate) fn read_again(&mut self, windows: &[Window]) -> Result<()> {
        for file in std::mem::take(&mut self.files) {
            for &window in windows {
                let no_samples = file.stack_samples.all().is_empty();
                let options = Options { window, no_samples, ..Options::default() };
                let again = TraceFile::read(file.path.clone(), &options, &mut self.names)?;
                self.files.push_mut(again).stack_samples.name_waits(&self.names);
            }
        }
        Self::hide_alike(&mut [self]);
        Ok(())
    }

    /// Hides in all of them each method that one hides, so that they can be compared.
    pub(crate) fn hide_alike(all: &mut [&mut Self]) {
        let name = |names: &Names, method| {
            let method: &Method = &names.methods[method];
            (method.full_name.clone(), method.descriptor.clone())
        };
        let mut hidden = FxHashSet::default();
        for Self { files, names, .. } in all.iter().map(|traces| &**traces) {
            for file in files {
                let ids = file.removals().flat_map(|removal| &removal.methods);
                hidden.extend(ids.map(|&id| name(names, file.method(id))));
            }
        }
        for Self { files, names, .. } in all.iter_mut().map(|traces| &mut **traces) {
            for file in files {
                let methods =
                    file.methods.methods().filter(|&it| hidden.contains(&name(names, it)));
                let methods = methods.collect();
                file.methods.hide(&methods);
            }
        }
    }
}

fn lacks_method_rules(file: &TraceFile, rules: &Rules) -> bool {
    let text = file.recording.config.as_deref().unwrap_or_default();
    let stored = Rules::from_toml(text, "").unwrap_or_default().transactions;
    let mut wanted = rules.transactions.iter().filter(|rule| rule.method.is_some());
    wanted.any(|rule| stored.iter().all(|old| old.method != rule.method))
}

/// Merged figures need one set of names and categories, so the first trace with rules gives them.
fn stored_rules(files: &[TraceFile], warnings: &mut Vec<String>) -> Rules {
    let mut chosen: Option<(&Path, Rules)> = None;
    for file in files {
        let Some(text) = &file.recording.config else { continue };
        let path = file.path.display();
        match (Rules::from_toml(text, "its settings"), &chosen) {
            (Err(error), _) => warnings.push(format!(
                "the rules stored in {path} are left out ({error}); give others with --config"
            )),
            (Ok(rules), None) => chosen = Some((&file.path, rules)),
            (Ok(rules), Some((first, in_force))) if rules != *in_force => warnings.push(format!(
                "{path} has other rules than {}, whose rules apply to all; choose with --config",
                first.display()
            )),
            (Ok(_), Some(_)) => {}
        }
    }
    chosen.map(|(_, rules)| rules).unwrap_or_default()
}

/// A file that is named twice, say by itself and by its folder, counts once.
fn list_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        let metadata =
            fs::metadata(path).map_err(|error| anyhow!("{}: {error}", path.display()))?;
        if metadata.is_dir() {
            files.extend(list_folder(path)?);
        } else {
            ensure!(
                metadata.is_file(),
                "{} is a pipe or a device, and a trace is read twice: save it to a file first",
                path.display()
            );
            files.push(path.clone());
        }
    }
    let mut seen = FxHashSet::default();
    files.retain(|file| seen.insert(fs::canonicalize(file).unwrap_or_else(|_| file.clone())));
    Ok(files)
}

fn list_folder(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>())
        .with_context(|| format!("the folder {} cannot be listed", folder.display()))?;
    files.retain(|path| path.extension().is_some_and(|ending| ending == "tct") && path.is_file());
    files.sort();
    ensure!(
        !files.is_empty(),
        "the folder {} holds no .tct file: record one with `tracecast run -o FILE -- java ...`",
        folder.display()
    );
    Ok(files)
}
