//! `export --endpoint`, against a stand-in for a collector on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use crate::fleet::fleet;
use crate::script::*;

const OK: &str = "200 OK";

/// Answers each post with the next status and body, or hangs up for an empty status. Returns what
/// the command said, and the heads and bodies that it posted.
fn post(
    saved: &Saved,
    flags: &str,
    code: i32,
    answers: &[(&str, &[u8])],
) -> (String, Vec<(String, Vec<u8>)>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let serve = || {
        let mut posts = Vec::new();
        loop {
            let mut stream = BufReader::new(listener.accept().unwrap().0);
            let mut head = String::new();
            while stream.read_line(&mut head).unwrap() > 2 {}
            let head = head.to_lowercase();
            let length = head.lines().find_map(|it| it.strip_prefix("content-length: "));
            let Some(length) = length else { return posts };
            let mut body = vec![0; length.parse().unwrap()];
            stream.read_exact(&mut body).unwrap();
            let (status, answer) = answers[posts.len().min(answers.len() - 1)];
            posts.push((head, body));
            if !status.is_empty() {
                let length = answer.len();
                let head = format!(
                    "HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n"
                );
                stream.get_mut().write_all(&[head.as_bytes(), answer].concat()).unwrap();
            }
        }
    };
    thread::scope(|scope| {
        let server = scope.spawn(serve);
        let flags = flags.replace("HOST", &address.to_string());
        let output = saved.run(&format!("export . --format otlp --endpoint {flags}"));
        drop(TcpStream::connect(address));
        let (posts, said) = (server.join().unwrap(), String::from_utf8(output.stderr).unwrap());
        assert_eq!(output.status.code(), Some(code), "{said}");
        (said, posts)
    })
}

#[test]
fn what_is_posted_is_what_a_file_would_hold_in_small_batches() {
    let (saved, mut large) = (fleet(), Script::new());
    large.request("large", 0.0, &format!("run{{ {} }}", "call{ c1 } ".repeat(20_000)));
    saved.write("w.tct", large.bytes());
    let (_, posts) = post(&saved, "http://HOST --header x-team=shop", 0, &[(OK, b"")]);
    assert!(posts.len() > 4 && posts.iter().all(|(_, body)| body.len() < 2 << 20));
    for part in ["post /v1/traces ", "content-type: application/x-protobuf\r", "x-team: shop\r"] {
        assert_has(&posts[0].0, part);
    }
    let posted = Vec::from_iter(posts.into_iter().flat_map(|(_, body)| body));
    assert!(posted == saved.run("export . --format otlp").stdout);
}

#[test]
fn a_busy_collector_is_asked_again() {
    let busy: (&str, &[u8]) = ("503 Busy\r\nRetry-After: 0", b"");
    let (_, posts) = post(&fleet(), "http://HOST/own/path", 0, &[busy, (OK, b"")]);
    assert!(posts.len() == 4 && posts[0] == posts[1]);
    assert_has(&posts[0].0, "post /own/path ");
    assert_eq!(post(&fleet(), "http://HOST", 1, &[busy]).1.len(), 4);
}

#[test]
fn a_refusal_is_an_error_that_says_how_far_it_got_and_shows_no_secret() {
    let refusals: [(&str, &[u8], &str); 5] = [
        ("401 Unauthorized", b"\x12\x07no\x1b key", "401 Unauthorized: no\\u{1b} key"),
        (OK, b"\x0a\x07\x08\x02\x12\x03old", "rejects 2 spans: old"),
        ("307 Moved\r\nLocation: /elsewhere", b"", "answers 307"),
        ("200 OK\r\nContent-Type: text/html", b"<p>", "no OTLP collector"),
        ("", b"", "does not answer"),
    ];
    for (status, body, expected) in refusals {
        let answers = [(OK, &b""[..]), (status, body)];
        let (said, posts) = post(&fleet(), "http://me:secret@HOST/?key=secret", 1, &answers);
        assert_has(&said, "posting stopped after 4 spans");
        assert_has(&said, expected);
        assert!(posts.len() == 2 && !said.contains("secret"), "{said}");
    }
}

#[test]
fn a_wrong_address_or_header_posts_nothing() {
    for (flags, expected) in [
        ("https://HOST", "no TLS"),
        ("HOST", "http://HOST:4318"),
        ("http://HOST --header novalue", "NAME=VALUE"),
        ("http://HOST -o file", "cannot be used with"),
    ] {
        let (said, posts) = post(&fleet(), flags, 2, &[(OK, b"")]);
        assert_has(&said, expected);
        assert!(posts.is_empty());
    }
}
