//! Connects to Unix sockets.

use std::io::{self, ErrorKind};
use std::os::unix::net::UnixStream;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use nix::sys::socket::{getsockopt, sockopt::PeerCredentials};
use rustix::net::{AddressFamily, SocketAddrUnix, SocketFlags, SocketType};
use tracecast_control::protocol::TIMEOUT;

use super::Process;
use super::file_system::{FileSystem, path_to};

/// Unlike `UnixStream::connect`, it does not wait for ever for a listener whose queue is full.
pub fn connect(path: &Path) -> io::Result<UnixStream> {
    let (family, kind) = (AddressFamily::UNIX, SocketType::STREAM);
    let stream =
        UnixStream::from(rustix::net::socket_with(family, kind, SocketFlags::CLOEXEC, None)?);
    stream.set_write_timeout(Some(TIMEOUT))?;
    rustix::net::connect(&stream, &SocketAddrUnix::new(path)?)?;
    Ok(stream)
}

/// Connects, as the process's user, to a socket that must be the process's own. `None` if nothing
/// listens there. Anyone may take a name in `/tmp`, and containers that share it repeat their ids.
pub fn connect_within(process: &Process, path: &Path) -> Result<Option<UnixStream>> {
    let (files, pid, name) = (FileSystem::of(process)?, process.pid, path.display());
    let connected =
        process.as_its_user(|| Ok(files.locate(path).and_then(|it| connect(&path_to(&it)))))?;
    let stream = match connected.as_ref().map_err(io::Error::kind) {
        Err(ErrorKind::NotFound | ErrorKind::ConnectionRefused) => return Ok(None),
        _ => connected.with_context(|| format!("{name} of process {pid} takes no connection"))?,
    };
    let listener = getsockopt(&stream, PeerCredentials)?.pid();
    ensure!(
        u32::try_from(listener) == Ok(pid),
        "another process than {pid} listens on {name}; remove that socket, or give the JVM a /tmp \
         of its own"
    );
    Ok(Some(stream))
}
