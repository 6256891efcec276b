//! A rotated trace keeps a request that outlasts its file, and `keep` counts earlier starts.

use std::fs;
use std::path::Path;

use rustix::process::Signal;
use tracecast_tests::{Process, Trace, number, scratch};

use crate::site::{office_into, request, transaction};

fn names(folder: &Path) -> Vec<String> {
    fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name().display().to_string()).collect()
}

/// Serves requests until so many new files have been seen.
fn fill(site: &mut Process, folder: &Path, files: usize) {
    let mut seen = std::collections::BTreeSet::from_iter(names(folder));
    let wanted = seen.len() + files;
    site.poll("more files", |site| {
        request(site, "/steps", 1);
        seen.extend(names(folder));
        (seen.len() >= wanted).then_some(())
    });
}

#[test]
fn a_request_that_hangs_across_files_keeps_its_name_its_error_and_its_calls() {
    for options in [",rotate=64k", ",rotate=64k,keep=1m"] {
        let folder = scratch();
        let mut site = office_into(&folder.path().join("t.tct"), options);
        site.send_line("/hang 1 &");
        request(&mut site, "/until-hanging", 1);
        fill(&mut site, folder.path(), 12);
        if options.contains("keep") {
            while folder.path().join("t.tct").exists() {
                fill(&mut site, folder.path(), 1);
            }
        }
        site.send_line("/release 1");
        site.await_line("done /hang");
        site.wait().assert_success();

        let trace = Trace::at(folder.path());
        let hang = transaction(&trace, "GET /hang");
        assert_eq!([number(&hang, "requests"), number(&hang, "errors")], [1, 1], "{hang}");
        assert_eq!(trace.tree_with(&["--transaction", "GET /hang"]).calls("Office::step"), 9000);
    }
}

#[test]
fn a_request_that_still_hangs_when_the_trace_closes_has_its_name() {
    let folder = scratch();
    let mut site = office_into(&folder.path().join("t.tct"), ",rotate=64k");
    site.send_line("/hang 1 &");
    request(&mut site, "/until-hanging", 1);
    fill(&mut site, folder.path(), 1);
    site.signal(Signal::TERM);
    site.await_end();
    let tree = Trace::at(folder.path()).tree();
    let hang = tree.node("Office::hang");
    assert_eq!((hang.transaction.as_str(), hang.unfinished), ("GET /hang", 1));
}

#[test]
fn keep_counts_the_files_of_earlier_starts_and_no_others() {
    let folder = scratch();
    let path = folder.path().join("t-%p.tct");
    let mut unrotated = office_into(&path, "");
    request(&mut unrotated, "/steps", 1);
    let spared = [format!("t-{}.tct", unrotated.id()), "t-1.tct".into()];
    unrotated.wait().assert_success();
    fs::write(folder.path().join(&spared[1]), "notes").unwrap();

    for _ in 0..3 {
        let mut site = office_into(&path, ",rotate=64k,keep=512k");
        request(&mut site, "/steps", 1);
        fill(&mut site, folder.path(), 4);
        site.wait().assert_success();
    }
    let (others, own): (Vec<_>, Vec<_>) =
        names(folder.path()).into_iter().partition(|it| spared.contains(it));
    let bytes: u64 = own.iter().map(|it| fs::metadata(folder.path().join(it)).unwrap().len()).sum();
    assert!(
        others.len() == 2 && (1..=512 << 10).contains(&bytes),
        "{bytes} in {own:?}, and {others:?}"
    );
}
