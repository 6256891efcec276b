//! An HTTP client that shows a response exactly as it came.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

#[derive(Clone, Default)]
pub struct Call {
    verb: &'static str,
    pub target: String,
    headers: String,
    body: &'static str,
}

pub fn get(target: &str) -> Call {
    Call { verb: "GET", target: target.into(), ..Call::default() }
}

pub fn post(target: &str, media_type: &str, body: &'static str) -> Call {
    Call { verb: "POST", body, ..get(target) }.header("Content-Type", media_type)
}

pub fn form(target: &str, body: &'static str) -> Call {
    post(target, "application/x-www-form-urlencoded", body)
}

/// Without what differs from run to run: the date and the session's id.
#[derive(Debug, PartialEq)]
pub struct Response {
    /// `None` if the server closed the connection without an answer.
    pub status: Option<u16>,
    pub headers: Vec<String>,
    pub body: String,
}

impl Call {
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    /// Sends it, and leaves the response unread.
    pub fn begin(&self, port: u16) -> TcpStream {
        let Self { verb, target, headers, body } = self;
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        let length = body.len();
        let text = format!(
            "{verb} {target} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\
             Content-Length: {length}\r\n{headers}\r\n{body}"
        );
        stream.write_all(text.as_bytes()).unwrap();
        stream
    }

    pub fn send(&self, port: u16) -> Response {
        let mut text = String::new();
        self.begin(port).read_to_string(&mut text).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap_or_default();
        let is_steady =
            |line: &&str| !["Date:", "Set-Cookie:"].iter().any(|name| line.starts_with(name));
        Response {
            status: head.split(' ').nth(1).map(|code| code.trim().parse().unwrap()),
            headers: head.lines().filter(is_steady).map(str::to_owned).collect(),
            body: body.to_owned(),
        }
    }
}
