//! The messages of the management socket. `docs/reference/live.md` describes the conversation.
//!
//! Each is one line of JSON. A client sends one [`Request`], and the agent answers with one
//! [`Reply`], or for [`Command::Record`] with many.

use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{ConfigFile, Level};

pub const VERSION: u32 = 1;
/// The longest line, which leaves room for the largest settings file.
pub const LONGEST_LINE: usize = 8 << 20;
/// How long the agent waits for the whole of a request, and for a client to take what it sends.
pub const TIMEOUT: Duration = Duration::from_secs(10);

/// Where the agent listens, in the JVM's own file system and by its own idea of its id.
pub fn socket_path(pid: u32) -> PathBuf {
    format!("/tmp/.tracecast_pid{pid}").into()
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    pub version: u32,
    #[serde(flatten)]
    pub command: Command,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "kebab-case")]
pub enum Command {
    Status,
    /// Traces to a file of the JVM's. If it is tracing already, it closes that file first.
    Start(Wishes),
    /// Traces to this connection, until the client shuts down its sending side or goes away.
    Record(Wishes),
    /// Tells what `start` or `record` would do with these settings, and does nothing.
    Plan(Wishes),
    Stop {
        /// Gives the classes their own code back. Without it their probes stay, dormant.
        #[serde(default)]
        restore: bool,
    },
}

/// Settings to lay over those that the agent was loaded with.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wishes {
    /// Names and values, as in agent options.
    #[serde(default)]
    pub options: Vec<(String, String)>,
    /// A settings file travels as its text, since the JVM may not see the client's files.
    #[serde(default)]
    pub config: Option<ConfigFile>,
    /// For `record`: the agent ends it after this long, even if the client has been suspended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duration_ns: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "reply", rename_all = "kebab-case")]
pub enum Reply {
    /// The answer to `status`, `start` and `stop`. A recording gets one when tracing has begun,
    /// one a second after that, and a last one that says that it has stopped.
    Status(Status),
    Plan(Plan),
    /// This many bytes of the trace follow the line.
    Trace {
        bytes: u64,
    },
    /// The connection closes after it.
    Error {
        message: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    pub level: Level,
    /// `None` if no class has to change.
    pub discards: Option<Discards>,
}

/// The compiled code that the JVM discards when a class changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Discards {
    /// That which depends on the class.
    Dependents,
    /// All of it, unless another agent has changed a class before.
    PerhapsAll,
    All,
}

/// The figures are those of the present trace, or else of the last one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    pub agent_version: String,
    pub pid: u32,
    pub tracing: bool,
    /// `None` if there has been no trace.
    pub level: Option<Level>,
    /// At level `stacks`: whether some server has had a listener, which counts its requests.
    pub has_listeners: bool,
    /// `None` if there has been no trace, or it goes to a client.
    pub file: Option<String>,
    pub elapsed_ns: u64,
    pub requests: u64,
    pub dropped_requests: u64,
    pub bytes: u64,
    /// The classes that have probes now, awake or dormant.
    pub rewritten_classes: u64,
    /// The classes that wait for their turn to change.
    pub pending_classes: u64,
    /// One request in this many has its calls recorded now. 0 if there is no trace.
    pub one_in: u32,
    /// The methods that the budget has taken the probes from.
    pub untraced_methods: u64,
    /// Why tracing stopped by itself, if it did.
    pub failure: Option<String>,
    /// Totals of the requests that have ended, the commonest first. They are named by route, path
    /// or entry point: rules apply only in analysis.
    pub transactions: Vec<TransactionTotals>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TransactionTotals {
    pub name: String,
    pub requests: u64,
    pub errors: u64,
    pub wall_ns: u64,
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("the connection closed before a whole line had come")]
    Closed,
    #[error("a message is longer than the limit of {LONGEST_LINE} bytes")]
    TooLong,
    #[error(
        "a message is not understood ({0}); send one line such as {{\"version\":{VERSION},\"command\":\"status\"}}"
    )]
    Malformed(#[from] serde_json::Error),
    #[error(
        "this agent speaks version {VERSION} of the protocol, not {0}; use the `tracecast` command that came with it"
    )]
    Version(u32),
    #[error("no whole message came in time")]
    Slow,
    #[error("the connection failed: {0}")]
    Io(io::Error),
}

pub fn send(mut out: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    out.write_all(&line)
}

fn read_line(input: &mut impl BufRead) -> Result<Vec<u8>, ReadError> {
    let mut line = Vec::new();
    match input.take(LONGEST_LINE as u64).read_until(b'\n', &mut line) {
        Ok(_) if line.ends_with(b"\n") => Ok(line),
        Ok(LONGEST_LINE) => Err(ReadError::TooLong),
        Ok(_) => Err(ReadError::Closed),
        Err(error) => Err(match error.kind() {
            io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut => ReadError::Slow,
            _ => ReadError::Io(error),
        }),
    }
}

fn parse<T: DeserializeOwned>(line: &[u8]) -> Result<T, ReadError> {
    Ok(serde_json::from_slice(line)?)
}

/// The version is read first: a later one's commands need not make sense to this one.
pub fn read_request(input: &mut impl BufRead) -> Result<Command, ReadError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let line = read_line(input)?;
    match parse::<Versioned>(&line)?.version {
        VERSION => parse::<Request>(&line).map(|request| request.command),
        other => Err(ReadError::Version(other)),
    }
}

pub fn read_reply(input: &mut impl BufRead) -> Result<Reply, ReadError> {
    parse(&read_line(input)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(text: &str) -> Result<Command, ReadError> {
        read_request(&mut text.as_bytes())
    }

    #[test]
    fn requests_read_as_they_are_documented() {
        let stop = request("{\"version\":1,\"command\":\"stop\"}\r\n");
        assert_eq!(stop.unwrap(), Command::Stop { restore: false });
        let start =
            request("{\"version\":1,\"command\":\"start\",\"options\":[[\"exact\",\"on\"]]}\n");
        let options = vec![("exact".to_owned(), "on".to_owned())];
        assert_eq!(start.unwrap(), Command::Start(Wishes { options, ..Wishes::default() }));
    }

    #[test]
    fn each_wrong_request_has_its_own_error() {
        assert!(matches!(
            request("{\"version\":2,\"command\":\"new\"}\n"),
            Err(ReadError::Version(2))
        ));
        assert!(matches!(
            request("{\"version\":1,\"command\":\"new\"}\n"),
            Err(ReadError::Malformed(_))
        ));
        assert!(matches!(request("GET / HTTP/1.1\r\n"), Err(ReadError::Malformed(_))));
        assert!(matches!(request("{\"version\":1"), Err(ReadError::Closed)));
        assert!(matches!(request(&"x".repeat(LONGEST_LINE + 1)), Err(ReadError::TooLong)));
    }

    #[test]
    fn a_reply_is_one_line_whatever_it_holds() {
        let reply = Reply::Error { message: "two\nlines".into() };
        let mut sent = Vec::new();
        send(&mut sent, &reply).unwrap();
        assert_eq!(sent, b"{\"reply\":\"error\",\"message\":\"two\\nlines\"}\n");
        assert_eq!(read_reply(&mut sent.as_slice()).unwrap(), reply);
    }
}
