//! Reads what `mpstat` and `iostat -x` printed on a remote server, on Linux or Solaris.

mod iostat;
mod mpstat;

use std::path::Path;

use anyhow::{Result, anyhow};
use tracecast_control::read_text;

use super::servers::DiskLoad;

const LARGEST_FILE: u64 = 64 << 20;

/// Why a file gives no figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Refusal {
    NoFigures,
    /// Its only report is the mean since the machine started.
    SinceBoot,
}

/// The cores that did the work, and their busy share. `given` is the server's cores, if the user
/// says.
pub fn read_mpstat(path: &Path, given: Option<u32>) -> Result<(u32, f64)> {
    let refuse = |why| refusal(path, why, "CPU and %idle", "mpstat 1 60");
    let load = mpstat::read(&read_text(path, LARGEST_FILE)?).map_err(refuse)?;
    let (path, of_all) = (path.display(), "save all that `mpstat 1 60` prints");
    let cores = match (load.cores, load.is_part, given) {
        (Some(listed), true, _) if given != Some(listed) => Err(anyhow!(
            "{path} lists only {listed} of the machine's cores; {of_all}, or give the option for \
             its cores as {listed} if the server runs on those alone"
        )),
        (None, _, None) => {
            Err(anyhow!("{path} lacks the first line, which counts the cores; {of_all}"))
        }
        (Some(cores), ..) | (None, _, Some(cores)) => Ok(cores),
    }?;
    // Fewer cores than the machine has did all of its work.
    let given = given.unwrap_or(cores);
    Ok((given, load.busy * f64::from(cores) / f64::from(given)))
}

/// The busiest device.
pub fn read_iostat(path: &Path) -> Result<DiskLoad> {
    iostat::read(&read_text(path, LARGEST_FILE)?)
        .map_err(|why| refusal(path, why, "r/s, w/s and %util", "iostat -x 1 60"))
}

fn refusal(path: &Path, why: Refusal, columns: &str, command: &str) -> anyhow::Error {
    let fault = match why {
        Refusal::NoFigures => format!("has no table of figures under a heading with {columns}"),
        Refusal::SinceBoot => "has only the means since the machine started".to_owned(),
    };
    anyhow!(
        "{} {fault}; save all that `{command}` prints while the trace is recorded",
        path.display()
    )
}

/// A cell, with the decimal mark of any locale, and with the `%` that `--human` adds.
fn number(cell: &str) -> Option<f64> {
    let number = cell.trim_end_matches('%').replace(',', ".").parse().ok();
    number.filter(|number| (0.0..1e12).contains(number))
}

/// The cores that a line such as `Linux 6.1.0 (db) 12/25/26 _x86_64_ (4 CPU)` counts.
fn banner(line: &str) -> Option<u32> {
    line.split_once("CPU)")?.0.rsplit_once('(')?.1.trim().parse().ok().filter(|&cores| cores > 0)
}
