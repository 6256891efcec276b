//! A PostgreSQL server of the test's own, in a temporary folder.

use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;
use tracecast_tests::run;

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65_534;

pub struct Postgres {
    programs: PathBuf,
    folder: TempDir,
    port: u16,
}

impl Postgres {
    /// `None` if it is neither on the `PATH` nor where Debian puts it.
    pub fn start() -> Option<Self> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let versions = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let mut folders =
            std::env::split_paths(&path).chain(versions.map(|version| version.path().join("bin")));
        let programs = folders.find(|folder| folder.join("initdb").exists())?;
        let port =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
        let server = Self { programs, folder: TempDir::new().unwrap(), port };
        if rustix::process::geteuid().is_root() {
            chown(server.folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let account = ["--username=trade", "--auth=trust", "--no-locale", "--no-sync"];
        run(server.program("initdb").args(account)).assert_success();
        let options = format!("-F -p {port} -h 127.0.0.1 -k ''");
        run(server.program("pg_ctl").args(["start", "--log=log", "-o", &options])).assert_success();
        Some(server)
    }

    fn program(&self, name: &str) -> Command {
        let mut command = Command::new(self.programs.join(name));
        command.current_dir(self.folder.path()).env("PGDATA", "data");
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    pub fn url(&self) -> String {
        format!("jdbc:postgresql://127.0.0.1:{}/postgres?user=trade", self.port)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // This fails only if it never started.
        let _ = self.program("pg_ctl").args(["stop", "--mode=immediate"]).output();
    }
}
