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
/// trace, and simulations are short.
const PRELUDE: &str = r#"set -eo pipefail
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
tracecast() {
    case $1 in
        why)
            for id in $(command tracecast slow "$2" -n 100 --format json | sed -n 's/.*"id": *\([0-9]*\).*/\1/p'); do
                command tracecast why "$2" "$id" "${@:4}" && return
            done
            false ;;
        capacity | simulate) command tracecast "$@" --requests 3000 ;;
        report) command tracecast "$@" --simulate 3000 ;;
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

#[test]
fn every_command_of_the_guide_runs() {
    let (jdk, guide, folder) = (Jdk::newest(), repository().join("docs/guide"), scratch());
    assert_eq!(fs::read_dir(&guide).unwrap().count(), PAGES.len());
    symlink(repository().join("examples"), folder.path().join("examples")).unwrap();
    let mut trade = harness(jdk, "trade", &[format!("-agentpath:{}=paused", agent().display())]);
    let server = Server::start(trade.args(["--jdbc-url", "jdbc:h2:mem:trade"]));
    let mut load = harness(jdk, "loadgen", &[]);
    load.args(["--port", &server.port.to_string(), "--rate", "60", "--duration", "20m"]);
    let _load = Process::start(&mut load);

    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let stand_ins = [
        (" 4711", format!(" {}", server.pid())),
        (" 8080", format!(" {port}")),
        ("stall.tct", "trade.tct".into()),
        ("-d 20s", "-d 3s".into()),
        ("-d 45s", "-d 7s".into()),
        ("sleep 20", "sleep 1".into()),
    ];
    let path = format!("{}:{}:/usr/bin:/bin", target().display(), jdk.tool("").display());
    for name in PAGES {
        let shown = commands(&fs::read_to_string(guide.join(name)).unwrap()).join("\n");
        assert!(shown.contains("tracecast "), "{name} shows no command");
        let script = stand_ins.iter().fold(shown, |text, (old, new)| text.replace(old, new));
        let mut bash = Command::new("bash");
        bash.args(["-xc", &format!("{PRELUDE}{script}")]).current_dir(folder.path());
        bash.envs(tracecast().get_envs().filter_map(|(name, value)| Some((name, value?))));
        run(bash.env("PATH", &path)).assert_success();
    }
}
