//! One client's connection.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tracecast_control::protocol::{self, Command, Reply, Status, TIMEOUT, Wishes};

use super::orders;
use crate::record::state;

const STATUS_EVERY: Duration = Duration::from_secs(1);
const LAST_WORDS: Duration = Duration::from_millis(250);

/// The sending side of the latest recording.
static RECORDER: Mutex<Weak<Mutex<Arc<UnixStream>>>> = Mutex::new(Weak::new());

/// The sending side. The writer thread shares it during a recording, a whole message at a time.
#[derive(Clone)]
struct Sending(Arc<Mutex<Arc<UnixStream>>>);

impl Sending {
    /// Half a message would garble all that follows, so a failure ends the connection.
    fn send(&self, reply: &Reply, then: &[u8]) -> io::Result<()> {
        let socket = self.0.lock();
        let mut out = Deadline::new(&socket);
        protocol::send(&mut out, reply)
            .and_then(|()| out.write_all(then))
            .inspect_err(|_| drop(socket.shutdown(Shutdown::Both)))
    }
}

impl Write for Sending {
    fn write(&mut self, trace: &[u8]) -> io::Result<usize> {
        self.send(&Reply::Trace { bytes: trace.len() as u64 }, trace).map(|()| trace.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A limit on a whole message. One on each read would let a client drip bytes for ever.
struct Deadline<'a>(&'a UnixStream, Instant);

impl<'a> Deadline<'a> {
    fn new(socket: &'a UnixStream) -> Self {
        Self(socket, Instant::now() + TIMEOUT)
    }

    fn left(&self) -> io::Result<Option<Duration>> {
        self.1
            .checked_duration_since(Instant::now())
            .filter(|left| !left.is_zero())
            .map(Some)
            .ok_or(ErrorKind::TimedOut.into())
    }
}

impl Read for Deadline<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.0.set_read_timeout(self.left()?)?;
        self.0.read(bytes)
    }
}

impl Write for Deadline<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let limited = self.left().and_then(|left| self.0.set_write_timeout(left));
        limited.and_then(|()| self.0.write(bytes)).map_err(|error| match error.kind() {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => {
                io::Error::new(ErrorKind::TimedOut, "the client has stopped reading")
            }
            _ => error,
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn hold(socket: UnixStream) {
    let socket = Arc::new(socket);
    let sending = Sending(Arc::new(Mutex::new(Arc::clone(&socket))));
    let outcome = match protocol::read_request(&mut BufReader::new(Deadline::new(&socket))) {
        Ok(Command::Status) => Ok(Reply::Status(orders::status())),
        Ok(Command::Start(wishes)) => orders::start(&wishes).map(Reply::Status),
        Ok(Command::Record(wishes)) => record(&wishes, &socket, &sending).map(Reply::Status),
        Ok(Command::Plan(wishes)) => orders::plan(&wishes).map(Reply::Plan),
        Ok(Command::Stop { restore }) => orders::stop(None, restore).map(Reply::Status),
        Err(error) => Err(error.to_string()),
    };
    // A client that is gone needs no answer.
    let _ = sending.send(&outcome.unwrap_or_else(|message| Reply::Error { message }), &[]);
    // Closing on bytes that were not read would reset the connection, and could cost the answer.
    let _ = socket.shutdown(Shutdown::Write).and_then(|()| {
        io::copy(&mut Deadline(&socket, Instant::now() + STATUS_EVERY), &mut io::sink())
    });
}

/// The recording lasts as long as the client's side of the connection, so a client that is killed ends it,
/// and no longer than the client has asked for.
fn record(wishes: &Wishes, mut socket: &UnixStream, sending: &Sending) -> Result<Status, String> {
    let recording = orders::record(wishes, Box::new(sending.clone()))?;
    *RECORDER.lock() = Arc::downgrade(&sending.0);
    let (began, duration) =
        (Instant::now(), wishes.duration_ns.map_or(Duration::MAX, Duration::from_nanos));
    let mut goes_on = || {
        let status = orders::status_of(recording).filter(|status| status.tracing)?;
        sending.send(&Reply::Status(status), &[]).ok()?;
        let left = duration.checked_sub(began.elapsed())?;
        socket.set_read_timeout(Some(STATUS_EVERY.min(left))).ok()?;
        socket
            .read(&mut [0])
            .err()
            .filter(|error| matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted))
    };
    while goes_on().is_some() {}
    if state::jvm_is_dying() {
        // The trace is still being closed, and then `take_leave` speaks.
        std::thread::sleep(TIMEOUT);
    }
    orders::stop(Some(recording), false)
}

/// Tells a recording's client that its trace is whole. The JVM is exiting, and waits for no client.
pub fn take_leave() {
    let recorder = RECORDER.lock().upgrade();
    if let Some(socket) = recorder.as_ref().and_then(|it| it.try_lock_for(LAST_WORDS)) {
        let last = Reply::Status(orders::status());
        let _ = protocol::send(Deadline(&socket, Instant::now() + LAST_WORDS), &last);
    }
}
