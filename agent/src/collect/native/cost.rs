//! Measures what transitions add to the intervals on their two sides, by calling an empty native
//! function through a stub. Other work only ever adds to that, so the quickest round counts.

use parking_lot::Mutex;
use tracecast_trace::{MethodId, NativeWatch, Place};

use super::book::Book;
use super::{accounting, bindings, transitions};
use crate::jvm::Env;
use crate::record::outbox;

const ROUNDS: usize = 6;
const CALLS: u32 = 300;

/// The nanoseconds on the native side and on the Java side, in the quickest round so far.
static BEST: Mutex<Option<(f64, f64)>> = Mutex::new(None);

/// The calling thread keeps its own book out of this.
pub fn publish(env: Env<'_>) {
    let Some(book) = Book::new() else { return };
    let (totals, stub) = (book.totals.clone(), bindings::stub_for_nothing());
    let own = accounting::swap_book(Some(book));
    let round = |_| {
        totals.lock().drain();
        transitions::call_nothing(env, stub, CALLS);
        let (accounts, _) = totals.lock().drain();
        let mean_ns = |place| {
            let account = accounts.iter().find(|it| it.place == place && it.transitions > 0)?;
            Some(account.cpu.nanos().0 as f64 / account.transitions as f64)
        };
        let native = Place::Native { method: MethodId::FOLDED, caller: None };
        Some((mean_ns(native)?, mean_ns(Place::Java)?))
    };
    let earlier = *BEST.lock();
    let rounds = (0..ROUNDS).filter_map(round).chain(earlier);
    let best = rounds.min_by(|a, b| (a.0 + a.1).total_cmp(&(b.0 + b.1)));
    *BEST.lock() = best;
    accounting::swap_book(own);
    let (native_ns, java_ns) = best.unzip();
    outbox::record(NativeWatch { has_stubs: transitions::has_stubs(), native_ns, java_ns });
}
