//! JVMs of another user, and in namespaces of their own.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;
use tracecast_tests::{Jdk, Output, on_each_jdk, run, skip, tracecast};

use crate::desk::{self, Desk, SHOP};
use crate::operator::{Operator, assert_failed, names_in, socket_of};

const NOBODY: &str = "setpriv --reuid=65534 --regid=65534 --clear-groups";
const UNSHARE: &str = "unshare --pid --fork --kill-child --mount --mount-proc";

fn command(line: &str) -> Command {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    command.args(words);
    command
}

/// Whether `launcher` can start this JDK here. It takes root.
fn permits(launcher: &str, jdk: &Jdk) -> bool {
    let tried = command(launcher).args(["test", "-x"]).arg(jdk.tool("java")).output();
    let is_permitted = tried.is_ok_and(|output| output.status.success());
    if !is_permitted {
        skip(&format!("`{launcher}` cannot start JDK {} here", jdk.version));
    }
    is_permitted
}

/// The folder of the desk's classes.
fn classes(jdk: &'static Jdk) -> String {
    let words = desk::program(jdk).command_line();
    words[words.len() - 2].split(':').next().unwrap().to_owned()
}

/// The desk as process 1, after `mounts`, with its classes in its working directory `/mnt`.
fn contained(jdk: &'static Jdk, mounts: &str, user: &str) -> (Desk, u32) {
    let script = format!(
        "mount -t tmpfs tmpfs /mnt && cp \"$0\"/LiveDesk* /mnt && chmod a+r /mnt/* && cd /mnt && \
         {mounts} && exec {user} \"$@\""
    );
    let launcher = UNSHARE.split(' ').map(str::to_owned).chain([
        "sh".into(),
        "-c".into(),
        script,
        classes(jdk),
    ]);
    let desk = Desk::start(&jdk.jvm(["-cp", "/mnt", "LiveDesk"]).unchecked().through(launcher));
    let children = fs::read_to_string(format!("/proc/{0}/task/{0}/children", desk.jvm.id()));
    (desk, children.unwrap().trim().parse().unwrap())
}

/// A copy of the command that any user can run.
fn public_command() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(folder.path(), Permissions::from_mode(0o755)).unwrap();
    fs::copy(tracecast().get_program(), folder.path().join("tracecast")).unwrap();
    folder
}

#[test]
fn root_reaches_another_users_process_1_with_a_private_tmp() {
    on_each_jdk(8, |jdk| {
        if !permits(&format!("{UNSHARE} {NOBODY}"), jdk) {
            return;
        }
        let (mut desk, pid) = contained(jdk, "mount -t tmpfs tmpfs /tmp", NOBODY);
        let operator = Operator::of(pid);
        desk.assert_recordable(&operator);
        assert_eq!(fs::metadata(operator.path("desk.tct")).unwrap().uid(), 0);
        assert_eq!(names_in(format!("/proc/{pid}/root/tmp")), [".java_pid1", ".tracecast_pid1"]);
        assert_eq!(operator.json("ps")["jvms"][0]["loaded"], true);
        assert_eq!(operator.status()["pid"], 1);
        desk.assert_unharmed();
    });
}

#[test]
fn the_library_goes_where_it_can_be_run_from_and_no_link_leads_to_the_host() {
    let jdk = Jdk::newest();
    if !permits(&format!("{UNSHARE} {NOBODY}"), jdk) {
        return;
    }
    const NOEXEC: &str = "mount -t tmpfs -o noexec tmpfs /tmp";
    let (mut desk, pid) = contained(jdk, NOEXEC, NOBODY);
    let operator = Operator::in_tmp(pid);
    desk.assert_recordable(&operator);
    // It cannot see the command's folder, so the name is taken to be in its own.
    assert!(
        operator.run(&format!("start {SHOP} -o own.tct")).starts_with("Tracing to /mnt/own.tct")
    );
    assert!(!names_in(format!("/proc/{pid}/cwd")).iter().any(|name| name.ends_with(".so")));
    desk.assert_unharmed();

    let (desk, pid) = contained(jdk, &format!("{NOEXEC} && chmod 777 /mnt"), NOBODY);
    let refusal = "/tmp: it is mounted noexec; /mnt: other users could replace it";
    Operator::of(pid).assert_fails("record", refusal);
    assert!(names_in(format!("/proc/{pid}/root/tmp")).is_empty());
    desk.assert_unharmed();

    let outside = Desk::start(&desk::program(jdk).agent("paused"));
    let link = format!("ln -s {} /tmp/.tracecast_pid1", socket_of(outside.jvm.id()).display());
    let (desk, pid) = contained(jdk, &format!("mount -t tmpfs tmpfs /tmp && {link}"), "");
    Operator::of(pid).assert_fails("status", "Tracecast is not loaded");
    desk.assert_unharmed();
    outside.assert_unharmed();
}

#[test]
fn ps_lists_every_jvm_that_it_can_see() {
    let jdk = Jdk::newest();
    if !permits(UNSHARE, jdk) {
        return;
    }
    let (desk, pid) = contained(jdk, "true", "");
    let mut inside = command(&format!("nsenter --target {pid} --pid --mount"));
    let output = run(inside.arg(tracecast().get_program()).args(["ps", "--format", "json"]));
    let list: Value = serde_json::from_str(&output.assert_success().stdout).unwrap();
    let [row] = &list["jvms"].as_array().unwrap()[..] else { panic!("not one JVM: {output}") };
    assert!(row["pid"] == 1 && row["user"] == "root" && row["main"] == "LiveDesk", "{row}");
    desk.assert_unharmed();
}

#[test]
fn another_user_is_refused() {
    let jdk = Jdk::newest();
    if !permits(NOBODY, jdk) {
        return;
    }
    let (public, desk) = (public_command(), Desk::start(&desk::program(jdk).agent("paused")));
    let as_nobody = |line: String| -> Output {
        let mut command = command(NOBODY);
        run(command
            .arg(public.path().join("tracecast"))
            .args(line.split(' '))
            .current_dir(Path::new("/")))
    };
    let (pid, socket) = (desk.jvm.id(), socket_of(desk.jvm.id()));
    for line in [format!("record {pid} -o -"), format!("start {pid}"), format!("status {pid}")] {
        assert_failed(&as_nobody(line), 1, "belongs to user root; run this command as that user");
    }
    let start = || as_nobody(format!("start --socket {}", socket.display()));
    assert_failed(&start(), 1, "Permission denied");
    fs::set_permissions(&socket, Permissions::from_mode(0o666)).unwrap();
    assert_failed(&start(), 1, "may control this JVM, not user 65534");
    assert_eq!(desk.status()["tracing"], false);
    desk.assert_unharmed();
}
