//! Runs every command that the guide shows, page by page, in one folder.
//!
//! The guide's server, process 4711, is Trade under load, started with the agent `paused`.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::process::Command;

use tracecast_tests::{
    Jdk, Process, Server, agent, harness, repository, run, scratch, target, tracecast,
};

/// In the order of reading, since a page uses the traces of those before it.
const PAGES: [&str; 6] = [
    "tutorial.md",
    "what-is-slow.md",
    "why-this-request.md",
    "how-much-load.md",
    "did-this-change-hurt.md",
    "production.md",
];

/// A page's jobs end with it, `why` takes the slowest request that it can explain in the same
/// trace, and simulations are short. `ps` leaves other tests' JVMs alone, and `start` waits for a
/// request. The load ends before a restore, which is slow in a busy JVM.
const PRELUDE: &str = r#"set -eo pipefail
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
tracecast() {
    case $1 in
        why)
            for id in $(command tracecast slow "$2" -n 100 --format json | sed -n 's/.*"id": *\([0-9]*\).*/\1/p'); do
                command tracecast why "$2" "$id" "${@:4}" && return
            done
            false ;;
        capacity | simulate | validate) command tracecast "$@" --requests 3000 ;;
        report) command tracecast "$@" --simulate 3000 ;;
        ps) command tracecast "$@" "$SERVER" ;;
        start)
            command tracecast "$@"
            while status=$(command tracecast status "$2" --format json); [[ ! $status =~ \"requests\":\ *[1-9] ]]; do
                sleep 0.2
            done ;;
        stop) [[ $* != *--restore* ]] || kill "$LOAD"; command tracecast "$@" ;;
        diff) command tracecast "$@" || [[ $? == 1 && $* == *--fail-over* ]] ;;
        *) command tracecast "$@" ;;
    esac
}
"#;

/// All lines of its `bash` blocks, and those after a prompt in its `console` blocks.
fn commands(page: &str) -> Vec<&str> {
    let (mut found, mut block) = (Vec::<&str>::new(), "");
    for line in page.lines() {
        let goes_on = found.last().is_some_and(|last| last.ends_with('\\'));
        match (line.strip_prefix("```"), block) {
            (Some(language), _) => block = language,
            (None, "bash") => found.push(line),
            (None, "console") => found.extend(line.strip_prefix("$ ").or(goes_on.then_some(line))),
            (None, _) => {}
        }
    }
    found
}

#[test]
fn a_command_follows_a_prompt_or_stands_in_a_block_of_its_own() {
    let page = "a\n```console\n$ b \\\n  c\nd\n```\ne\n```bash\nf\n```\n```toml\ng\n```";
    assert_eq!(commands(page), ["b \\", "  c", "f"]);
}

/// The lines that show a command which no page runs. A command's bare name, as in "`slow` lists",
/// may stand in prose if some block runs that command.
fn not_run<'a>(pages: &'a [String], names: &[&str]) -> Vec<&'a str> {
    let all: Vec<_> = pages.iter().flat_map(|page| commands(page)).collect();
    let is_run = |name: &str| all.iter().any(|it| it.contains(&format!("tracecast {name}")));
    let is_untested = |quoted: &str| match quoted.split_once(' ') {
        Some((name, _)) => names.contains(&name),
        None => names.contains(&quoted) && !is_run(quoted),
    };
    let shows = |line: &&str| {
        line.contains("tracecast ") || line.split('`').skip(1).step_by(2).any(is_untested)
    };
    let lines = pages.iter().flat_map(|page| page.lines());
    lines.filter(|line| !all.contains(&line.trim_start_matches("$ "))).filter(shows).collect()
}

#[test]
fn a_command_in_prose_or_in_another_kind_of_block_is_noticed() {
    let run = "```console\n$ tracecast top 1\n```\n`top` and `wall` mean";
    let shown = ["Try `tracecast top 2`.", "`top -n 3`", "see `stop`", "tracecast stop 4"];
    let pages = [run.into(), format!("{}\n```text\n{}\n```", shown[..3].join("\n"), shown[3])];
    assert_eq!(not_run(&pages, &["top", "stop"]), shown);
}

#[test]
fn the_guide_shows_no_command_that_is_not_run() {
    let read = |path: &str| fs::read_to_string(repository().join("docs").join(path)).unwrap();
    let options = read("reference/options.md");
    let names: Vec<_> = options.lines().filter_map(|line| line.strip_prefix("### ")).collect();
    assert!(names.contains(&"record"), "{names:?}");
    let pages = PAGES.map(|name| read(&format!("guide/{name}")));
    assert_eq!(not_run(&pages, &names), [""; 0], "put these in a `bash` or `console` block");
}

#[test]
fn every_command_of_the_guide_runs() {
    let (jdk, guide, folder) = (Jdk::newest(), repository().join("docs/guide"), scratch());
    assert_eq!(fs::read_dir(&guide).unwrap().count(), PAGES.len());
    symlink(repository().join("examples"), folder.path().join("examples")).unwrap();
    let mut trade = harness(jdk, "trade", &[format!("-agentpath:{}=paused", agent().display())]);
    let server = Server::start(trade.args(["--jdbc-url", "jdbc:h2:mem:trade"]));
    let mut load = harness(jdk, "loadgen", &[]);
    load.args(["--port", &server.port.to_string(), "--rate", "60", "--duration", "20m"]);
    let load = Process::start(&mut load);
    let request = "\"GET /trade/app HTTP/1.1\" 200 52";
    let line = |second| format!("::1 - - [01/Mar/2026:09:00:{second:02} +0000] {request}\n");
    fs::write(folder.path().join("access.log"), String::from_iter((0..60).map(line))).unwrap();

    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let stand_ins = [
        (" 4711", format!(" {}", server.pid())),
        (" 8080", format!(" {port}")),
        ("stall.tct", "trade.tct".into()),
        ("-jar shop.jar", "-version".into()),
        ("-d 20s", "-d 3s".into()),
        ("-d 45s", "-d 7s".into()),
        ("sleep 20", "sleep 1".into()),
        ("-n 10", "-n 2".into()),
    ];
    let path = format!("{}:{}:/usr/bin:/bin", target().display(), jdk.tool("").display());
    for name in PAGES {
        let shown = commands(&fs::read_to_string(guide.join(name)).unwrap()).join("\n");
        assert!(shown.contains("tracecast "), "{name} shows no command");
        let script = stand_ins.iter().fold(shown, |text, (old, new)| text.replace(old, new));
        let mut bash = Command::new("bash");
        bash.args(["-xc", &format!("{PRELUDE}{script}")]).current_dir(folder.path());
        bash.envs(tracecast().get_envs().filter_map(|(name, value)| Some((name, value?))));
        bash.env("SERVER", server.pid().to_string()).env("LOAD", load.id().to_string());
        run(bash.env("PATH", &path)).assert_success();
    }
}
