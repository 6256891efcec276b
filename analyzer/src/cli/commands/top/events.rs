//! Everything that `top` waits for, in one queue: signals, keys, and the recording's news.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};
use std::{process, thread};

use anyhow::Result;
use nix::sys::signal::{SigSet, Signal, raise};

use crate::live::News;
use crate::view::screen;

pub enum Event {
    News(News),
    Leave,
    Suspend,
    Resized,
    Sort,
}

pub struct Events {
    sender: Sender<Event>,
    receiver: Receiver<Event>,
    is_interrupted: Arc<AtomicBool>,
    /// A second that waits in the queue stands for the later ones too, so the queue stays short.
    has_second: Arc<AtomicBool>,
    reads_keys: bool,
}

impl Events {
    /// Call it before any thread is started, since threads inherit the signals that they block.
    pub fn catch() -> Result<Self> {
        use Signal::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH};
        let signals = SigSet::from_iter([SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGTSTP, SIGWINCH]);
        signals.thread_block()?;
        let (sender, receiver) = mpsc::channel();
        let (is_interrupted, has_second): (Arc<AtomicBool>, _) = Default::default();
        let (queue, has_come) = (sender.clone(), Arc::clone(&is_interrupted));
        thread::Builder::new().spawn(move || {
            while let Ok(signal) = signals.wait() {
                let _ = queue.send(match signal {
                    SIGTSTP => Event::Suspend,
                    SIGWINCH => Event::Resized,
                    // A closing terminal may send several. Any other second signal ends it at once.
                    _ if has_come.swap(true, Relaxed) && signal != SIGHUP => {
                        process::exit(128 + signal as i32)
                    }
                    _ => Event::Leave,
                });
            }
        })?;
        Ok(Self { sender, receiver, is_interrupted, has_second, reads_keys: false })
    }

    pub fn is_interrupted(&self) -> bool {
        self.is_interrupted.load(Relaxed)
    }

    pub fn read_keys(&mut self, is_wanted: bool) -> Result<()> {
        if !is_wanted || !screen::has_keyboard() || std::mem::replace(&mut self.reads_keys, true) {
            return Ok(());
        }
        let queue = self.sender.clone();
        thread::Builder::new().spawn(move || {
            for key in io::stdin().lock().bytes().map_while(Result::ok) {
                let _ = match key {
                    b'q' | b'Q' => queue.send(Event::Leave),
                    b's' => queue.send(Event::Sort),
                    _ => Ok(()),
                };
            }
        })?;
        Ok(())
    }

    pub fn teller(&self) -> impl Fn(News) + Send + use<> {
        let (queue, has_second) = (self.sender.clone(), Arc::clone(&self.has_second));
        move |news| {
            if !(matches!(news, News::Second) && has_second.swap(true, Relaxed)) {
                let _ = queue.send(Event::News(news));
            }
        }
    }

    pub fn next(&self) -> Event {
        let event = self.receiver.recv().unwrap_or(Event::Leave);
        if matches!(event, Event::News(News::Second)) {
            self.has_second.store(false, Relaxed);
        }
        event
    }
}

/// Returns when the shell lets the command go on.
pub fn suspend() {
    let _ = raise(Signal::SIGSTOP);
}
