//! `overwrite` replaces a trace only once there is a new one, and never one that is being written.

use std::fs;

use tracecast_tests::{Jdk, Process, Trace, assert_contains, run, scratch, tracecast};

use crate::site::{office, office_into, program, request};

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
        assert_contains(&launch(class).stderr, "is left as it was");
        assert_eq!(fs::read(&path).unwrap(), b"precious");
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
