//! A trace ends by itself, in good order, and says why.

use std::fs;

use rustix::process::Signal;
use tracecast_tests::{Process, Trace, assert_contains, number, scratch, tracecast};

use crate::site::{office, office_into, request, status};

#[test]
fn a_trace_stops_before_its_limit() {
    let folder = scratch();
    let path = folder.path().join("t.tct");
    let mut site = office_into(&path, ",max-size=2m");
    site.poll("the end of tracing", |site| {
        request(site, "/steps", 5);
        (status(site)["tracing"] == false).then_some(())
    });
    request(&mut site, "/steps", 20);
    assert_contains(&site.wait().assert_success().stderr, "has reached its limit of 2m");
    let (bytes, info) = (fs::metadata(&path).unwrap().len(), Trace::at(&path).info());
    assert!((1 << 20..=2 << 20).contains(&bytes) && info["truncated"] == false, "{bytes}: {info}");
    assert_contains(&info.to_string(), "has reached its limit");
}

#[test]
fn a_record_that_is_suspended_ends_on_time_or_says_what_it_lost() {
    let (folder, mut site) = (scratch(), office().agent("paused").start());
    request(&mut site, "/steps", 1);
    let mut suspend = |duration: &str, load: u64| {
        let path = folder.path().join(format!("{duration}.tct"));
        let mut command = tracecast();
        command
            .args(["record", &site.id().to_string(), "--exact", "-d", duration, "-o"])
            .arg(&path);
        let mut record = Process::start(&mut command);
        record.poll("its trace", |_| fs::metadata(&path).ok().filter(|it| it.len() > 0));
        // Until the second recording has begun, the status is that of the first.
        record.poll("tracing", |_| (load == 0 || status(&site)["tracing"] == true).then_some(()));
        record.signal(Signal::STOP);
        site.poll("the end of tracing", |site| {
            request(site, "/steps", load);
            let status = status(site);
            (status["tracing"] == false && number(&status, "elapsed_ns") > 0).then_some(())
        });
        record.signal(Signal::CONT);
        (record.wait(), Trace::at(path))
    };
    let (output, trace) = suspend("1s", 0);
    output.assert_success();
    assert_eq!(trace.info()["truncated"], false);

    let (output, trace) = suspend("1h", 2);
    assert!(!output.status.success() && trace.info()["truncated"] == true, "{output}");
    assert_contains(&output.stderr, "this command was suspended");
}
