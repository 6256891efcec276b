//! Who is at the other end of a connection.

#![allow(unsafe_code)]

use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

use rustix::process::Uid;

/// A client outside the JVM's pid namespace has the process id 0, which rustix's type cannot hold.
pub fn user(client: &UnixStream) -> io::Result<Uid> {
    let mut peer = libc::ucred { pid: 0, uid: libc::uid_t::MAX, gid: libc::gid_t::MAX };
    let mut length = size_of_val(&peer) as libc::socklen_t;
    let (socket, value) = (client.as_raw_fd(), (&raw mut peer).cast());
    // SAFETY: `value` points to `length` bytes, of a type for which any content is valid.
    match unsafe {
        libc::getsockopt(socket, libc::SOL_SOCKET, libc::SO_PEERCRED, value, &raw mut length)
    } {
        0 => Ok(Uid::from_raw_unchecked(peer.uid)),
        _ => Err(io::Error::last_os_error()),
    }
}
