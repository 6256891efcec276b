//! The session's costs that no event tells of. The writer takes their totals to the trace.

use parking_lot::Mutex;
use tracecast_trace::{Nanos, Overhead};

use crate::clock;

static TOTALS: Mutex<(Nanos, Option<Nanos>)> = Mutex::new((Nanos(0), None));

/// For a new session. `compiler` is `None` if its compiling cannot be told from the application's.
pub fn reset(compiler: Option<Nanos>) {
    *TOTALS.lock() = (Nanos(0), compiler);
}

/// Adds CPU time of the stack sampler.
pub fn charge_sampler(cpu: Nanos) {
    TOTALS.lock().0.0 += cpu.0;
}

/// Adds CPU time of the JIT compilers. `None` says that it cannot be measured.
pub fn charge_compiler(cpu: Option<Nanos>) {
    let total = &mut TOTALS.lock().1;
    *total = cpu.map(|cpu| Nanos(total.unwrap_or_default().0 + cpu.0));
}

pub fn totals() -> Overhead {
    let (sampler, compiler) = *TOTALS.lock();
    Overhead { at: clock::now(), sampler, compiler }
}
