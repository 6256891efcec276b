//! Sessions that begin and end while the JVM runs.

use tempfile::TempDir;
use tracecast_tests::{Jvm, Running, Trace, assert_contains, run, scratch, tracecast};

use crate::programs::{Report, on_each};

struct Desk {
    jvm: Running,
    folder: TempDir,
    orders: usize,
}

impl Desk {
    fn start(program: Jvm) -> Self {
        let jvm = program.flags(["-XX:TieredStopAtLevel=1"]).start();
        let mut desk = Self { jvm, folder: scratch(), orders: 0 };
        assert_eq!(desk.order("early"), "1");
        desk
    }

    fn order(&mut self, order: &str) -> String {
        self.orders += 1;
        self.jvm.send_line(&format!("#{} {order}", self.orders));
        self.jvm.await_line(&format!("#{} ", self.orders))
    }

    /// Gives the trace of these orders.
    #[track_caller]
    fn record(&mut self, flags: &str, orders: &[&str]) -> Trace {
        let (pid, path) =
            (self.jvm.id().to_string(), self.folder.path().join(self.orders.to_string()));
        run(tracecast().args(["start", &pid]).args(flags.split(' ')).arg("-o").arg(&path))
            .assert_success();
        orders.iter().for_each(|order| drop(self.order(order)));
        run(tracecast().args(["stop", &pid, "--restore"])).assert_success();
        Trace::at(path)
    }

    fn assert_unharmed(self) {
        let run = self.jvm.wait();
        assert_eq!(run.assert_success().stdout.lines().count(), self.orders, "{}", *run);
    }
}

#[test]
fn an_attach_names_the_natives_that_it_came_too_late_for() {
    on_each(8, &["NativeDesk"], |program| {
        let mut desk = Desk::start(program);
        let untouched = desk.order("slot");
        let trace = desk.record("--task native", &["early", "unused", "late", "late"]);
        let report = Report::of(&trace);
        let calls = ["Early::call", "Early::unused", "Late::call"];
        assert_eq!(calls.map(|it| report.calls(&format!("NativeDesk${it}"))), [0, 1, 2]);
        assert_eq!(report.upcalls("NativeDesk$Late::back"), 2);
        let unseen = |it| report.rows("unseen", "method", &format!("NativeDesk${it}")).len();
        assert_eq!(calls.map(unseen), [1, 0, 0]);
        let text = trace.command(&["native"]);
        assert!(text.stdout.starts_with("At least "), "{text}");
        assert_contains(&text.stderr, "may have been bound before the agent began to watch");

        // The proxies stay in a table that is whole, and count only within a session.
        assert_ne!(desk.order("slot"), untouched);
        assert_eq!([desk.order("last"), desk.order("late")], ["true", "2"]);
        let again = Report::of(&desk.record("--task native", &["late"]));
        assert_eq!(again.native("NativeDesk$Late::call")["library"], "libtransitions.so");
        assert_eq!(
            (again.calls("NativeDesk$Late::call"), again.upcalls("NativeDesk$Late::back")),
            (1, 1)
        );
        desk.assert_unharmed();
    });
}

#[test]
fn only_a_class_that_was_wrapped_as_it_loaded_is_wrapped_again() {
    on_each(8, &["NativeDesk"], |program| {
        let mut desk = Desk::start(program.agent("task=native,paused"));
        let both = "--include NativeDesk* --exact";
        let first =
            desk.record(&format!("--task native --wrappers {both}"), &["early", "late", "stay"]);
        desk.jvm.await_error("cannot add methods to a loaded class");
        let natives = desk.order("natives");
        assert!(natives.starts_with("Early.call") && natives.contains("Late.$tracecast$call"));

        // Each of these retransforms both classes twice, and the first does so under a native frame.
        let second = desk.record(&format!("--task native {both}"), &["return", "early", "late"]);
        let third = desk.record(&format!("--task program {both}"), &["late"]);
        for trace in [&first, &second] {
            let report = Report::of(trace);
            let calls =
                ["NativeDesk$Early::call", "NativeDesk$Late::call"].map(|it| report.calls(it));
            assert!(calls == [1, 1] && report.0["lower_bound"] == false, "{:#}", report.0);
        }
        assert_eq!(third.tree().calls("NativeDesk$Late::back"), 1);
        assert!([first, second, third].iter().all(|it| it.list(&["info"], "skipped").is_empty()));
        assert_eq!([desk.order("natives"), desk.order("late")], [natives, "2".into()]);
        desk.assert_unharmed();
    });
}
