//! Which lock is held, and for how long, when nobody waits for it.

use tracecast_tests::on_each_jdk;

use crate::harness::run_program;
use crate::recording::{PLANTED, Recording, assert_recovered, number, row, text};

#[test]
fn uncontended_holds_are_timed_without_their_waits_and_their_methods_are_compiled() {
    on_each_jdk(8, |jdk| {
        let recording = Recording::with_settings(PLANTED);
        let flags = [
            "-Xmx64m",
            "-Xbatch",
            "-XX:+PrintCompilation",
            "-XX:CompileCommand=quiet",
            "-XX:CompileCommand=compileonly,Holds::hot*",
        ];
        let output = run_program(jdk, "Holds", &flags, &recording);
        let summary = recording.summary();
        let lock = |name: &str| row(&summary["locks"], "site", &format!("Holds::plant{name}"));
        // A wait cuts a hold in two.
        for (name, class, holds) in [
            ("Block", "java.lang.Object", 4.0),
            ("Method", "Holds", 4.0),
            ("Wait", "java.lang.Object", 8.0),
            ("Lock", "java.util.concurrent.locks.ReentrantLock", 4.0),
            ("Await", "java.util.concurrent.locks.ReentrantLock", 8.0),
            ("Read", "java.util.concurrent.locks.ReentrantReadWriteLock", 4.0),
        ] {
            let lock = lock(name);
            assert!(text(&lock["lock"]).starts_with(&format!("{class}@")), "{lock}");
            assert_eq!(["sampled_holds", "waits"].map(|key| number(&lock[key])), [holds, 0.0]);
            let held = number(&lock["mean_hold_ns"]) * holds;
            assert_recovered(name, held, output.value(name).parse().unwrap());
        }
        assert_eq!(lock("Brief")["sampled_holds"], 40);
        let identity: u32 = output.value("identity").parse().unwrap();
        assert_eq!(lock("Block")["lock"], format!("java.lang.Object@{identity:x}"));

        assert!(!output.stdout.contains("COMPILE SKIPPED"), "{output}");
        for method in ["Holds::hotMethod", "Holds::hotBlock"] {
            // The third tier is C1 and the fourth C2.
            for tier in ["3", "4"] {
                let is_it = |line: &str| {
                    Vec::from_iter(line.split_whitespace())
                        .windows(2)
                        .any(|it| it == [tier, method])
                };
                assert!(output.stdout.lines().any(is_it), "{method} in tier {tier}: {output}");
            }
        }
    });
}
