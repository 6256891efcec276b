//! Options that are wrong, and a trace's name that is taken.

use std::fs;

use tracecast_tests::{Trace, agent, assert_contains, on_each_jdk, on_newest_jdk, scratch};

#[test]
fn a_wrong_option_stops_the_start_with_one_line() {
    on_each_jdk(8, |jdk| {
        for (options, fix) in [
            ("inclde=Shop", "include"),
            ("buffer=lots", "lots"),
            ("task=walk", "program"),
            ("config=absent.toml", "absent.toml"),
            ("file=absent/shop.tct", "its folder does not exist"),
        ] {
            let flag = format!("-agentpath:{}={options}", agent().display());
            let run = jdk.program("Shop").flags([flag]).run();
            let outcome = (run.status.code(), &*run.stdout, run.stderr.lines().count());
            assert_eq!(outcome, (Some(1), "", 1), "{}", *run);
            assert_contains(&run.stderr, fix);
            assert_eq!(fs::read_dir(run.folder()).unwrap().count(), 0);
        }
    });
}

#[test]
fn an_existing_trace_is_replaced_only_on_request() {
    on_newest_jdk(8, |jdk| {
        let folder = scratch();
        let path = folder.path().join("shop.tct");
        fs::write(&path, "precious").unwrap();
        let run = |more| {
            let (agent, path) = (agent().display(), path.display());
            jdk.program("Shop")
                .flags([format!("-agentpath:{agent}=file={path},root=Shop::buy{more}")])
                .run()
        };
        assert_contains(&run("").assert_success().stderr, "shop.1.tct");
        assert_eq!(fs::read(&path).unwrap(), b"precious");
        assert_eq!(Trace::at(folder.path().join("shop.1.tct")).info()["requests"], 3);
        run(",overwrite").assert_success();
        assert_eq!(Trace::at(&path).info()["requests"], 3);
    });
}
