//! The size of a large trace's report, and how soon it can be used. Arguments name the only
//! cases to run.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/report/browser.rs"]
mod browser;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/traces/script.rs"]
mod script;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/traces/script_samples.rs"]
mod script_samples;

use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Instant;

use browser::Browser;
use script::{EXECUTE, Saved, Script};
use script_samples::{INTERVAL, Sampled};
use tracecast_trace::Level;

type Case = (&'static str, fn() -> Saved);

const CASES: [Case; 3] = [
    ("small", || trace(1_000, 1)),
    ("minute", sampled_minute),
    ("million", || trace(1_000_000, 100)),
];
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

/// A minute at 1,000 requests a second of 20 kinds, which keep four cores busy. Each sample has 150
/// frames of frameworks, and then up to 50 that fork at every fifth.
fn sampled_minute() -> Saved {
    let frame = |place: u64| {
        let method = noise(place % METHODS);
        format!(
            "lib{}.part{}.Service{:x}::handle{:x} ",
            method % 41,
            method % 97,
            method >> 40,
            method as u32
        )
    };
    let framework = String::from_iter((0..150).map(frame));
    let mut trace = Sampled::new(Level::Stacks);
    for request in 1..=60_000_u64 {
        let (transaction, start) = (noise(request) % 20, request as f64 * 1e3);
        let length = |salt: u8| -((noise((request, salt)) % 99_999 + 1) as f64 / 1e5).ln();
        let (cpu, wait) = (4e3 * length(0), 2e3 * length(1).powi(2));
        trace.request(
            &format!("GET /api/{transaction}"),
            start,
            &format!("serve{{ c{cpu} w{wait} }}"),
        );
        let samples = (cpu / INTERVAL + (noise((request, 2)) % 1000) as f64 / 1e3) as usize;
        for sample in 0..samples {
            let (mut frames, mut place) = (format!("serve {framework}"), transaction);
            for level in 0..10 + noise((request, sample)) % 41 {
                let fork = if level % 5 == 0 { noise((request, sample, level)) % 3 } else { 0 };
                place = noise((place, fork));
                frames += &frame(place);
            }
            trace.runs(request, start - INTERVAL / 2.0, 1, &frames);
        }
    }
    trace.save()
}

/// Seconds until the flame graph is on the screen, and then until each of these is: a search's
/// result, the table of methods, and the heat map with half of the recording chosen.
fn launch(saved: &Saved) -> [f64; 4] {
    let mut browser = Browser::start().expect("install Chromium (on Debian: apt install chromium)");
    let mut time = |step: &dyn Fn(&mut Browser)| {
        let start = Instant::now();
        step(&mut browser);
        browser.settle();
        start.elapsed().as_secs_f64()
    };
    let times = [
        time(&|it| it.open(&saved.folder().join("t.html"), "calls")),
        time(&|it| {
            it.press("/");
            it.write("handle1");
            assert!(it.text(".matches").contains("nodes match"));
        }),
        time(&|it| {
            it.ask("location.hash = 'methods'");
            it.until("$$('.ranking a').length > 0");
        }),
        time(&|it| {
            it.ask("location.hash = 'time?time=0-30'");
            it.until("$('#time canvas[aria-label^=Flame]') != null");
        }),
    ];
    browser.assert_quiet();
    times
}

fn main() {
    let count: usize =
        env::var("LAUNCHES").map_or(5, |it| it.parse().expect("LAUNCHES is a count"));
    let wanted = Vec::from_iter(env::args().skip(1).filter(|it| !it.starts_with('-')));
    let cases =
        CASES.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|it| it == name));
    let reports = Vec::from_iter(cases.map(|(name, trace)| {
        let (saved, start) = (trace(), Instant::now());
        saved.text("report t.tct");
        (name, saved, start.elapsed().as_secs_f64())
    }));
    let round = |_| Vec::from_iter(reports.iter().map(|(_, saved, _)| launch(saved)));
    let launches = Vec::from_iter((0..count).map(round));
    let median = |report: usize, figure: usize| {
        let mut all = Vec::from_iter(launches.iter().map(|it| it[report][figure]));
        all.sort_by(f64::total_cmp);
        all[count / 2]
    };
    println!(
        "case     requests  samples     MB  seconds to write   open  search  methods  choose  open over the first's"
    );
    for (index, (name, saved, written)) in reports.iter().enumerate() {
        let info = saved.json("info t.tct");
        let [requests, samples] = ["requests", "samples"].map(|it| info[it].to_string());
        let size = saved.folder().join("t.html").metadata().unwrap().len() as f64 / 1e6;
        let [open, search, methods, choose] = [0, 1, 2, 3].map(|figure| median(index, figure));
        println!(
            "{name:<7} {requests:>9} {samples:>8} {size:>6.2} {written:>17.2} {open:>6.2} {search:>7.2} \
             {methods:>8.2} {choose:>7.2} {:>22.2}",
            open / median(0, 0)
        );
    }
    println!("The goals for the minute: under 10 MB, and open in under 2 s.");
}
