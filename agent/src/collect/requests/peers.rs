//! Reads the host and the port that a connection goes to, and nothing else of its address.
//!
//! A connection that a client made to this process has no peer. Its address is personal data, and
//! there is no end of them.

use parking_lot::Mutex;
use rustix::net::netlink::SOCK_DIAG;
use rustix::net::{AddressFamily, SocketFlags, SocketType, socket_with};

use crate::jvm::{Env, Getter, Object};

const LONGEST_HOST: usize = 300;
const MOST_REMEMBERED: usize = 1024;

static PORT: Getter = Getter::new(&[(c"getPort", c"()I"), (c"port", c"()I")]);
static TO_STRING: Getter = Getter::new(&[(c"toString", c"()Ljava/lang/String;")]);

/// For a socket's implementation, one of its streams, a channel, or a stream of OkHttp's.
pub fn of_socket(env: Env<'_>, socket: &Object) -> Option<String> {
    static LOCAL_PORT: Getter = Getter::new(&[(c"getLocalPort", c"()I")]);
    static REMOTE: Getter =
        Getter::new(&[(c"getRemoteSocketAddress", c"()Ljava/net/SocketAddress;")]);
    if let Some(shared) = env.field(socket, "connection") {
        return of_address(env, &*REMOTE.object(env, &*env.field(&shared, "socket")?)?);
    }
    let (peer, local) = match env.field(socket, "remoteAddress") {
        Some(remote) => {
            (of_address(env, &remote)?, PORT.int(env, &*env.field(socket, "localAddress")?)?)
        }
        None => {
            let inner = env.field(socket, "impl");
            let socket = inner.as_deref().unwrap_or(socket);
            // This gives `name/number`, with no name unless it is known. It asks no name server.
            let both = TO_STRING.text(env, &*env.field(socket, "address")?, LONGEST_HOST)?;
            let host = both.split('/').find(|part| !part.is_empty())?;
            (join(host, PORT.int(env, socket)?)?, LOCAL_PORT.int(env, socket)?)
        }
    };
    is_outgoing(&peer, local.try_into().ok()?).then_some(peer)
}

/// For an `InetSocketAddress`, a URI, or a library's own class with a host and a port. A string is
/// read as `host:port`.
pub fn of_address(env: Env<'_>, address: &Object) -> Option<String> {
    static HOST: Getter = Getter::new(&[
        (c"getHostString", c"()Ljava/lang/String;"),
        (c"getHost", c"()Ljava/lang/String;"),
        (c"host", c"()Ljava/lang/String;"),
    ]);
    static SCHEME: Getter = Getter::new(&[(c"getScheme", c"()Ljava/lang/String;")]);
    let Some(host) = HOST.text(env, address, LONGEST_HOST) else {
        return of_authority(&env.text(address, LONGEST_HOST)?);
    };
    let port = match PORT.int(env, address)? {
        -1 if SCHEME.text(env, address, 8)?.eq_ignore_ascii_case("https") => 443,
        -1 => 80,
        port => port,
    };
    join(&host, port)
}

fn of_authority(text: &str) -> Option<String> {
    let (host, port) = text.rsplit('@').next()?.rsplit_once(':')?;
    join(host, port.parse().ok()?)
}

/// `None` for anything but a host's name or number.
fn join(host: &str, port: i32) -> Option<String> {
    let host = host.trim_matches(['[', ']']).split('%').next()?;
    let is_number = host.parse::<std::net::Ipv6Addr>().is_ok();
    let is_name = |it: char| it.is_alphanumeric() || matches!(it, '.' | '-' | '_');
    match u16::try_from(port).ok().filter(|&port| port != 0)? {
        port if is_number => Some(format!("[{host}]:{port}")),
        port => (!host.is_empty() && host.chars().all(is_name)).then(|| format!("{host}:{port}")),
    }
}

/// A socket does not say who made its connection. But an accepted one has the port of a listening
/// one. The kernel is asked once for each listening port, and once for each peer.
fn is_outgoing(peer: &str, local_port: u16) -> bool {
    static LISTENING: Mutex<Vec<u16>> = Mutex::new(Vec::new());
    static OUTGOING: Mutex<Vec<String>> = Mutex::new(Vec::new());
    {
        let outgoing = OUTGOING.lock();
        let is_known = outgoing.iter().any(|known| known == peer);
        if is_known || outgoing.len() >= MOST_REMEMBERED {
            return is_known;
        }
    }
    if LISTENING.lock().contains(&local_port) {
        return false;
    }
    let Some(is_listening) = is_listening(local_port) else { return false };
    if is_listening {
        LISTENING.lock().push(local_port);
    } else {
        OUTGOING.lock().push(peer.to_owned());
    }
    !is_listening
}

/// Asks as `ss` does, by sock_diag(7), which looks at the listening sockets alone. To read
/// `/proc/net/tcp` the kernel goes through every connection of the machine.
fn is_listening(port: u16) -> Option<bool> {
    const SOCK_DIAG_BY_FAMILY: u16 = 20;
    const TCP_LISTEN: u32 = 10;
    let ask = |family: i32| {
        // An `nlmsghdr` and an `inet_diag_req_v2`.
        let mut message = [0_u8; 72];
        let flags = (libc::NLM_F_REQUEST | libc::NLM_F_DUMP) as u16;
        message[..4].copy_from_slice(&72_u32.to_ne_bytes());
        message[4..6].copy_from_slice(&SOCK_DIAG_BY_FAMILY.to_ne_bytes());
        message[6..8].copy_from_slice(&flags.to_ne_bytes());
        message[16..18].copy_from_slice(&[family as u8, libc::IPPROTO_TCP as u8]);
        message[20..24].copy_from_slice(&(1_u32 << TCP_LISTEN).to_ne_bytes());
        message[24..26].copy_from_slice(&port.to_be_bytes());
        let (kind, flags) = (SocketType::DGRAM, SocketFlags::CLOEXEC | SocketFlags::NONBLOCK);
        let kernel = socket_with(AddressFamily::NETLINK, kind, flags, Some(SOCK_DIAG)).ok()?;
        rustix::io::write(&kernel, &message).ok()?;
        rustix::io::read(&kernel, &mut message).ok().filter(|&length| length >= 20)?;
        // The first answer is a socket, or the end of the list with an error number.
        match u16::from_ne_bytes([message[4], message[5]]) {
            SOCK_DIAG_BY_FAMILY => Some(true),
            kind => {
                (i32::from(kind) == libc::NLMSG_DONE && message[16..20] == [0; 4]).then_some(false)
            }
        }
    };
    Some(ask(libc::AF_INET6)? || ask(libc::AF_INET)?)
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn a_peer_is_a_host_and_a_port_and_nothing_else() {
        for (text, peer) in [
            ("db.shop:5432", Some("db.shop:5432")),
            ("ann:s3cret@db.shop:5432", Some("db.shop:5432")),
            ("[fe80::1%eth0]:6379", Some("[fe80::1]:6379")),
            ("ann:s3cret", None),
            ("db.shop/orders?key=a:1", None),
            ("/run/redis.sock", None),
        ] {
            assert_eq!(of_authority(text).as_deref(), peer, "{text}");
        }
    }

    #[test]
    fn only_the_end_that_connected_has_a_peer() {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let client = TcpStream::connect(server.local_addr().unwrap()).unwrap();
        let has_peer = |it: &TcpStream| {
            is_outgoing(&it.peer_addr().unwrap().to_string(), it.local_addr().unwrap().port())
        };
        assert!(!has_peer(&server.accept().unwrap().0));
        assert!(has_peer(&client));
    }
}
