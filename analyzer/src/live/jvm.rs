//! What can be learned about a HotSpot JVM without touching it.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use super::Process;
use super::file_system::{FileSystem, inside};
use super::launch::Launch;
use super::perf_data::PerfData;

pub struct Jvm {
    /// The path by which it has loaded Tracecast's library, if it has.
    pub agent: Option<PathBuf>,
    pub(super) files: FileSystem,
    pub(super) launch: Launch,
    pub(super) perf_data: Option<PerfData>,
    library: PathBuf,
}

impl Jvm {
    pub fn of(process: &Process) -> Result<Self> {
        process.check_running()?;
        Self::find(process)?.ok_or_else(|| not_a_jvm(process))
    }

    /// `None` if the process has not mapped HotSpot's library.
    pub fn find(process: &Process) -> Result<Option<Self>> {
        let maps = match process.read("maps") {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                process.check_permitted()?;
                Err(error).context("that needs root, and in a container CAP_SYS_PTRACE")
            }
            maps => maps.map_err(Into::into),
        };
        let maps = maps.with_context(|| format!("process {} cannot be inspected", process.pid))?;
        let paths = || {
            let paths = maps.lines().filter_map(|line| Some(&line[line.find('/')?..]));
            paths.map(|path| Path::new(path.strip_suffix(" (deleted)").unwrap_or(path)))
        };
        let named = |path: &Path, start| {
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(start))
        };
        let mapped = |start| paths().find(|it| named(it, start)).map(|it| inside(process, it));
        // OpenJ9 has a library of the same name.
        let (Some(library), None) = (mapped("libjvm.so"), mapped("libj9vm")) else {
            return Ok(None);
        };
        let files = FileSystem::of(process)?;
        // A monitoring tool maps the counters of other JVMs too.
        let counters = paths().find(|path| {
            path.ends_with(process.own_pid.to_string())
                && path.parent().is_some_and(|folder| named(folder, "hsperfdata_"))
        });
        let perf_data =
            counters.and_then(|path| PerfData::parse(&files.read(&inside(process, path))?));
        let [command, environment] =
            ["cmdline", "environ"].map(|name| process.read(name).unwrap_or_default());
        let launch = Launch::read(&command, &environment, |path| files.read_text(path));
        Ok(Some(Self { agent: mapped("libtracecast"), files, launch, perf_data, library }))
    }

    /// From its counters, or else from the `release` file in its home.
    pub fn java_version(&self) -> Option<String> {
        let in_home = |home: &Path| {
            let release = self.files.read_text(&home.join("release"))?;
            let version = release.lines().find_map(|line| line.strip_prefix("JAVA_VERSION="))?;
            Some(version.trim_matches('"').to_owned())
        };
        // The library is in lib/server, or for Java 8 in jre/lib/amd64/server.
        let counted = self.perf_data.as_ref().and_then(PerfData::java_version).map(str::to_owned);
        counted.or_else(|| self.library.ancestors().skip(3).take(3).find_map(in_home))
    }

    /// The main class or jar. Its arguments are left out, since they may hold secrets.
    pub fn main(&self) -> Option<&str> {
        self.launch.main.as_deref().or_else(|| self.perf_data.as_ref()?.main())
    }

    /// Whether this absolute path means the same file to the JVM as to this command.
    pub fn shares(&self, path: &Path) -> bool {
        self.files.shares(path)
    }
}

pub fn not_a_jvm(process: &Process) -> anyhow::Error {
    let (pid, name) = (process.pid, process.name());
    anyhow!("process {pid} ({name}) is not a HotSpot JVM; `tracecast ps` lists those")
}
