//! The size of a large trace's report, and how soon it can be used.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/report/browser.rs"]
mod browser;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/traces/script.rs"]
mod script;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Instant;

use browser::Browser;
use script::{EXECUTE, Saved, Script};

const LAUNCHES: usize = 5;
/// Each transaction's calls fork at three levels, which gives it a little over 1,000 nodes.
const FORKS: [u64; 3] = [5, 10, 10];
const METHODS: u64 = 20_000;

fn noise(seed: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    seed.hash(&mut hasher);
    hasher.finish()
}

/// Names and times are random, so that they pack no better than real ones.
fn trace(requests: u64, transactions: u64) -> Saved {
    let mut script = Script::new();
    for request in 0..requests {
        let transaction = noise(request) % transactions;
        let (mut words, mut place) = (String::from("com.shop.Web::run{ "), transaction);
        for forks in FORKS {
            place = noise((place, noise((request, forks, place)) % forks));
            let method = noise(place % METHODS);
            let (package, class, name) = (method % 97, method >> 40, method as u32);
            let cpu = (noise((request, place)) % 200_000) as f64 / 1e3;
            words += &format!("com.shop.part{package}.Service{class:x}::handle{name:x}{{ c{cpu} ");
        }
        let wait = 50 + noise((request, place, 0)) % 2000;
        words += &format!("{EXECUTE} sql:select_{} w{wait} }} }} }} }} }}", place % 1000);
        script.request(&format!("GET /api/{transaction}"), request as f64 * 60.0, &words);
    }
    Saved::of(&script.closed_at(requests as f64 * 60.0 + 1e4))
}

/// Seconds until the flame graph is on the screen, and then until a search's result is.
fn launch(saved: &Saved) -> [f64; 2] {
    let mut browser = Browser::start().expect("install Chromium (on Debian: apt install chromium)");
    let start = Instant::now();
    browser.open(&saved.folder().join("t.html"), "calls");
    browser.settle();
    let usable = start.elapsed();
    browser.press("/");
    let start = Instant::now();
    browser.write("handle1");
    let searched = start.elapsed();
    assert!(browser.text(".matches").contains("nodes match"));
    browser.assert_quiet();
    [usable, searched].map(|it| it.as_secs_f64())
}

fn main() {
    let reports = [(1_000, 1), (1_000_000, 100)].map(|(requests, kinds)| trace(requests, kinds));
    let written = reports.each_ref().map(|saved| {
        let start = Instant::now();
        saved.text("report t.tct");
        start.elapsed().as_secs_f64()
    });
    let launches = Vec::from_iter((0..LAUNCHES).map(|_| reports.each_ref().map(launch)));
    let median = |report: usize, figure: usize| {
        let mut all = Vec::from_iter(launches.iter().map(|it| it[report][figure]));
        all.sort_by(f64::total_cmp);
        all[LAUNCHES / 2]
    };
    println!(" requests    nodes     MB  written, s  usable, s  search, s");
    for (index, saved) in reports.iter().enumerate() {
        let tree = saved.json("tree t.tct");
        let (requests, nodes) =
            (tree["requests"].to_string(), tree["nodes"].as_array().unwrap().len());
        let size = saved.folder().join("t.html").metadata().unwrap().len() as f64 / 1e6;
        let (written, usable, search) = (written[index], median(index, 0), median(index, 1));
        println!(
            "{requests:>9} {nodes:>8} {size:>6.2} {written:>11.2} {usable:>10.2} {search:>10.2}"
        );
    }
    println!("until usable, the large over the small: {:.2}", median(1, 0) / median(0, 0));
}
