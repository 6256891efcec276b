//! What to trace and where to write it, from agent options, flags or a file.

mod file_name;
mod level;
mod options;
mod overhead;
mod table;
mod watch;

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

pub use level::Level;
pub use table::{SETTINGS, Setting, SettingKind};

use crate::document::{Document, Field, Table};
use crate::hook::{Hook, Role};
use crate::protocol::Wishes;
use crate::{
    Counter, FullGc, MemorySettings, Pattern, Rules, SettingsError, read_text, unknown_name,
};

/// The setting that names the file, which a file cannot set itself.
const CONFIG: &str = "config";
/// The keys of a settings file that hold rows and not settings.
const ROW_KEYS: [&str; 3] = ["hook", "category", "transaction"];
const LARGEST_FILE: u64 = 4 << 20;

/// Every setting's value. [`SETTINGS`] says what each means.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The trace's path, with `%p` and `%t` still in it.
    pub file: String,
    /// `None` leaves the choice to the agent.
    pub level: Option<Level>,
    pub task: Task,
    pub include: Vec<Pattern>,
    pub exclude: Vec<Pattern>,
    pub root: Vec<Pattern>,
    /// Always on with `bytecodes`.
    pub exact: bool,
    pub bytecodes: bool,
    /// The share of the process's CPU time that tracing may add.
    pub budget: Option<f64>,
    /// One request in this many keeps its calls.
    pub sample: Option<u32>,
    /// A request that takes this long keeps its calls too.
    pub slow: Option<Duration>,
    pub timing: Timing,
    /// The mean time between two stack samples, unless the budget lengthens it.
    pub interval: Option<Duration>,
    pub counters: Vec<Counter>,
    pub phase: Vec<Pattern>,
    /// In bytes.
    pub buffer: u64,
    pub probes: Probes,
    pub wrappers: bool,
    pub overwrite: bool,
    pub paused: bool,
    pub rotate: Option<Rotation>,
    /// The most bytes that the files of a rotated trace take together.
    pub keep: Option<u64>,
    /// Without `keep`, tracing stops before the trace has more bytes than this.
    pub max_size: Option<u64>,
    /// Other processes to sample: a name and a process id for each.
    pub watch: Vec<(String, u32)>,
    pub memory: MemorySettings,
    pub config: Option<ConfigFile>,
    /// The user's `[[hook]]` rows.
    pub hooks: Vec<Hook>,
    pub rules: Rules,
}

/// What starts a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// A server's entry points.
    Requests,
    /// Each thread's outermost traced method.
    Program,
    /// Entry points and `main`. Calls into and out of native code are counted on every thread.
    Native,
    /// As `Requests`, and allocations are sampled.
    Memory,
}

impl Task {
    /// Whether requests are followed from thread to thread, and their locks are timed.
    pub fn follows_requests(self) -> bool {
        matches!(self, Self::Requests | Self::Memory)
    }
}

/// How method entry and exit are intercepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probes {
    Bytecode,
    Events,
}

/// Which calls read the clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    Full,
    /// Those that are running when a ticker ticks, and the hooks'.
    Sampled,
}

/// When a trace goes on in a new file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rotation {
    Bytes(u64),
    Time(Duration),
}

/// The settings file as it was read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConfigFile {
    /// Absolute, so that a JVM in another directory finds the same file.
    pub path: PathBuf,
    pub text: String,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            file: table::DEFAULT_FILE.to_owned(),
            level: None,
            task: Task::Requests,
            include: Vec::new(),
            exclude: Vec::new(),
            root: Vec::new(),
            exact: false,
            bytecodes: false,
            budget: Some(0.03),
            sample: None,
            slow: None,
            timing: Timing::Full,
            interval: Some(Duration::from_millis(10)),
            counters: Vec::new(),
            phase: Vec::new(),
            buffer: 32 << 20,
            probes: Probes::Bytecode,
            wrappers: false,
            overwrite: false,
            paused: false,
            rotate: None,
            keep: None,
            max_size: Some(1 << 30),
            watch: Vec::new(),
            memory: MemorySettings::default(),
            config: None,
            hooks: Vec::new(),
            rules: Rules::default(),
        }
    }
}

impl Settings {
    /// Reads `name=value,name=value`. A bare switch is on, and `\,` is a comma within a value.
    pub fn from_agent_options(options: &str) -> Result<Settings, SettingsError> {
        Settings::from_pairs(options::split(options)?)
    }

    /// Reads the file that `config` names, if any, and lays the other pairs over it. A list in the
    /// pairs replaces the file's; a repeated list grows. A switch with an empty value is on.
    pub fn from_pairs(
        pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Settings, SettingsError> {
        Settings::default().with(&Wishes::read(pairs)?)
    }

    /// These settings with `wishes` laid over them: first their file's, then their options.
    pub fn with(mut self, wishes: &Wishes) -> Result<Settings, SettingsError> {
        let earlier_level = self.level.take();
        if let Some(config) = &wishes.config {
            self.read_toml(&config.text, &config.path.display().to_string())?;
            self.config = Some(config.clone());
        }
        let mut given = Vec::new();
        for (name, value) in &wishes.options {
            let setting = Setting::find(name).map_err(SettingsError::new)?;
            setting.clear_list(&mut self);
            given.push((setting, value));
        }
        for (setting, value) in given {
            let refuse = |why| SettingsError::new(format!("`{}`: {why}", setting.name));
            setting.set(&mut self, value).map_err(refuse)?;
        }
        self.exact |= self.bytecodes;
        let names_level = wishes.options.iter().any(|(name, _)| name == "level");
        self.level = self.level.or(earlier_level.filter(|&it| !names_level && self.allows(it)));
        self.check_level().map_err(SettingsError::new)?;
        self.check_together().map_err(SettingsError::new)?;
        Ok(self)
    }

    /// Whether each thread's outermost traced method starts a request.
    pub fn any_method_is_a_root(&self) -> bool {
        self.task == Task::Program
            || self.task == Task::Native && !self.traces_only_ways_to_natives()
    }

    /// Whether a root's request lasts until the future or the stream that it returns is complete.
    pub fn awaits_results(&self) -> bool {
        let has_entry = || self.hooks.iter().any(|hook| hook.role == Role::Entry);
        self.task.follows_requests() && (!self.root.is_empty() || has_entry())
    }

    /// Whether `task=native` is left to choose the few Java methods that it needs.
    pub fn traces_only_ways_to_natives(&self) -> bool {
        self.task == Task::Native && self.include.is_empty() && !self.exact
    }

    fn check_together(&self) -> Result<(), &'static str> {
        if self.bytecodes && self.probes == Probes::Events {
            return Err("`bytecodes` are counted by rewritten code; remove `probes=events`");
        }
        if self.bytecodes && self.one_in() > 1 {
            return Err("`bytecodes` counts every request; remove `sample` and `slow`");
        }
        self.check_sampling()?;
        let collects = !matches!(self.memory.full_gc, FullGc::Auto | FullGc::Never);
        if collects && self.allocation_interval().is_none() {
            return Err("`full-gc` confirms the leaks that task=memory finds; set that too");
        }
        match (self.rotate, self.keep) {
            (None, Some(_)) => Err("`keep` caps the files of a rotated trace; set `rotate` too"),
            (Some(Rotation::Bytes(file)), Some(all)) if all / 2 < file => {
                Err("`keep` must hold at least two files of the size that `rotate` gives; raise it")
            }
            (Some(_), _) if self.task == Task::Program => {
                Err("a program's roots last too long to be split among files; remove `rotate`")
            }
            (Some(_), _) if self.task == Task::Native => {
                Err("task=native traces `main`, which cannot be split among files; remove `rotate`")
            }
            _ if self.wrappers && self.task != Task::Native => {
                Err("`wrappers` are for counting native methods; set task=native too")
            }
            _ => Ok(()),
        }
    }

    fn read_toml(&mut self, text: &str, file_name: &str) -> Result<(), SettingsError> {
        let document = Document::parse(text, file_name)?;
        let root = document.root()?;
        check_file_keys(&root)?;
        for setting in SETTINGS {
            let Some(field) = root.get(setting.name) else { continue };
            setting.clear_list(self);
            let values =
                if setting.kind == SettingKind::List { field.items() } else { vec![field] };
            for value in values {
                value.parse_with(|text| setting.set(self, text))?;
            }
        }
        self.hooks = root.list("hook", Field::deserialize)?;
        self.rules = Rules::read(&root)?;
        Ok(())
    }

    /// The options that [`Settings::from_agent_options`] turns back into these settings.
    pub fn to_agent_options(&self) -> String {
        let defaults = Settings::default();
        // A default value must be spelled out when it may have to override the file.
        let needed = |setting: &Setting, value: &str| {
            !value.is_empty() && (self.config.is_some() || value != setting.get(&defaults))
        };
        options::join(self.values().filter(|(setting, value)| needed(setting, value)))
    }

    /// The name and value of every setting that has one, defaults included.
    pub fn describe(&self) -> Vec<(String, String)> {
        let set = self.values().filter(|(_, value)| !value.is_empty());
        set.map(|(setting, value)| (setting.name.to_owned(), value)).collect()
    }

    /// The mean of the bytes between two sampled allocations, if any are to be sampled.
    pub fn allocation_interval(&self) -> Option<u64> {
        let is_wanted = self.task == Task::Memory || !self.memory.classes.is_empty();
        self.memory.interval.or(is_wanted.then_some(MemorySettings::DEFAULT_INTERVAL))
    }

    /// `file`, with `%p` replaced by `pid`, `%t` by `now` in UTC, and `%%` by `%`.
    pub fn trace_path(&self, pid: u32, now: SystemTime) -> PathBuf {
        file_name::expand(&self.file, pid, now).into()
    }

    /// Whether a file of this name may be a part of a trace that was written under `file`.
    pub fn may_name_file(&self, name: &str) -> bool {
        file_name::may_give(&self.file, name)
    }

    fn values(&self) -> impl Iterator<Item = (&'static Setting, String)> {
        SETTINGS.iter().map(|setting| (setting, setting.get(self)))
    }
}

impl Wishes {
    /// Reads the file that `config` names, if any. [`Settings::with`] checks the rest.
    pub fn read(
        pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Wishes, SettingsError> {
        let pairs = pairs.into_iter();
        let options: Vec<(String, String)> =
            pairs.map(|(name, value)| (name.as_ref().into(), value.as_ref().into())).collect();
        let read = |path: &Path| {
            let text = read_text(path, LARGEST_FILE)?;
            let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
            Ok::<_, SettingsError>(ConfigFile { path, text })
        };
        let named = options.iter().rfind(|(name, path)| name == CONFIG && !path.is_empty());
        let config = named.map(|(_, path)| read(Path::new(path))).transpose()?;
        Ok(Wishes { options, config, duration_ns: None })
    }
}

pub(crate) fn check_file_keys(root: &Table<'_>) -> Result<(), SettingsError> {
    let known = || SETTINGS.iter().map(|setting| setting.name).chain(ROW_KEYS);
    for field in root.fields() {
        if field.key() == CONFIG {
            return Err(field.key_error("one settings file cannot name another; merge the two"));
        }
        if !known().any(|name| name == field.key()) {
            return Err(field.key_error(unknown_name("setting", field.key(), known())));
        }
    }
    Ok(())
}
