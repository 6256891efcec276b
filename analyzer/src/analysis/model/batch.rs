//! Tells a batch program from a server. Nothing sends it a load, so it has no capacity.

use anyhow::{Result, ensure};

use crate::collect::StackSums;
use crate::input::names::{MethodRef, Names};
use crate::{Time, Traces};

/// A `main` method that calls these serves clients.
const SERVING: [&str; 4] =
    ["java.net.ServerSocket", "sun.nio.ch.ServerSocket", "sun.nio.ch.Selector", "java.net.Socket"];

pub fn refuse(is_batch: bool) -> Result<()> {
    ensure!(
        !is_batch,
        "this is a batch program, which works at its own pace, so it has no capacity; `tracecast \
         methods` and `tracecast phases` show where its time goes, and for a server that runs in \
         `main`, record with --root on the method that handles one request"
    );
    Ok(())
}

/// For traces with requests, by the names of their transactions.
pub fn has_only_main<'a>(traces: &Traces, mut names: impl Iterator<Item = &'a str>) -> bool {
    traces.files.iter().all(|it| it.setting("task") == Some("program"))
        || names.all(|name| name.ends_with("::main"))
}

/// For traces without: whether most of the CPU time was under a `main` that serves nobody.
pub fn works_in_main(names: &Names, stacks: &StackSums) -> bool {
    let is_main = |it: &MethodRef| &*names.methods[*it].name == "main";
    let serves =
        |it: &MethodRef| SERVING.iter().any(|class| names.methods[*it].class.starts_with(class));
    let mut in_main = Time::ZERO;
    for (sampled, weights) in stacks.iter() {
        let frames = names.stacks.frames(sampled.stack);
        if frames.first().is_some_and(is_main) {
            if frames.iter().any(serves) {
                return false;
            }
            in_main += weights.cpu;
        }
    }
    in_main > stacks.total().cpu / 2.0
}
