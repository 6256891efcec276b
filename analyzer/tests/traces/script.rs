//! Writes traces from a small notation, and runs the command on them.
//!
//! Times are in microseconds, and add up until the next event:
//!
//! | word | meaning |
//! |---|---|
//! | `a.B::m{`, `}`, `}!` | enter, return, throw; `a.B::m@role/category{` is a hook |
//! | `c5`, `w5`, `q5`, `a5` | time on the CPU, blocked, in the run queue, in the agent |
//! | `sleep`, `signal`, `lock:1` | the wait that follows |
//! | `io:1`, `sent:7:1`, `answered:7:300:20` | a wait for destination 1; a call to it; its answer that long ago, and its wait for its pool |
//! | `blocked:2` | how often the thread blocked before the previous event |
//! | `pool:1`, `sql:text`, `hand:1`, `named:text`, `folded:9`, `ticked:2000`, `moment`, `phase` | other notes |
//! | `unlock:1:300`, `give:1:300` | a lock or a connection is released after that long |
//! | `lock:a.B@1`, `unlock:a.B@1:300` | the same for a lock of that class |
//! | `own:name:5`, `call:name:5` | an amount of a metric, without or with the callees' |

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use tempfile::TempDir;
use tracecast_trace::*;

pub const EXECUTE: &str = "org.h2.Statement::execute@jdbc-execute/db-io{";
pub const BORROW: &str = "com.zaxxer.Source::getConnection@pool-borrow/lock{";

pub fn micros(time: f64) -> Ticks {
    Ticks::from_nanos((time * 1e3).round() as u64)
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() }
}

pub struct Script {
    pub writer: TraceWriter<Vec<u8>>,
    pub detail: Detail,
    methods: HashMap<String, MethodId>,
    texts: HashMap<String, TextId>,
    requests: u64,
}

impl Script {
    pub fn new() -> Self {
        Self::with_probe(0.0, 0.0)
    }

    pub fn with_probe(inside_ns: f64, outside_ns: f64) -> Self {
        let mut script = Self {
            writer: TraceWriter::new(Vec::new()).unwrap(),
            detail: Detail { run_queue: true, all_holds: true, ..Detail::default() },
            methods: HashMap::new(),
            texts: HashMap::new(),
            requests: 0,
        };
        script.record(ProbeCost { inside_ns, outside_ns, cpu_clock_ns: 0.0 });
        script
    }

    pub fn record(&mut self, record: impl Into<Record>) {
        self.writer.record(record).unwrap();
    }

    pub fn config(&mut self, text: &str) {
        self.record(Recording { config: Some(text.to_owned()), ..Recording::default() });
    }

    pub fn text(&mut self, text: &str) -> TextId {
        let new = TextId(self.texts.len() as u32 + 1);
        let id = *self.texts.entry(text.to_owned()).or_insert(new);
        if id == new {
            self.record(Text { id, text: text.to_owned() });
        }
        id
    }

    /// A method whose name starts with `do` takes a servlet request.
    pub fn method(&mut self, word: &str) -> MethodId {
        let new = MethodId(self.methods.len() as u32 + 1);
        let id = *self.methods.entry(word.to_owned()).or_insert(new);
        if id == new {
            let (name, hook) = word.split_once('@').map_or((word, None), |(a, b)| (a, Some(b)));
            let (class, name) = name.split_once("::").unwrap_or(("app.A", name));
            let hook = hook.map(|hook| {
                let (role, category) = hook.split_once('/').unzip();
                HookUse { role: role.unwrap_or(hook).into(), category: category.map(Into::into) }
            });
            let request = "(Ljakarta/servlet/http/HttpServletRequest;)V";
            let descriptor = if name.starts_with("do") { request } else { "()V" }.to_owned();
            self.record(Method { id, class: class.into(), name: name.into(), descriptor, hook });
        }
        id
    }

    pub fn resource(&mut self, class: &str, identity: &str) -> Resource {
        let (class, identity) = identity.split_once('@').unwrap_or((class, identity));
        Resource { class: self.text(class), identity: identity.parse().unwrap() }
    }

    fn action(&mut self, word: &str) -> Action {
        if let Some(method) = word.strip_suffix('{') {
            return Action::Enter(self.method(method));
        }
        let mut released = |class, identity, held: &str, kind| Note::Released {
            resource: self.resource(class, identity),
            kind,
            held: micros(held.parse().unwrap()),
        };
        Action::Note(match word.splitn(3, ':').collect::<Vec<_>>()[..] {
            ["}"] => return Action::Return,
            ["}!"] => return Action::Throw,
            ["unlock", lock, held] => released("app.Lock", lock, held, HoldKind::Exclusive),
            ["give", pool, held] => released("app.Pool", pool, held, HoldKind::Pooled),
            ["phase"] => Note::Phase,
            ["moment"] => Note::Moment,
            ["sleep"] => Note::Waiting(WaitCause::Sleep),
            ["io", to] => Note::Waiting(WaitCause::Io(DestinationId(to.parse().unwrap()))),
            ["sent", call, to] => Note::Sent {
                call: call.parse().unwrap(),
                destination: DestinationId(to.parse().unwrap()),
            },
            ["answered", call, times] => {
                let (ago, queued) = times.split_once(':').unwrap();
                let [ago, queued] = [ago, queued].map(|time| micros(time.parse().unwrap()));
                Note::Answered { call: call.parse().unwrap(), ago, queued }
            }
            ["signal"] => Note::Waiting(WaitCause::Signal),
            ["lock", lock] => Note::Waiting(WaitCause::Lock(self.resource("app.Lock", lock))),
            ["pool", pool] => Note::Pool(self.resource("app.Pool", pool)),
            ["sql", text] => Note::Statement(self.text(text)),
            ["named", ..] => Note::Named(self.text(&word["named:".len()..])),
            ["hand", number] => Note::HandOff(number.parse().unwrap()),
            ["ticked", time] => Note::Ticked(micros(time.parse().unwrap())),
            ["blocked", times] => Note::Blocked(times.parse().unwrap()),
            ["folded", calls] => Note::Folded(calls.parse().unwrap()),
            [extent @ ("own" | "call"), name, amount] => Note::Used {
                metric: self.text(name),
                extent: if extent == "own" { Extent::Own } else { Extent::Call },
                amount: amount.parse().unwrap(),
            },
            _ => panic!("`{word}` is no word of the notation"),
        })
    }

    /// The header of the next request's first segment.
    pub fn header(&mut self, start: f64) -> FragmentHeader {
        self.requests += 1;
        let (request, start) = (RequestId(self.requests), micros(start));
        FragmentHeader { request, start, detail: self.detail, ..FragmentHeader::default() }
    }

    /// Returns the time that the fragment covers.
    pub fn fragment(&mut self, header: FragmentHeader, words: &str) -> Ticks {
        let (mut buffer, mut interval, mut wall) =
            (EventBuffer::default(), Interval::default(), Ticks(0));
        for word in words.split_whitespace() {
            let Some(time) = word.get(1..).and_then(|time| time.parse().ok()).map(micros) else {
                let action = self.action(word);
                buffer.push(&Event { interval: std::mem::take(&mut interval), action });
                continue;
            };
            wall += time;
            interval.wall += time;
            let only = |kinds: &[char]| if word.starts_with(kinds) { time } else { Ticks(0) };
            interval.off_cpu += only(&['w', 'q']);
            interval.run_queue += only(&['q']);
            interval.agent += only(&['a']);
        }
        self.writer.fragment(&Fragment { header, events: buffer.events() }).unwrap();
        wall
    }

    /// The end of a request of one segment that answered.
    pub fn ending(&mut self, header: FragmentHeader, name: &str, wall: Ticks) -> RequestEnd {
        RequestEnd {
            request: header.request,
            segments: 1,
            wall,
            name: RequestName::Text(self.text(name)),
            status: None,
            outcome: Outcome::Returned,
            trace_parent: None,
            allocated: None,
        }
    }

    pub fn request(&mut self, name: &str, start: f64, words: &str) {
        self.request_with(name, start, words, |_| ());
    }

    pub fn request_with(
        &mut self,
        name: &str,
        start: f64,
        words: &str,
        edit: impl FnOnce(&mut RequestEnd),
    ) {
        let header = self.header(start);
        let wall = self.fragment(header, words);
        let mut end = self.ending(header, name, wall);
        edit(&mut end);
        self.writer.end(&end).unwrap();
    }

    pub fn bytes(self) -> Vec<u8> {
        self.closed_at(1e6)
    }

    pub fn closed_at(mut self, at: f64) -> Vec<u8> {
        self.record(Closed { at: micros(at) });
        self.writer.finish().unwrap()
    }

    pub fn save(self) -> Saved {
        Saved::of(&self.bytes())
    }
}

/// A folder with the trace `t.tct` in it.
pub struct Saved(TempDir);

impl Saved {
    pub fn of(bytes: &[u8]) -> Self {
        let saved = Self(tempfile::tempdir().unwrap());
        saved.write("t.tct", bytes);
        saved
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder().join(name);
        std::fs::write(&path, bytes).unwrap();
        path
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tracecast"));
        command.args(line.split(' ')).current_dir(self.folder());
        command.env("XDG_CACHE_HOME", self.folder()).env_remove("COLUMNS");
        // With these, an export would be posted to whatever the developer has set up.
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("OTEL_")) {
            command.env_remove(name);
        }
        command
    }

    pub fn run(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    pub fn text(&self, line: &str) -> String {
        let output = self.run(line);
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{line} --format json"))).unwrap()
    }

    /// What it writes to stderr, given that it exits with `code`.
    pub fn complaint(&self, line: &str, code: i32) -> String {
        let output = self.run(line);
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(code), "{line}: {stderr}");
        stderr
    }
}

/// Some fields of each row of a list, joined by blanks. Times are in microseconds.
pub fn rows(list: &Value, keys: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|row| fields(row, keys)).collect()
}

pub fn fields(row: &Value, keys: &str) -> String {
    let field = |key: &str| match row.get(key).unwrap_or_else(|| panic!("no {key} in {row}")) {
        Value::String(text) => text.trim_start_matches("app.A::").to_owned(),
        Value::Number(time) if key.ends_with("_ns") => (time.as_f64().unwrap() / 1e3).to_string(),
        other => other.to_string(),
    };
    keys.split(' ').map(field).collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub fn assert_near(found: &Value, expected: f64, share: f64) {
    let found = found.as_f64().unwrap();
    assert!((found - expected).abs() <= share * expected.abs(), "{found} is not near {expected}");
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}
