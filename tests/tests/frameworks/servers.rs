//! HTTP servers with handlers or routes of their own.

use tracecast_tests::on_newest_jdk;

use crate::truth::{Traced, program};

const STACKS: [&str; 2] = ["--level", "stacks"];

#[test]
fn the_jdks_server_agrees_with_its_own_clocks() {
    on_newest_jdk(17, |jdk| {
        let traced = Traced::after_an_attach(program(jdk, "httpserver"), &STACKS);
        traced.assert_counted_and_timed();
        assert_eq!(traced.transaction("GET /carts/{id}")["requests"], 200);
        Traced::from_the_start(program(jdk, "httpserver"), "").assert_true();
    });
}
