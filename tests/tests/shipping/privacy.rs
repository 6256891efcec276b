//! What Tracecast makes is its user's alone, and it writes through nothing that another has planted.

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, lchown, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::fs::{CWD, FileType, Mode, OFlags, mknodat};
use tempfile::TempDir;
use tracecast_tests::{
    Jdk, Jvm, Output, Running, Trace, agent, assert_contains, run, scratch, skip, tracecast,
};

use crate::fixtures::fixture;

const NOBODY: u32 = 65534;
const NO_UMASK: [&str; 4] = ["sh", "-c", "umask 0 && exec \"$@\"", "sh"];
const PLANTED: &str = "that another user put in a shared folder";

/// A folder that all can write to, beside a private one that holds the file `kept`. It is not
/// sticky, so that the kernel's own protection of links is no help.
struct Shared(TempDir);

impl Shared {
    fn new() -> Self {
        let shared = Self(scratch());
        fs::create_dir(shared.path("")).unwrap();
        fs::set_permissions(shared.path(""), Permissions::from_mode(0o777)).unwrap();
        fs::create_dir(shared.private("")).unwrap();
        fs::write(shared.private("kept"), "precious").unwrap();
        shared
    }

    /// With what another user has left there. That takes root.
    fn planted() -> Option<Self> {
        if !rustix::process::geteuid().is_root() {
            skip("only root can make the files of another user");
            return None;
        }
        let shared = Self::new();
        shared.make_pipe("pipe");
        symlink(shared.private("kept"), shared.path("link")).unwrap();
        symlink(shared.private("absent"), shared.path("dangling")).unwrap();
        symlink(shared.private(""), shared.path("folder")).unwrap();
        symlink("/dev/null", shared.path("device")).unwrap();
        for name in ["pipe", "link", "dangling", "folder", "device"] {
            shared.give_away(name);
        }
        symlink("link", shared.path("own")).unwrap();
        Some(shared)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("shared").join(name)
    }

    fn private(&self, name: &str) -> PathBuf {
        self.0.path().join("private").join(name)
    }

    fn give_away(&self, name: &str) {
        lchown(self.path(name), Some(NOBODY), Some(NOBODY)).unwrap();
    }

    fn make_pipe(&self, name: &str) {
        mknodat(CWD, self.path(name), FileType::Fifo, Mode::from(0o666), 0).unwrap();
    }

    /// While this is open, a writer does not wait.
    fn listen(&self, pipe: &str) -> File {
        let flags = OFlags::NONBLOCK.bits() as i32;
        File::options().read(true).custom_flags(flags).open(self.path(pipe)).unwrap()
    }

    /// `TRACE` stands for a stored trace.
    fn command(&self, line: &str) -> Command {
        let (mut command, trace) = (Command::new(NO_UMASK[0]), fixture("v1-bytecodes.tct"));
        let words =
            line.split(' ').map(|word| if word == "TRACE" { &trace } else { Path::new(word) });
        command.args(&NO_UMASK[1..]).arg(tracecast().get_program()).args(words);
        command.current_dir(self.path("")).env("XDG_CACHE_HOME", self.0.path());
        command
    }

    fn run(&self, line: &str) -> Output {
        run(&mut self.command(line))
    }

    #[track_caller]
    fn assert_refuses(&self, line: &str, message: &str) {
        let output = self.run(line);
        assert!(output.status.code() == Some(1) && output.stderr.contains(message), "{output}");
        self.assert_private_folder_is_untouched();
    }

    #[track_caller]
    fn assert_private_folder_is_untouched(&self) {
        assert_eq!(fs::read_dir(self.private("")).unwrap().count(), 1);
        assert_eq!(fs::read_to_string(self.private("kept")).unwrap(), "precious");
    }

    /// A program of three requests, with the agent told to replace `name`.
    fn shop(&self, name: &str) -> Jvm {
        let (agent, file) = (agent().display(), self.path(name));
        let flag = format!("-agentpath:{agent}=file={},overwrite,root=Shop::buy", file.display());
        Jdk::newest().program("Shop").unchecked().through(NO_UMASK).flags([flag])
    }
}

fn mode(path: impl AsRef<Path>) -> u32 {
    fs::symlink_metadata(path).unwrap().mode() & 0o7777
}

fn received(mut pipe: File) -> String {
    let mut bytes = Vec::new();
    pipe.read_to_end(&mut bytes).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A JVM that waits for orders, with the agent paused.
fn desk() -> Running {
    let mut jvm =
        Jdk::newest().program("LiveDesk").unchecked().through(NO_UMASK).agent("paused").start();
    jvm.send_line("#1 serve 1");
    jvm.await_line("#1 ");
    jvm
}

#[test]
fn traces_the_socket_and_the_library_are_private_whatever_the_umask() {
    let (shared, mut desk) = (Shared::new(), desk());
    let pid = desk.id();
    assert_eq!(mode(format!("/tmp/.tracecast_pid{pid}")), 0o600);

    for name in ["replaced.tct", "reused.tct"] {
        fs::write(shared.path(name), "old").unwrap();
        fs::set_permissions(shared.path(name), Permissions::from_mode(0o666)).unwrap();
    }
    shared.run(&format!("record {pid} -d 10ms -o recorded.tct")).assert_success();
    shared.run(&format!("record {pid} -d 10ms -o replaced.tct --overwrite")).assert_success();
    shared.run(&format!("start {pid} -o reused.tct --overwrite")).assert_success();
    let rotated = "-o started.tct --rotate 1s --root LiveDesk$Shop::request";
    shared.run(&format!("start {pid} {rotated}")).assert_success();
    desk.poll("a second file", |desk| {
        desk.send_line("#2 serve 1");
        shared.path("started.1.tct").exists().then_some(())
    });
    shared.run(&format!("stop {pid}")).assert_success();
    for name in ["recorded", "replaced", "reused", "started", "started.1"] {
        assert_eq!(mode(shared.path(&format!("{name}.tct"))), 0o600, "{name}");
    }
    desk.wait().assert_success();

    let library = PathBuf::from(shared.run("agent-path").assert_success().stdout.trim_end());
    assert_eq!((mode(&library), mode(library.parent().unwrap())), (0o500, 0o700));
}

#[test]
fn no_command_replaces_a_trace_unasked() {
    let (shared, desk) = (Shared::new(), desk());
    let (pid, old) = (desk.id(), fs::read(fixture("v1-sampled.tct")).unwrap());
    fs::write(shared.path("old.tct"), &old).unwrap();
    shared.assert_refuses("run -o old.tct -- true", "old.tct exists");
    shared.assert_refuses(&format!("record {pid} -d 10ms -o old.tct"), "old.tct exists");
    let started = shared.run(&format!("start {pid} -o old.tct"));
    assert_contains(&started.assert_success().stdout, "old.1.tct");
    desk.wait().assert_success();
    symlink("old.tct", shared.path("alias")).unwrap();
    for writer in WRITERS {
        for name in ["old.tct", "alias"] {
            shared.assert_refuses(&format!("{writer} -o {name} --overwrite"), "is a trace");
        }
    }
    assert_eq!(fs::read(shared.path("old.tct")).unwrap(), old);
}

/// The commands that write something other than a trace.
const WRITERS: [&str; 5] = [
    "report TRACE --simulate 0",
    "diff TRACE TRACE",
    "model TRACE",
    "phases TRACE",
    "export TRACE --format folded",
];

#[test]
fn no_command_writes_through_what_another_user_planted() {
    let Some(shared) = Shared::planted() else { return };
    let (desk, pipe) = (desk(), shared.listen("pipe"));
    let record = format!("record {} -d 10ms", desk.id());
    for name in ["link", "dangling", "device", "pipe", "folder/kept", "folder/new", "own"] {
        for flags in [format!("-o {name}"), format!("-o {name} --overwrite")] {
            for writer in WRITERS.iter().chain([&record.as_str()]) {
                shared.assert_refuses(&format!("{writer} {flags}"), PLANTED);
            }
            shared.assert_refuses(&format!("run {flags} -- true"), PLANTED);
        }
    }
    assert_eq!(received(pipe), "");
    desk.wait().assert_success();

    shared.assert_refuses("export TRACE --format parquet -o folder", PLANTED);
    fs::create_dir(shared.path("tables")).unwrap();
    symlink(shared.private(""), shared.path("tables/calls")).unwrap();
    shared.give_away("tables/calls");
    shared.give_away("tables");
    shared.assert_refuses("export TRACE --format parquet -o tables --overwrite", PLANTED);

    let mut unpack = shared.command("agent-path");
    unpack.env("XDG_CACHE_HOME", shared.path("folder")).env("TMPDIR", shared.path("folder"));
    assert_contains(&run(&mut unpack).stderr, PLANTED);
    shared.assert_private_folder_is_untouched();
}

#[test]
fn the_users_own_links_and_pipes_are_written_through() {
    let shared = Shared::new();
    let export = |flags: &str| shared.run(&format!("export TRACE --format folded {flags}"));
    let stacks = export("-o /dev/stdout").assert_success().stdout.clone();
    assert_contains(&stacks, "Stall::pay");

    symlink("../private", shared.path("folder")).unwrap();
    export("-o folder/new").assert_success();
    assert_eq!(fs::read_to_string(shared.private("new")).unwrap(), stacks);

    shared.make_pipe("pipe");
    let pipe = shared.listen("pipe");
    export("-o pipe").assert_success();
    assert_eq!(received(pipe), stacks);

    symlink("loop", shared.path("loop")).unwrap();
    assert_contains(&export("-o loop --overwrite").stderr, "is in a loop of links");
}

#[test]
fn the_agent_takes_another_name_than_one_that_is_planted() {
    let Some(shared) = Shared::planted() else { return };
    let pipe = shared.listen("pipe");
    fs::hard_link(shared.private("kept"), shared.path("hard")).unwrap();
    fs::write(shared.path("empty"), "").unwrap();
    shared.give_away("empty");
    for name in ["link", "dangling", "pipe", "hard", "empty"] {
        assert_contains(&shared.shop(name).run().assert_success().stderr, "is taken");
        let taken = shared.path(&format!("{name}.1"));
        assert_eq!((mode(&taken), &Trace::at(taken).info()["requests"]), (0o600, &3.into()));
        shared.assert_private_folder_is_untouched();
    }
    assert_eq!(received(pipe), "");
    assert_eq!(fs::read(shared.path("empty")).unwrap(), b"");
}

#[test]
fn the_agent_goes_through_no_planted_link_to_a_folder() {
    let Some(shared) = Shared::planted() else { return };
    assert_contains(&shared.shop("folder/new").run().assert_success().stderr, PLANTED);
    shared.assert_private_folder_is_untouched();
}
