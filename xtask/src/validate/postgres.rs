//! A PostgreSQL server of the experiment's own.

use std::fs::{self, File, Permissions};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::process::Child;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::harness::{Execute, Run};

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;
const START_TIMEOUT: Duration = Duration::from_secs(60);

/// It stops when it is dropped, or when this process is gone.
pub struct Postgres {
    child: Child,
    port: u16,
}

impl Postgres {
    pub fn start(run: &Run, core: usize) -> Result<Self> {
        let programs = programs().context("there is no `initdb`: install PostgreSQL's server")?;
        let folder = run.empty_folder("postgres")?;
        let is_root = folder.metadata()?.uid() == 0;
        if is_root {
            fs::set_permissions(&run.folder, Permissions::from_mode(0o711))?;
            chown(&folder, Some(NOBODY), Some(NOBODY))?;
        }
        let program = |name: &str| {
            let mut it = command!("taskset", "-c", core, "setpriv", "--pdeathsig=INT");
            if is_root {
                it.args([format!("--reuid={NOBODY}"), format!("--regid={NOBODY}")]);
                it.arg("--clear-groups");
            }
            it.arg(programs.join(name)).current_dir(&folder).env("PGDATA", "data");
            it
        };
        let account = ["--username=harness", "--auth=trust", "--no-locale", "--no-sync"];
        program("initdb").args(account).read()?;
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
        let address = ["-h", "127.0.0.1", "-p", &port.to_string()];
        let log = folder.join("log");
        // Like H2 in memory, it waits for no disk.
        let mut server = program("postgres");
        server.args(address).args(["-F", "-k", ""]).stderr(File::create(&log)?);
        let mut it = Self { child: server.spawn()?, port };
        let began = Instant::now();
        while !fs::read_to_string(&log)?.contains("ready to accept connections") {
            ensure!(
                it.child.try_wait()?.is_none() && began.elapsed() < START_TIMEOUT,
                "postgres ended, or was not ready in {START_TIMEOUT:?}:\n{}",
                fs::read_to_string(&log)?
            );
            sleep(Duration::from_millis(100));
        }
        Ok(it)
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id().cast_signed())
    }

    pub fn jdbc_url(&self) -> String {
        format!("jdbc:postgresql://127.0.0.1:{}/postgres?user=harness", self.port)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) && kill(self.pid(), Signal::SIGINT).is_ok() {
            self.child.wait().ok();
        }
    }
}

/// Debian keeps them off the path.
fn programs() -> Option<PathBuf> {
    let versions = Path::new("/usr/lib/postgresql").read_dir().into_iter().flatten().flatten();
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut folders = std::env::split_paths(&path).chain(versions.map(|it| it.path().join("bin")));
    folders.find(|folder| folder.join("initdb").exists())
}
