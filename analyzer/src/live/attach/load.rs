//! The attach protocol's `load` command.

use std::io::{ErrorKind, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};

const TIMEOUT: Duration = Duration::from_secs(60);
const LONGEST_ANSWER: u64 = 64 << 10;

pub fn load(mut listener: UnixStream, library: &Path) -> Result<()> {
    // The protocol's version, the command, and its three arguments: the library, that this is a
    // path, and the agent's options. Each ends in a zero byte.
    let request = [b"1", &b"load"[..], library.as_os_str().as_bytes(), b"true", b"", b""];
    listener.set_read_timeout(Some(TIMEOUT))?;
    listener.write_all(&request.join(&0))?;
    let mut answer = Vec::new();
    match listener.take(LONGEST_ANSWER).read_to_end(&mut answer) {
        Err(error) if error.kind() == ErrorKind::WouldBlock => bail!(
            "it has not answered within {} s; it may be frozen, or busy with another tool",
            TIMEOUT.as_secs()
        ),
        _ => judge(&String::from_utf8_lossy(&answer)),
    }
}

/// The first line is the command's result. The rest is the agent's, or else says what went wrong;
/// from Java 21 on, the first line is 0 even then.
fn judge(answer: &str) -> Result<()> {
    let (result, rest) = answer.split_once('\n').unwrap_or((answer, ""));
    let rest = rest.split_whitespace().collect::<Vec<_>>().join(" ");
    match (result, rest.trim_start_matches("return code: ").parse::<i32>()) {
        ("", _) => bail!("it closed the connection with no answer; check that it still runs"),
        ("0", Ok(0)) => Ok(()),
        (_, Ok(code)) => bail!("the agent failed with code {code}; the JVM's stderr says why"),
        _ if rest.contains("EnableDynamicAgentLoading") => bail!(super::no_dynamic_agents()),
        _ => bail!(
            "it answered `{}`; the agent needs a JVM for this processor, on a glibc no older than \
             the one that Tracecast was built with",
            if rest.is_empty() { result } else { &rest }
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::judge;

    #[test]
    fn each_release_is_understood() {
        assert!(judge("0\n0\n").is_ok() && judge("0\nreturn code: 0\n").is_ok());
        for (answer, message) in [
            ("", "no answer"),
            ("0\n-1\n", "code -1"),
            ("0\nreturn code: 3\n", "code 3"),
            ("-1\n", "answered `-1`"),
            ("0\n/tmp/a.so was not loaded.\nno libc\n", "`/tmp/a.so was not loaded. no libc`"),
            ("-1\nUse -XX:+EnableDynamicAgentLoading to launch target VM.", "restart it with"),
        ] {
            let error = judge(answer).unwrap_err().to_string();
            assert!(error.contains(message), "{answer:?} gave {error}");
        }
    }
}
