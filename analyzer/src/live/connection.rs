//! One conversation with the agent.

use std::io::{self, BufReader, ErrorKind, Read};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use tracecast_control::protocol::{self, Command, Plan, ReadError, Reply, Request, Status, Wishes};

use super::{Process, socket};

/// The longest silence while the agent changes the classes of a large application on a busy machine.
pub const WORK_TIMEOUT: Duration = Duration::from_secs(300);

pub struct Connection(BufReader<UnixStream>);

impl Connection {
    pub fn new(stream: UnixStream) -> Self {
        Self(BufReader::with_capacity(64 << 10, stream))
    }

    /// `None` if no agent listens in the process.
    pub fn to(process: &Process) -> Result<Option<Self>> {
        process.check_running()?;
        let stream = socket::connect_within(process, &protocol::socket_path(process.own_pid))?;
        Ok(stream.map(Self::new))
    }

    pub fn status(self) -> Result<Status> {
        self.ask_within(Command::Status, protocol::TIMEOUT)
    }

    /// `None` if the agent gives any other answer.
    pub fn plan(mut self, wishes: &Wishes) -> Option<Plan> {
        self.send(Command::Plan(wishes.clone()), WORK_TIMEOUT).ok()?;
        if let Reply::Plan(plan) = self.receive().ok()?? { Some(plan) } else { None }
    }

    pub fn ask(self, command: Command) -> Result<Status> {
        self.ask_within(command, WORK_TIMEOUT)
    }

    pub fn ask_within(mut self, command: Command, timeout: Duration) -> Result<Status> {
        self.send(command, timeout)?;
        match self.receive()? {
            Some(Reply::Status(status)) => Ok(status),
            Some(Reply::Error { message }) => bail!("{message}"),
            Some(_) => bail!("the agent sent something that was not asked for"),
            None => bail!("the connection closed with no answer; check that the JVM still runs"),
        }
    }

    /// `timeout` is how long to wait for each reply.
    pub fn send(&mut self, command: Command, timeout: Duration) -> Result<()> {
        self.stream().set_read_timeout(Some(timeout))?;
        match protocol::send(self.stream(), &Request { version: protocol::VERSION, command }) {
            // An agent that turns a client away does not read what it sends. Its reply says why.
            Err(error) if !is_closed(&error) => bail!("the agent takes no request: {error}"),
            _ => Ok(()),
        }
    }

    /// `None` if the connection has closed.
    pub fn receive(&mut self) -> Result<Option<Reply>> {
        match protocol::read_reply(&mut self.0) {
            Ok(reply) => Ok(Some(reply)),
            Err(ReadError::Closed) => Ok(None),
            Err(ReadError::Io(error)) if is_closed(&error) => Ok(None),
            Err(ReadError::Slow) => Err(self.silence()),
            Err(ReadError::Io(error)) => bail!("the connection failed: {error}"),
            Err(ReadError::Malformed(_) | ReadError::TooLong | ReadError::Version(_)) => {
                bail!(
                    "the answer is not a Tracecast agent's, or is a newer one's; check the socket"
                )
            }
        }
    }

    /// Gives `take` the bytes that follow a [`Reply::Trace`]. If the connection closes meanwhile, the
    /// next reply shows it.
    pub fn copy(
        &mut self,
        mut bytes: u64,
        mut take: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut buffer = [0; 64 << 10];
        while bytes > 0 {
            let most = bytes.min(buffer.len() as u64) as usize;
            let read = self.receive_bytes(&mut buffer[..most])?;
            if read == 0 {
                break;
            }
            take(&buffer[..read])?;
            bytes -= read as u64;
        }
        Ok(())
    }

    /// None if the connection has closed.
    fn receive_bytes(&mut self, buffer: &mut [u8]) -> Result<usize> {
        loop {
            return match self.0.read(buffer) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) if error.kind() == ErrorKind::WouldBlock => Err(self.silence()),
                Err(error) if is_closed(&error) => Ok(0),
                read => Ok(read?),
            };
        }
    }

    pub fn stream(&self) -> &UnixStream {
        self.0.get_ref()
    }

    fn silence(&self) -> anyhow::Error {
        let waited = self.stream().read_timeout().ok().flatten().unwrap_or_default().as_secs();
        anyhow!("the agent has said nothing for {waited} s; check that the JVM is not frozen")
    }
}

fn is_closed(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset)
}
