//! `overwrite` replaces a trace only once there is a new one, and never one that is being written.

use std::fs;
use std::path::Path;

use tracecast_tests::{Jdk, Process, Trace, agent, assert_contains, run, scratch, tracecast};

use crate::site::{office, office_into, program, request};

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names = Vec::from_iter(entries.map(|it| it.unwrap().file_name().display().to_string()));
    names.sort();
    names
}

#[test]
fn a_program_that_does_not_start_leaves_the_old_trace() {
    let folder = scratch();
    let path = folder.path().join("shop.tct");
    fs::write(&path, "precious").unwrap();
    let launch = |class| {
        let words = program(Jdk::newest(), class).unchecked().command_line();
        run(tracecast().args(["run", "--overwrite", "-o"]).arg(&path).arg("--").args(words))
    };
    for class in ["Ofice", "Wrappers"] {
        let said = launch(class).stderr;
        assert_eq!(fs::read(&path).unwrap(), b"precious");
        assert_contains(&said, "is left as it was");
    }
    launch("Office").assert_success();
    assert_eq!(Trace::at(&path).info()["truncated"], false);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn no_command_replaces_a_trace_that_is_being_written() {
    let folder = scratch();
    let path = folder.path().join("shop.tct");
    let mut first = office_into(&path, ",overwrite");
    request(&mut first, "/steps", 2);

    let mut second = office_into(&path, ",overwrite");
    request(&mut second, "/steps", 1);
    let order = |name: &str| {
        run(tracecast().args([name, &second.id().to_string(), "--overwrite", "-o"]).arg(&path))
    };
    assert_contains(&order("start").assert_success().stdout, "shop.2.tct");
    assert_contains(&order("record").stderr, "is being written");
    second.wait().assert_success();

    request(&mut first, "/steps", 1);
    first.wait().assert_success();
    let requests = |name| Trace::at(folder.path().join(name)).info()["requests"].clone();
    assert_eq!([requests("shop.tct"), requests("shop.1.tct")], [3, 1]);
}

#[test]
fn a_later_jvm_of_one_command_leaves_the_earlier_ones_trace() {
    let folder = scratch();
    fs::write(folder.path().join("shop.tct"), "old").unwrap();
    let mut command = tracecast();
    command.current_dir(folder.path()).args([
        "run",
        "--overwrite",
        "-o",
        "shop.tct",
        "--",
        "sh",
        "-c",
    ]);
    command.args([r#"echo /steps 2 | "$@" && echo /steps 1 | "$@""#, "sh"]);
    Process::start(command.args(office().command_line())).wait().assert_success();
    let requests = |name| Trace::at(folder.path().join(name)).info()["requests"].clone();
    assert_eq!([requests("shop.tct"), requests("shop.1.tct")], [2, 1]);
}

#[test]
fn a_trace_with_no_request_never_replaces_one_that_has_some() {
    let folder = scratch();
    let path = folder.path().join("shop.tct");
    let mut site = office_into(&path, "");
    request(&mut site, "/steps", 2);
    site.wait().assert_success();
    let old = fs::read(&path).unwrap();

    let flag = format!("-agentpath:{}=file={},overwrite", agent().display(), path.display());
    assert!(!office().flags([&flag, "-Xms2g", "-Xmx1g"]).run().status.success());
    assert_eq!(names(folder.path()), ["shop.tct"]);

    // The draft of a JVM that was killed, and a file that only has such a name.
    fs::write(folder.path().join("shop.tct.Ab12Cd.part"), &old[..10]).unwrap();
    fs::write(folder.path().join("shop.tct.backup.part"), &old).unwrap();
    let failing = office_into(&path, ",overwrite");
    assert_contains(&failing.wait().stderr, "no request came");
    assert_eq!(names(folder.path()), ["shop.1.tct", "shop.tct", "shop.tct.backup.part"]);
    assert_eq!(fs::read(&path).unwrap(), old);
    let info = Trace::at(folder.path().join("shop.1.tct")).info();
    assert!(info["requests"] == 0 && info["truncated"] == false, "{info}");
}

#[test]
fn a_script_that_asks_for_the_version_first_leaves_one_trace() {
    let folder = scratch();
    for requests in [2, 1] {
        let script = format!(r#""$1" -version && echo /steps {requests} | "$@""#);
        let mut command = tracecast();
        command.current_dir(folder.path()).args(["run", "--overwrite", "-o", "shop.tct", "--"]);
        let output = run(command.args(["sh", "-c", &script, "sh"]).args(office().command_line()));
        assert!(!output.assert_success().stderr.contains("tracecast: "), "{output}");
        assert_eq!(names(folder.path()), ["shop.tct"]);
        assert_eq!(Trace::at(folder.path().join("shop.tct")).info()["requests"], requests);
    }
}

#[test]
fn the_closed_files_of_a_rotated_trace_are_replaced_only_once_it_has_ended() {
    let folder = scratch();
    let paths = ["shop.tct", "shop.1.tct"].map(|name| folder.path().join(name));
    let is_closed = |path| fs::File::open(path).is_ok_and(|file| file.try_lock().is_ok());
    let mut first = office_into(&paths[0], ",overwrite,rotate=64k");
    let fill = |site: &mut Process, next: &str| {
        site.poll("another file", |site| {
            request(site, "/steps", 1);
            folder.path().join(next).exists().then_some(())
        });
    };
    fill(&mut first, "shop.2.tct");
    first.poll("closed files", |_| paths.iter().all(is_closed).then_some(()));
    let read = || paths.each_ref().map(|path| fs::read(path).ok());
    let before = read();

    let mut second = office_into(&paths[0], ",overwrite,rotate=64k");
    request(&mut second, "/steps", 1);
    let record = ["record", &second.id().to_string(), "--overwrite", "-o"];
    assert_contains(&run(tracecast().args(record).arg(&paths[1])).stderr, "is being written");
    second.wait().assert_success();
    assert!(read() == before);

    // As `keep` does. The next JVM gets the first name, and rotates towards the others.
    fs::remove_file(&paths[0]).unwrap();
    let mut third = office_into(&paths[0], ",overwrite,rotate=64k");
    fill(&mut third, "shop.1.1.tct");
    third.wait().assert_success();
    assert!(read()[1] == before[1]);

    first.wait().assert_success();
    let mut last = office_into(&paths[1], ",overwrite");
    request(&mut last, "/steps", 1);
    last.wait().assert_success();
    assert!(read()[1] != before[1]);
}

#[test]
fn a_rotated_trace_is_replaced_with_all_its_files() {
    let folder = scratch();
    let path = folder.path().join("shop.tct");
    let mut old = office_into(&path, ",rotate=64k");
    old.poll("a third file", |site| {
        request(site, "/steps", 1);
        folder.path().join("shop.2.tct").exists().then_some(())
    });
    old.wait().assert_success();
    fs::copy(folder.path().join("shop.1.tct"), folder.path().join("shop.saved.tct")).unwrap();
    fs::write(folder.path().join("shop.99.tct"), "notes").unwrap();

    let mut new = office_into(&path, ",overwrite");
    request(&mut new, "/steps", 1);
    new.wait().assert_success();
    assert_eq!(names(folder.path()), ["shop.99.tct", "shop.saved.tct", "shop.tct"]);
}

#[test]
fn a_scripts_helper_leaves_the_name_to_its_server() {
    let folder = scratch();
    let script = r#"true | "$@" && echo /steps 2 | "$@""#;
    let mut command = tracecast();
    command.current_dir(folder.path()).args(["run", "-o", "shop.tct", "--", "sh", "-c", script]);
    run(command.arg("sh").args(office().command_line())).assert_success();
    let requests = |name| Trace::at(folder.path().join(name)).info()["requests"].clone();
    assert_eq!([requests("shop.tct"), requests("shop.1.tct")], [2, 0]);
}
