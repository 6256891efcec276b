//! The node that stands for the traced JVM.

use tracecast_simulator::Node;

use super::steps::{rounded, rounded_time};
use crate::Traces;
use crate::analysis::coverage::Coverage;
use crate::output::percent;

pub const APP: &str = "app";

pub fn node(traces: &Traces, coverage: Option<&Coverage>) -> Node {
    let mut node = Node::new(APP, 1);
    let mut note = |key: &str, text: &str| node.notes.insert(key.to_owned(), text.to_owned());
    match traces.files.iter().find_map(|file| file.machine.as_ref()) {
        Some(machine) => {
            node.cores = machine.allowed_cores.max(1);
            node.quota =
                machine.cpu_quota.filter(|&quota| quota > 0.0 && quota < node.cores.into());
            note("cores", "measured: those that the JVM could use; assumed to be its alone");
            note("quota", "measured: its control group's limit");
        }
        None => drop(note("cores", "assumed: the trace does not say")),
    }
    let Some(coverage) = coverage else {
        node.comment = "No CPU outside requests is assumed: the trace has too few samples.".into();
        return node;
    };
    node.comment = format!(
        "Requests explain {} of the process's CPU time. The rest is lost CPU: the container, \
         the kernel, GC.",
        percent(coverage.share)
    );
    if let Some(jit) = coverage.jit_cpu_ns {
        node.comment +=
            &format!("\nThe JIT compiler's {jit} is left out, as it is assumed to end.");
    }
    let per_request = match coverage.lost_per_second_ns.zip(coverage.lost_per_request_ns) {
        Some((per_second, per_request)) => {
            node.lost_cpu = rounded(per_second.seconds());
            note("lost_cpu", "measured: cores that are busy whatever the load");
            note("lost_cpu_per_request", "measured");
            Some(per_request)
        }
        None => {
            note("lost_cpu_per_request", "measured; all of it is assumed to grow with the load");
            let steady = coverage.lost_cpu_ns.less(coverage.jit_cpu_ns.unwrap_or_default());
            steady.per(coverage.requests)
        }
    };
    node.lost_cpu_per_request = rounded_time(per_request.unwrap_or_default());
    node
}
