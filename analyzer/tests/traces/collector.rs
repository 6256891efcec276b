//! `export --endpoint`, against a stand-in for a collector on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig, ServerConnection, StreamOwned};

use crate::fleet::fleet;
use crate::script::*;

/// A status and a body. For an empty status the collector hangs up, and for `SILENCE` it waits
/// until the client does.
type Answer<'a> = (&'a str, &'a [u8]);
/// A head in lower case but for the headers' values, and a body.
type Post = (String, Vec<u8>);

const OK: &str = "200 OK";
const SILENCE: &str = "silence";

fn serve(stream: impl Read + Write, (status, answer): Answer<'_>) -> Option<Post> {
    let (mut stream, mut head) = (BufReader::new(stream), String::new());
    while stream.read_line(&mut head).ok()? > 2 {}
    let length = head.lines().find_map(|it| it.strip_prefix("content-length: "))?;
    let mut body = vec![0; length.parse().unwrap()];
    stream.read_exact(&mut body).ok()?;
    if status == SILENCE {
        let _ = stream.read(&mut [0]);
    } else if !status.is_empty() {
        let length = answer.len();
        let head =
            format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n");
        let _ = stream.get_mut().write_all(&[head.as_bytes(), answer].concat());
    }
    Some((head.replacen("POST", "post", 1), body))
}

fn post(saved: &Saved, flags: &str, code: i32, answers: &[Answer<'_>]) -> (String, Vec<Post>) {
    export(saved, None, &format!("--endpoint {flags}"), code, answers)
}

/// Gives each post the next answer. Returns what the command said, and what it posted. A word of
/// `words` in capitals sets the `OTEL_EXPORTER_OTLP_` variable of that name, and the others are flags.
fn export(
    saved: &Saved,
    tls: Option<&Arc<ServerConfig>>,
    words: &str,
    code: i32,
    answers: &[Answer<'_>],
) -> (String, Vec<Post>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, is_over) = (listener.local_addr().unwrap(), AtomicBool::new(false));
    let collect = || {
        let mut posts = Vec::new();
        for stream in listener.incoming().flatten().take_while(|_| !is_over.load(SeqCst)) {
            let answer = answers[posts.len().min(answers.len() - 1)];
            posts.extend(match tls.map(|tls| ServerConnection::new(tls.clone()).unwrap()) {
                Some(session) => serve(StreamOwned::new(session, stream), answer),
                None => serve(stream, answer),
            });
        }
        posts
    };
    let mut command = saved.command("export . --format otlp");
    for word in words.split(' ') {
        let word = word.replace("HOST", &address.to_string());
        match word.split_once('=').filter(|_| word.starts_with(char::is_uppercase)) {
            Some((name, value)) => command.env(format!("OTEL_EXPORTER_OTLP_{name}"), value),
            None => command.arg(word),
        };
    }
    thread::scope(|scope| {
        let server = scope.spawn(collect);
        let output = command.output().unwrap();
        is_over.store(true, SeqCst);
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
    assert_eq!(post(&fleet(), "http://HOST", 1, &[busy]).1.len(), 5);
    let dated: Answer = ("429 Slow\r\nRetry-After: Sun, 06 Nov 2095 08:49:37 GMT", b"");
    let (said, posts) = post(&fleet(), "http://HOST", 1, &[dated]);
    assert!(posts.len() == 1 && said.contains("try again in"), "{said}");
}

#[test]
fn a_dropped_connection_or_a_silent_collector_is_tried_again() {
    let (_, posts) = post(&fleet(), "http://HOST", 0, &[("", b""), (OK, b"")]);
    assert!(posts.len() == 4 && posts[0] == posts[1]);
    let (_, posts) = post(&fleet(), "http://HOST TIMEOUT=2000", 0, &[(SILENCE, b""), (OK, b"")]);
    assert!(posts.len() >= 4 && posts[0] == posts[1]);
}

#[test]
fn rejected_spans_are_counted_and_the_others_are_still_posted() {
    let (two, none): (Answer, Answer) = ((OK, b"\x0a\x07\x08\x02\x12\x03old"), (OK, b""));
    let (said, posts) = post(&fleet(), "http://HOST", 1, &[two, none, two]);
    assert_has(&said, "rejected 4 spans and took 10: old");
    assert_eq!(posts.len(), 3);
    let (said, _) = post(&fleet(), "http://HOST", 0, &[(OK, b"\x0a\x05\x12\x03old")]);
    assert_has(&said, "/v1/traces says: old");
}

#[test]
fn the_standard_variables_give_the_address_the_headers_and_the_compression() {
    let saved = fleet();
    let first = |words: &str| export(&saved, None, words, 0, &[(OK, b"")]).1.remove(0);
    for (words, expected) in [
        ("ENDPOINT=http://HOST TRACES_ENDPOINT=", "post /v1/traces "),
        ("ENDPOINT=http://HOST/otlp/", "post /otlp/v1/traces "),
        ("ENDPOINT=http://HOST/otlp TRACES_ENDPOINT=http://HOST", "post / "),
        ("ENDPOINT=http://HOST/otlp PROTOCOL=grpc --endpoint http://HOST/own", "post /own "),
        ("ENDPOINT=http://HOST HEADERS=a=1,key=Basic%20x%2Cy==,", "key: Basic x,y==\r"),
        ("ENDPOINT=http://HOST HEADERS=key=1 TRACES_HEADERS=key=2", "key: 2\r"),
        ("ENDPOINT=http://HOST HEADERS=key=1 --header=Key=3%20", "key: 3%20\r"),
        // That is `me:p@s:/` in Base64.
        ("ENDPOINT=http://me:p%40s%3A%2F@HOST", "authorization: Basic bWU6cEBzOi8=\r"),
    ] {
        let (head, _) = first(words);
        assert_has(&head, expected);
        assert!(head.matches("key:").count() <= 1, "{head}");
    }
    let ((head, packed), mut body) = (first("ENDPOINT=http://HOST COMPRESSION=gzip"), Vec::new());
    assert_has(&head, "content-encoding: gzip\r");
    flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut body).unwrap();
    assert_eq!(body, first("ENDPOINT=http://HOST").1);
    for flags in ["-o -", "-o file"] {
        assert_eq!(
            export(&saved, None, &format!("ENDPOINT=http://HOST {flags}"), 0, &[(OK, b"")]).1,
            []
        );
    }
}

#[test]
fn tls_reaches_only_a_trusted_collector_and_can_show_a_client_certificate() {
    let saved = fleet();
    let make = |name: &str, flags: &str| {
        let line = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} \
             -keyout {name}.key -out {name}.pem {flags}"
        );
        let mut openssl = Command::new("openssl");
        let output = openssl.args(line.split_whitespace()).current_dir(saved.folder()).output();
        output.is_ok_and(|output| output.status.success())
    };
    let here = "-addext subjectAltName=IP:127.0.0.1";
    let signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE";
    if !(make("ca", "") && make("signed", &format!("{here} {signed}"))) {
        return tracecast_tests::skip(
            "OpenSSL 3 is not installed (on Debian: apt install openssl)",
        );
    }
    assert!(make("own", here) && make("misnamed", "-addext subjectAltName=DNS:other.invalid"));
    assert!(make("client", signed));
    let file = |name: &str, ending| saved.folder().join(name).with_extension(ending);
    let certificate = |name| CertificateDer::from_pem_file(file(name, "pem")).unwrap();
    let run = |name, asks_client: bool, words: &str, code| {
        let mut clients = RootCertStore::empty();
        clients.add(certificate("ca")).unwrap();
        #[expect(deprecated, reason = "it is the provider that the command has")]
        let ring = Arc::new(rustls::crypto::ring::default_provider());
        let known = WebPkiClientVerifier::builder_with_provider(clients.into(), ring.clone());
        let clients = match asks_client {
            true => known.build().unwrap(),
            false => WebPkiClientVerifier::no_client_auth(),
        };
        let key = PrivateKeyDer::from_pem_file(file(name, "key")).unwrap();
        let tls = ServerConfig::builder_with_provider(ring).with_safe_default_protocol_versions();
        let tls = tls.unwrap().with_client_cert_verifier(clients);
        let tls = Arc::new(tls.with_single_cert(vec![certificate(name)], key).unwrap());
        let words = format!("ENDPOINT=https://HOST {words}");
        let (said, posts) = export(&saved, Some(&tls), &words, code, &[(OK, b"")]);
        assert_eq!(posts.len(), if code == 0 { 3 } else { 0 }, "{said}");
        said
    };
    assert_has(&run("signed", false, "CERTIFICATE=ca.pem", 0), "to https://127.0.0.1:");
    run("own", false, "CERTIFICATE=own.pem", 0);
    for (server, trusted) in [("signed", "own"), ("own", "ca"), ("misnamed", "misnamed")] {
        assert_has(&run(server, false, &format!("CERTIFICATE={trusted}.pem"), 1), "is not trusted");
    }
    let client = "CERTIFICATE=ca.pem CLIENT_CERTIFICATE=client.pem";
    run("signed", true, &format!("{client} CLIENT_KEY=client.key"), 0);
    assert_has(&run("signed", true, &format!("{client} CLIENT_KEY=own.key"), 2), "is not the key");
    assert_has(&run("signed", true, client, 2), "set both");
    assert_has(&run("signed", false, "CERTIFICATE=ca.key", 2), "ca.key is none");
}

#[test]
fn a_refusal_is_an_error_that_says_how_far_it_got_and_shows_no_secret() {
    let refusals: [(&str, &[u8], &str); 4] = [
        ("401 Unauthorized", b"\x12\x07no\x1b key", "401 Unauthorized: no\\u{1b} key"),
        ("500 Oops", b"", "answers 500"),
        ("307 Moved\r\nLocation: /elsewhere", b"", "answers 307"),
        ("200 OK\r\nContent-Type: text/html", b"<p>", "no OTLP collector"),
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
        ("ftp://HOST", "http:// or https://"),
        ("http://HOST HEADERS=secret", "OTEL_EXPORTER_OTLP_HEADERS as NAME=VALUE"),
        ("http://HOST HEADERS=key=secret%0A", "on one line"),
        ("http://HOST TIMEOUT=10s", "whole milliseconds"),
        ("http://HOST COMPRESSION=zstd", "gzip or none"),
        ("HOST", "http://HOST:4318"),
        ("http://HOST --header novalue", "NAME=VALUE"),
        ("http://HOST -o file", "cannot be used with"),
    ] {
        let (said, posts) = post(&fleet(), flags, 2, &[(OK, b"")]);
        assert_has(&said, expected);
        assert!(posts.is_empty() && !said.contains("secret"), "{said}");
    }
    let (said, _) = export(&fleet(), None, "ENDPOINT=http://HOST PROTOCOL=grpc", 2, &[(OK, b"")]);
    assert_has(&said, "only http/protobuf");
}
