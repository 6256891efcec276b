//! Posts to the collector that the user names, by OTLP over HTTP, and to no other address.

use std::borrow::Cow;
use std::io::Write;
use std::thread;
use std::time::{Duration, SystemTime};

use anyhow::{Error, Result, anyhow};
use flate2::Compression;
use flate2::write::GzEncoder;
use prost::Message;
use ureq::Agent;
use ureq::http::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderValue, RETRY_AFTER};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{Connector, TcpConnector};

use super::endpoint::Endpoint;
use super::environment;
use super::schema::{PartialSuccess, Refusal, Response};
use super::tls::Tls;
use crate::Time;

const ATTEMPTS: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// A collector that asks for a longer pause is given up on.
const LONGEST_PAUSE: Duration = Duration::from_secs(300);
/// The answers by which the protocol asks a client to try again.
const BUSY: [u16; 4] = [429, 502, 503, 504];
const LARGEST_ANSWER: u64 = 4 << 20;

pub struct Collector {
    endpoint: Endpoint,
    is_gzipped: bool,
    agent: Agent,
}

/// Why a batch was not taken.
enum Failure {
    /// It may be sent again, after the pause that the collector asks for, if any.
    Transient(Error, Option<Duration>),
    Permanent(Error),
}

impl Collector {
    /// The one that `--endpoint` names, or else the environment. Each header is `NAME=VALUE`.
    pub fn find(endpoint: Option<&str>, headers: &[String]) -> Result<Option<Self>> {
        let Some(mut endpoint) = Endpoint::find(endpoint, headers)? else { return Ok(None) };
        let is_gzipped = environment::wants_gzip()?;
        endpoint.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/x-protobuf"));
        if is_gzipped {
            endpoint.headers.insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
        }
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .timeout_global(environment::timeout()?)
            .user_agent(concat!("tracecast/", env!("CARGO_PKG_VERSION")))
            .build();
        let (tcp, resolver) = (TcpConnector::default(), DefaultResolver::default());
        let agent = match endpoint.is_tls {
            true => Agent::with_parts(config, tcp.chain(Tls::from_environment()?), resolver),
            false => Agent::with_parts(config, tcp, resolver),
        };
        Ok(Some(Self { endpoint, is_gzipped, agent }))
    }

    pub fn address(&self) -> &str {
        &self.endpoint.shown
    }

    /// Returns how many of the spans it rejected, and what it has to say.
    pub(super) fn post(&self, batch: &[u8]) -> Result<PartialSuccess> {
        let mut body = Cow::from(batch);
        if self.is_gzipped {
            let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
            gzip.write_all(batch)?;
            body = gzip.finish()?.into();
        }
        let mut attempts = 1;
        loop {
            let (error, asked) = match self.attempt(&body) {
                Ok(answer) => return Ok(answer),
                Err(Failure::Transient(error, asked)) if attempts < ATTEMPTS => (error, asked),
                Err(Failure::Transient(error, _) | Failure::Permanent(error)) => return Err(error),
            };
            // The jitter keeps the exports of many nodes from coming back all at once.
            let backoff =
                (FIRST_PAUSE * (1 << (attempts - 1))).mul_f64(0.5 + fastrand::f64() / 2.0);
            let pause = asked.unwrap_or(backoff);
            if pause > LONGEST_PAUSE {
                return Err(error.context(format!("try again in {}", Time::from(pause))));
            }
            thread::sleep(pause);
            attempts += 1;
        }
    }

    fn attempt(&self, body: &[u8]) -> Result<PartialSuccess, Failure> {
        let Endpoint { url, shown, headers, .. } = &self.endpoint;
        let request = headers.iter().fold(self.agent.post(url), |it, (k, v)| it.header(k, v));
        let mut response = request.send(body).map_err(|error| self.unreachable(error))?;
        let (status, is_page) =
            (response.status(), response.body().mime_type() == Some("text/html"));
        let answer = response.body_mut().with_config().limit(LARGEST_ANSWER).read_to_vec();
        if status.is_success() {
            if is_page {
                let error = anyhow!("{shown} answers with a web page, so it is no OTLP collector");
                return Err(Failure::Permanent(error));
            }
            // The part that was lost may have told of rejected spans.
            let answer = answer.map_err(|error| self.unreachable(error))?;
            return Ok(Response::decode(&answer[..])
                .unwrap_or_default()
                .partial_success
                .unwrap_or_default());
        }
        let reason = answer.ok().and_then(|answer| Refusal::decode(&answer[..]).ok());
        let reason =
            reason.filter(|it| !it.message.is_empty()).map(|it| format!(": {}", it.message));
        let answered = format!("{shown} answers {status}{}", reason.unwrap_or_default());
        Err(match BUSY.contains(&status.as_u16()) {
            true => Failure::Transient(
                anyhow!(answered),
                response.headers().get(RETRY_AFTER).and_then(pause),
            ),
            false => Failure::Permanent(anyhow!("{answered}; check the address and the headers")),
        })
    }

    fn unreachable(&self, error: ureq::Error) -> Failure {
        let shown = &self.endpoint.shown;
        let of_tls = match &error {
            ureq::Error::Io(error) => error.get_ref().and_then(|it| it.downcast_ref()),
            _ => None,
        };
        match (of_tls, &error) {
            (Some(error @ rustls::Error::InvalidCertificate(_)), _) => Failure::Permanent(anyhow!(
                "{shown} is not trusted ({error}); check the host's name, or name the PEM file of \
                 its certificate authority in OTEL_EXPORTER_OTLP_CERTIFICATE"
            )),
            (Some(error), _) => Failure::Permanent(anyhow!(
                "{shown} refuses TLS ({error}); it may need http://, or a client certificate in \
                 OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE and OTEL_EXPORTER_OTLP_CLIENT_KEY"
            )),
            (None, ureq::Error::Timeout(_)) => Failure::Transient(
                anyhow!(
                    "{shown} does not answer in time; allow more in OTEL_EXPORTER_OTLP_TIMEOUT"
                ),
                None,
            ),
            (None, _) => {
                let is_dropped = matches!(
                    error,
                    ureq::Error::Io(_) | ureq::Error::ConnectionFailed | ureq::Error::HostNotFound
                );
                let error = anyhow!(
                    "{shown} does not answer ({error}); OTLP over HTTP is mostly on port 4318"
                );
                if is_dropped { Failure::Transient(error, None) } else { Failure::Permanent(error) }
            }
        }
    }
}

/// The value of `Retry-After`: seconds, or a date.
fn pause(header: &HeaderValue) -> Option<Duration> {
    let text = header.to_str().ok()?;
    text.parse().map(Duration::from_secs).ok().or_else(|| {
        let date = SystemTime::from(chrono::DateTime::parse_from_rfc2822(text).ok()?);
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    })
}
