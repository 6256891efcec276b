//! `tracecast top`, on a pseudo-terminal and into a pipe.

use std::fs::{self, File};
use std::io::{BufReader, Read, Write};
use std::process::{Child, Command, Stdio};

use rustix::fs::{OFlags, fcntl_setfl};
use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};
use serde_json::Value;
use tracecast_tests::{Jdk, Process, Running, assert_contains, number, run};

use crate::operator::{Operator, assert_failed, eventually, names_in};

struct Kiosk {
    jvm: Running,
    operator: Operator,
    orders: usize,
}

impl Kiosk {
    fn start() -> Self {
        let jvm =
            Jdk::newest().program("Kiosk").unchecked().flags(["-XX:TieredStopAtLevel=1"]).start();
        let mut kiosk = Self { operator: Operator::of(jvm.id()), jvm, orders: 0 };
        kiosk.get("/", 1);
        kiosk
    }

    fn get(&mut self, path: &str, count: u32) {
        self.orders += 1;
        self.jvm.send_line(&format!("#{} {path} {count}", self.orders));
        self.jvm.await_line(&format!("#{} ", self.orders));
    }

    fn await_tracing(&self, is_on: bool) {
        eventually("tracing is switched", || {
            std::thread::sleep(std::time::Duration::from_millis(100));
            self.operator.status()["tracing"] == is_on
        });
    }
}

/// The command, with a terminal of its own that it is the foreground job of.
struct OnTerminal {
    top: Child,
    /// `None` once it is closed.
    screen: Option<File>,
    shown: Vec<u8>,
}

impl OnTerminal {
    fn start(operator: &Operator, flags: &str) -> Self {
        let open = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let screen = File::from(openpt(open).unwrap());
        unlockpt(&screen).unwrap();
        fcntl_setfl(&screen, OFlags::NONBLOCK).unwrap();
        resize(&screen, 100, 24);
        let end = || File::from(ioctl_tiocgptpeer(&screen, open).unwrap());
        let (top, mut setsid) = (operator.command(&format!("top {flags}")), Command::new("setsid"));
        setsid.arg("--ctty").arg(top.get_program()).args(top.get_args());
        setsid.envs(top.get_envs().filter_map(|(name, value)| Some((name, value?))));
        setsid.env("TERM", "xterm").env("NO_COLOR", "1").env("TMPDIR", operator.path(""));
        setsid.current_dir(operator.path("")).stdin(end()).stdout(end()).stderr(end());
        Self { top: setsid.spawn().unwrap(), screen: Some(screen), shown: Vec::new() }
    }

    fn screen(&self) -> &File {
        self.screen.as_ref().unwrap()
    }

    fn press(&self, keys: &str) {
        self.screen().write_all(keys.as_bytes()).unwrap();
    }

    fn read(&mut self) -> String {
        // It ends with an error whenever nothing more is there.
        let _ = self.screen.as_ref().map(|mut screen| screen.read_to_end(&mut self.shown));
        String::from_utf8_lossy(&self.shown).into_owned()
    }

    /// Waits for a new picture that `holds`, and gives its lines.
    #[track_caller]
    fn await_picture(&mut self, what: &str, holds: impl Fn(&str) -> bool) -> String {
        self.read();
        self.shown.clear();
        let mut last = String::new();
        eventually(what, || {
            let all = self.read();
            assert!(self.top.try_wait().unwrap().is_none(), "it ended before {what}: {all}");
            let whole = all.split("\x1b[H").skip(1).filter_map(|it| it.split_once("\x1b[J")).last();
            let picture = whole.map(|(it, _)| it.replace("\x1b[K", "").replace('\r', ""));
            if let Some(new) = picture.filter(|it| *it != last) {
                println!("{new}");
                last = new;
            }
            !last.is_empty() && holds(&last)
        });
        last
    }

    fn echoes(&self) -> bool {
        tcgetattr(self.screen())
            .unwrap()
            .local_modes
            .contains(LocalModes::ECHO | LocalModes::ICANON)
    }

    fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.top), signal).unwrap();
    }

    fn await_end(&mut self) -> Option<i32> {
        eventually("top has ended", || {
            self.read();
            self.top.try_wait().unwrap().is_some()
        });
        self.top.wait().unwrap().code()
    }

    /// Those on a disk that it holds open, deleted ones too.
    fn open_files(&self) -> Vec<String> {
        let folder = format!("/proc/{}/fd", self.top.id());
        let targets =
            names_in(&folder).into_iter().flat_map(|it| fs::read_link(format!("{folder}/{it}")));
        let is_on_disk = |it: &String| {
            it.starts_with('/')
                && !["/dev/", "/proc/", "/memfd:"].iter().any(|start| it.starts_with(start))
        };
        targets.map(|it| it.display().to_string()).filter(is_on_disk).collect()
    }
}

impl Drop for OnTerminal {
    fn drop(&mut self) {
        let _ = self.top.kill();
        let _ = self.top.wait();
    }
}

fn resize(screen: &File, ws_col: u16, ws_row: u16) {
    tcsetwinsize(screen, Winsize { ws_row, ws_col, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
}

fn first_row(picture: &str) -> &str {
    picture.lines().skip_while(|line| !line.starts_with("transaction")).nth(1).unwrap_or_default()
}

#[test]
fn a_terminal_shows_the_server_at_any_size_and_its_clients_cannot_steer_it() {
    let mut kiosk = Kiosk::start();
    let rule = "[[transaction]]\npath = \"/named\"\nparameter = \"as\"\n";
    fs::write(kiosk.operator.path("rules.toml"), rule).unwrap();
    let mut top = OnTerminal::start(&kiosk.operator, "--window 5min --config rules.toml");
    top.await_picture("it is idle", |it| it.contains("No request has ended"));
    assert!(!top.echoes());
    kiosk.get("/spin", 15);
    kiosk.get("/fail", 3);
    kiosk.get("/named?as=%1B%5B2J%07evil", 40);
    let picture =
        top.await_picture("all is shown", |it| it.contains("evil") && it.contains("Kiosk::"));
    assert_contains(&picture, "level stacks");
    assert_contains(&picture, "3 errors");
    assert!(!picture.contains(['\x1b', '\x07']), "{picture:?}");

    top.press("s");
    top.await_picture("it is by rate", |it| {
        it.contains("by rate") && first_row(it).contains("evil")
    });
    for (columns, rows, has, lacks) in
        [(40, 24, "p95", "longest wait"), (70, 8, "more", "GET /fail")]
    {
        resize(top.screen(), columns, rows);
        let fits = |it: &str| it.lines().all(|line| line.chars().count() <= columns.into());
        let picture =
            top.await_picture("it fits", |it| fits(it) && it.contains(has) && !it.contains(lacks));
        assert!(picture.lines().count() < rows.into());
    }
    resize(top.screen(), 1, 1);
    resize(top.screen(), 100, 24);

    // Ctrl-Z
    top.press("\x1a");
    kiosk.await_tracing(false);
    eventually("it is suspended", || {
        top.read();
        fs::read_to_string(format!("/proc/{}/stat", top.top.id())).unwrap().contains(") T ")
    });
    assert!(top.echoes());
    top.signal(Signal::CONT);
    top.await_picture("it has begun anew", |it| it.contains("No request has ended"));

    top.press("q");
    assert_eq!(top.await_end(), Some(0));
    assert!(top.echoes());
    let status = kiosk.operator.status();
    assert_eq!((&status["tracing"], number(&status, "rewritten_classes")), (&false.into(), 0));
    let run = kiosk.jvm.wait();
    assert_eq!(run.assert_success().stdout.lines().count(), kiosk.orders);
    assert!(!run.stderr.contains("tracecast: "), "{}", *run);
}

#[test]
fn however_it_ends_tracing_stops_and_no_file_is_left() {
    type End = fn(&mut OnTerminal);
    let mut kiosk = Kiosk::start();
    assert_failed(&run(&mut kiosk.operator.command("top -o top.tct")), 2, "top writes no file");
    let ends: [(End, _); 4] = [
        (|top| top.press("\x03"), Some(0)),
        (|top| top.signal(Signal::TERM), Some(0)),
        (|top| top.screen = None, Some(0)),
        (|top| top.signal(Signal::KILL), None),
    ];
    for (end, code) in ends {
        let mut top = OnTerminal::start(&kiosk.operator, "");
        top.await_picture("it has begun", |_| true);
        assert_eq!(top.open_files(), [""; 0]);
        end(&mut top);
        assert_eq!(top.await_end(), code);
        assert!(code.is_none() || top.screen.is_none() || top.echoes());
        kiosk.await_tracing(false);
        kiosk.get("/", 1);
    }
    let mut top = OnTerminal::start(&kiosk.operator, "");
    top.await_picture("it has begun", |_| true);
    kiosk.jvm.signal(Signal::KILL);
    assert_eq!(top.await_end(), Some(0));
    assert_contains(&top.read(), "the JVM ended abruptly");
    assert!(top.echoes());
    assert_eq!(kiosk.operator.files(), [""; 0]);
    let _ = fs::remove_file(crate::operator::socket_of(kiosk.jvm.id()));
    assert_eq!(names_in(kiosk.jvm.wait().folder()), [""; 0]);
}

#[test]
fn a_pipe_gets_plain_looks_with_exact_counts() {
    let mut kiosk = Kiosk::start();
    let mut command = kiosk.operator.command("top --window 5min --format json");
    let mut top = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let pipe = BufReader::new(top.stdout.take().unwrap());
    let mut looks =
        serde_json::Deserializer::from_reader(pipe).into_iter::<Value>().map(Result::unwrap);
    assert_eq!(looks.next().unwrap()["requests"], 0);
    kiosk.get("/spin", 10);
    kiosk.get("/nap", 20);
    kiosk.get("/fail", 3);
    let look = looks.by_ref().take(100).find(|look| number(look, "requests") >= 33).unwrap();
    let of = |name: &str| {
        let mut all = look["transactions"].as_array().unwrap().iter();
        all.find(|it| it["name"] == name).unwrap_or_else(|| panic!("{name} is not in {look:#}"))
    };
    let [spin, nap, fail] = ["GET /spin", "GET /nap", "GET /fail"].map(of);
    assert_eq!([spin, nap, fail].map(|it| number(it, "requests")), [10, 20, 3]);
    assert_eq!([spin, nap, fail].map(|it| number(it, "errors")), [0, 0, 3]);
    assert!((29_000_000..60_000_000).contains(&number(spin, "mean_cpu_ns")), "{spin:#}");
    assert!(number(nap, "p95_wall_ns") >= 49_000_000 && number(nap, "mean_wait_ns") >= 49_000_000);
    assert_eq!(nap["longest_wait"], "sleep", "{nap:#}");
    let rate = 20e9 / number(&look, "window_ns") as f64;
    assert!((nap["rate"].as_f64().unwrap() / rate - 1.0).abs() < 1e-6);
    assert_contains(look["libraries"][0]["hottest_method"].as_str().unwrap(), "Kiosk::");
    // A reader that has gone ends it.
    drop(looks);
    assert!(top.wait().unwrap().success());

    let mut top = Process::start(&mut kiosk.operator.command("top --window 1s"));
    top.await_line("No request has ended");
    kiosk.jvm.send_line("#last /hang 1");
    top.await_line("1 request running for up to");
    kiosk.jvm.signal(Signal::TERM);
    let output = top.wait();
    assert!(!output.assert_success().stdout.contains('\x1b'), "{output}");
    assert_contains(&output.stderr, "JVM");
}
