//! Several periods of a trace, with whatever lies between them left out.

use anyhow::{Result, ensure};

use crate::{Time, Traces, Window};

/// Each is a pass over the file, and holds its records once more.
const MOST: usize = 100;

/// Makes each period of each file a trace of its own.
pub fn cut(traces: &mut Traces, windows: &[Window]) -> Result<()> {
    if windows.is_empty() {
        return Ok(());
    }
    ensure!(windows.len() <= MOST, "--during is given over {MOST} times; join some periods");
    ensure!(
        traces.files.iter().all(|file| file.window == Window::default()),
        "--during cannot go with --from or --to; give each period as --during 10s..40s"
    );
    let mut sorted = windows.to_vec();
    sorted.sort_by_key(|it| it.from);
    for [before, after] in sorted.array_windows() {
        ensure!(
            before.to.is_some() && before.to <= after.from,
            "two periods of --during overlap at {}, so requests would count twice; join them",
            Time::from(after.from.unwrap_or_default())
        );
    }
    traces.read_again(&sorted)
}
