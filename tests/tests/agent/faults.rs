//! A fault in the agent stops tracing with one message, and the application goes on.

use tracecast_tests::{assert_contains, on_each_jdk};

#[test]
fn panics_and_jvmti_errors() {
    on_each_jdk(8, |jdk| {
        for (place, cause) in [
            ("probe", "injected at `probe`"),
            ("class-load", "injected at `class-load`"),
            ("writer", "injected at `writer`"),
            ("jvmti", "ILLEGAL_ARGUMENT"),
        ] {
            let program = jdk.program("Patient").env("TRACECAST_FAULT", place);
            let mut jvm = program.agent("root=Patient::request").start();
            jvm.await_error("tracing has stopped, and the application goes on");
            let run = jvm.wait();
            assert_eq!(run.assert_success().stdout, "served\nserved\n");
            assert_eq!(run.stderr.lines().count(), 1, "{}", *run);
            assert_contains(&run.stderr, cause);
            let info = run.trace().info();
            match place {
                "writer" => assert_eq!(info["truncated"], true),
                _ => assert_contains(&info["traces"][0]["agent_warnings"].to_string(), cause),
            }
        }
    });
}
