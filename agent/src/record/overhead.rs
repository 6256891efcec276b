//! The session's costs that no event tells of. The writer takes their totals to the trace.

use parking_lot::Mutex;
use tracecast_trace::{Baseline, Nanos, Overhead, Ticks};

use crate::clock;

static TOTALS: Mutex<Overhead> =
    Mutex::new(Overhead { at: Ticks(0), sampler: Nanos(0), compiler: None, baseline: None });

/// For a new session. `compiler` is `None` if its compiling cannot be told from the application's.
pub fn reset(compiler: Option<Nanos>, baseline: Option<Baseline>) {
    *TOTALS.lock() = Overhead { compiler, baseline, ..Overhead::default() };
}

/// Adds CPU time of the stack sampler.
pub fn charge_sampler(cpu: Nanos) {
    TOTALS.lock().sampler.0 += cpu.0;
}

/// Adds CPU time of the JIT compilers. `None` says that it cannot be measured.
pub fn charge_compiler(cpu: Option<Nanos>) {
    let total = &mut TOTALS.lock().compiler;
    *total = cpu.map(|cpu| Nanos(total.unwrap_or_default().0 + cpu.0));
}

pub fn totals() -> Overhead {
    Overhead { at: clock::now(), ..*TOTALS.lock() }
}
