//! A bar on stderr for long passes over traces. Nothing is drawn until [`enable`] is called.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

/// Quicker work shows no bar, which would only flicker.
const DELAY: Duration = Duration::from_millis(300);
const LAYOUT: &str = "{msg} [{wide_bar}] {percent:>3}%, {eta} left";

static ENABLED: AtomicBool = AtomicBool::new(false);
static CURRENT: Mutex<Option<State>> = Mutex::new(None);

struct State {
    label: &'static str,
    began: Instant,
    done: u64,
    total: u64,
    /// Passes that run side by side share one bar.
    passes: usize,
    bar: Option<ProgressBar>,
}

pub fn enable() {
    ENABLED.store(true, Relaxed);
}

/// For a command that draws on the terminal itself.
pub fn disable() {
    ENABLED.store(false, Relaxed);
}

/// One pass over some files. Its bar goes when it is dropped.
pub(crate) struct Pass(());

impl Pass {
    pub fn begin(label: &'static str, bytes: impl IntoIterator<Item = u64>) -> Self {
        if ENABLED.load(Relaxed) {
            let mut current = current();
            let new =
                State { label, began: Instant::now(), done: 0, total: 0, passes: 0, bar: None };
            let state = current.get_or_insert(new);
            state.total += bytes.into_iter().sum::<u64>();
            state.passes += 1;
        }
        Self(())
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        let ended = current().take_if(|state| {
            state.passes -= 1;
            state.passes == 0
        });
        if let Some(bar) = ended.and_then(|state| state.bar) {
            bar.finish_and_clear();
        }
    }
}

fn current() -> MutexGuard<'static, Option<State>> {
    CURRENT.lock().unwrap_or_else(PoisonError::into_inner)
}

fn advance(bytes: u64) {
    let Some(state) = &mut *current() else { return };
    state.done += bytes;
    if state.began.elapsed() >= DELAY {
        let bar = state.bar.get_or_insert_with(|| {
            // A command may have left a line of its own there.
            let _ = io::stderr().write_all(b"\r\x1b[K");
            let style = ProgressStyle::with_template(LAYOUT);
            let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar = ProgressBar::new(state.total).with_style(style.progress_chars("=> "));
            bar.with_message(state.label).with_position(state.done)
        });
        bar.set_length(state.total);
        bar.set_position(state.done);
    }
}

/// A file that moves the bar as it is read or skipped through.
pub(crate) struct Watched<R>(pub R);

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&bytes| advance(bytes as u64))
    }
}

impl<R: Seek> Seek for Watched<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        if let SeekFrom::Current(skipped @ 1..) = to {
            advance(skipped as u64);
        }
        self.0.seek(to)
    }
}
