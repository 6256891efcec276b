//! The management socket, by which the `tracecast` command starts and stops tracing.
//!
//! Its threads are not the JVM's, and hold nothing that a request needs. However a client
//! behaves, it can stall only its own conversation, or the trace that it receives.

mod conversation;
mod orders;
mod peer;

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use tracecast_control::protocol::{self, Reply};

pub use conversation::take_leave;

use crate::failure;

const MOST_CLIENTS: usize = 8;

/// The socket that is listening, and its file's inode.
static LISTENING: Mutex<Option<(Arc<UnixListener>, u64)>> = Mutex::new(None);
static CLIENTS: AtomicUsize = AtomicUsize::new(0);

pub fn listen() -> Result<(), String> {
    let path = protocol::socket_path(std::process::id());
    close();
    let bind = || {
        // It takes its public name only once it is private. Whatever had that name is a dead process's.
        let draft = path.with_extension("new");
        let _ = fs::remove_file(&draft);
        let listener = Arc::new(UnixListener::bind(&draft)?);
        let named = fs::set_permissions(&draft, Permissions::from_mode(0o600))
            .and_then(|()| fs::rename(&draft, &path));
        named.inspect_err(|_| drop(fs::remove_file(&draft)))?;
        *LISTENING.lock() = Some((Arc::clone(&listener), fs::symlink_metadata(&path)?.ino()));
        spawn(move || accept(&listener))
    };
    bind().map_err(|error| format!("`tracecast start`, `stop` and `status` cannot reach this JVM, because {} cannot be made: {error}", path.display()))
}

pub fn close() {
    let path = protocol::socket_path(std::process::id());
    if let Some((listener, inode)) = LISTENING.lock().take() {
        // Both are a courtesy: the first ends the accepting thread, the second tidies /tmp.
        let _ = rustix::net::shutdown(&*listener, rustix::net::Shutdown::Both);
        if fs::symlink_metadata(&path).is_ok_and(|file| file.ino() == inode) {
            let _ = fs::remove_file(path);
        }
    }
}

fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().name("Tracecast admin".into()).spawn(|| failure::guard(work)).map(drop)
}

fn accept(listener: &UnixListener) {
    loop {
        match listener.accept() {
            Ok((client, _)) => admit(client),
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => return,
            // Out of descriptors, most likely, which may pass.
            Err(_) => thread::sleep(Duration::from_millis(200)),
        }
    }
}

/// One of the places for clients.
struct Seat;

impl Drop for Seat {
    fn drop(&mut self) {
        CLIENTS.fetch_sub(1, Relaxed);
    }
}

fn admit(client: UnixStream) {
    let own = rustix::process::geteuid();
    let refusal = match peer::user(&client) {
        Ok(user) if user != own && !user.is_root() => {
            format!(
                "only user {} and root may control this JVM, not user {}",
                own.as_raw(),
                user.as_raw()
            )
        }
        Ok(_) if CLIENTS.load(Relaxed) >= MOST_CLIENTS => {
            format!("{MOST_CLIENTS} clients are connected already; try again when one has left")
        }
        Ok(_) => {
            CLIENTS.fetch_add(1, Relaxed);
            let seat = Seat;
            // With no thread to be had, the connection closes, and the client says so.
            let _ = spawn(move || {
                conversation::hold(client);
                drop(seat);
            });
            return;
        }
        Err(error) => format!("the client's user cannot be told: {error}"),
    };
    let _ = client
        .set_nonblocking(true)
        .and_then(|()| protocol::send(&client, &Reply::Error { message: refusal }));
}
