//! The processor's own counters.

use tracecast_tests::skip;

use crate::machine::{assert_within, has_pmu, on_each_counting_jdk, program, row};

#[test]
fn instructions_follow_the_work_whether_read_by_rdpmc_or_by_the_kernel() {
    if !has_pmu() {
        return skip("this machine has no PMU");
    }
    on_each_counting_jdk(8, |jdk| {
        // A software event in the group makes each reading a system call.
        for counters in ["cycles;instructions;branch-misses", "cycles;instructions;page-faults"] {
            let chosen = "task=program,include=Phased::main,phase=Phased::parse;Phased::render";
            let trace = program(jdk, "Phased").trace(&format!("{chosen},counters={counters}"));
            let phases = trace.list(&["phases"], "phases");
            // A step is at least three instructions, and interpreted ones are many more.
            for (method, steps) in [("Phased::parse", 12.0 * 4e6), ("Phased::render", 12.0 * 8e6)] {
                let phase = row(&phases, "method", method);
                assert_within(&phase["metrics"]["instructions"], 3.0 * steps, 30.0 * steps);
                assert_within(&phase["rates"]["cpi"], 0.1, 10.0);
            }
        }
    });
}
