//! A long trace in many files.

use std::fs;

use tracecast_tests::{Jdk, number};
use tracecast_trace::{Chunk, Entry};

use crate::desk::{Desk, SHOP};
use crate::operator::{chunks, eventually};

/// Traces under load until the file `last` has begun. Gives the number of requests served.
fn rotate(flags: &str, last: &str) -> (Desk, u64) {
    let mut desk = Desk::on(Jdk::newest());
    desk.run(&format!("start {SHOP} -o shop.tct {flags}"));
    desk.order("load");
    let reached = |name: &String| (name.len(), name.as_str()) >= (last.len(), last);
    eventually("the trace has rotated", || desk.files().iter().any(reached));
    let served = desk.order("finish").parse().unwrap();
    desk.run("stop");
    (desk, served)
}

/// The ids of the requests that end in the files, in order. Each file must be whole by itself.
fn requests(desk: &Desk) -> Vec<u64> {
    let mut ids = Vec::new();
    for name in desk.files() {
        let earlier = ids.len();
        for chunk in chunks(&desk.path(&name)) {
            let Chunk::Requests(entries) = chunk else { continue };
            ids.extend(entries.iter().filter_map(|entry| match entry.unwrap() {
                Entry::End(end) => Some(end.request.0),
                Entry::Fragment(_) => None,
            }));
        }
        let (trace, count) = (desk.trace(&name), (ids.len() - earlier) as u64);
        let (info, tree) = (trace.info(), trace.tree());
        assert!(info["truncated"] == false && info["incomplete_requests"] == 0, "{info}");
        assert_eq!(tree.calls("LiveDesk$Shop::price"), 2 * count, "{name}");
    }
    ids.sort_unstable();
    ids
}

#[test]
fn each_request_is_in_exactly_one_file() {
    for (flags, last) in [("--rotate 64kb", "shop.4.tct"), ("--rotate 1s", "shop.2.tct")] {
        let (desk, served) = rotate(flags, last);
        let ids = requests(&desk);
        assert!(ids.iter().copied().eq(ids[0]..ids[0] + served), "{} of {served}", ids.len());
        assert_eq!(number(&desk.trace("").info(), "requests"), served);
        desk.assert_unharmed();
    }
}

#[test]
fn under_a_cap_only_the_oldest_files_go() {
    let (desk, served) = rotate("--rotate 64kb --keep 256kb", "shop.7.tct");
    let files = desk.files();
    let bytes: u64 = files.iter().map(|name| fs::metadata(desk.path(name)).unwrap().len()).sum();
    assert!(bytes <= 256 << 10 && !files.contains(&"shop.tct".into()), "{bytes} in {files:?}");
    let ids = requests(&desk);
    assert!(ids.iter().copied().eq(ids[0]..=served), "{} from {} of {served}", ids.len(), ids[0]);
    assert_eq!(number(&desk.status(), "requests"), served);
    desk.assert_unharmed();
}
