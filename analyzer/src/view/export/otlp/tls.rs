//! TLS to a collector: whom to trust, and who we are.
//!
//! ureq's own TLS cannot be given a verifier. One is needed because the usual self-signed
//! certificate, that of `openssl req -x509`, is marked as an authority's, and rustls refuses such a
//! one from a server even where it is the very certificate that the user trusts.

use std::io::{Read, Write};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::{
    CertificateError, ClientConfig, ClientConnection, DigitallySignedStruct, RootCertStore,
    SignatureScheme, StreamOwned,
};
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, LazyBuffers, NextTimeout, Transport, TransportAdapter,
};

use super::environment::Variable;

#[derive(Debug)]
pub struct Tls(Arc<ClientConfig>);

impl Tls {
    /// Trusts the certificates that the environment names, and else the system's.
    pub fn from_environment() -> Result<Self> {
        let trusted = match Variable::get("CERTIFICATE") {
            Some(file) => certificates(&file)?,
            None => rustls_native_certs::load_native_certs().certs,
        };
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().cloned());
        #[expect(
            deprecated,
            reason = "ring lacks post-quantum keys, and aws-lc takes minutes to build"
        )]
        let ring = Arc::new(rustls::crypto::ring::default_provider());
        let by_chain = WebPkiServerVerifier::builder_with_provider(roots.into(), ring.clone());
        let by_chain = by_chain.build().ok().context(
            "there is no certificate to trust; install the system's, as in `apt install \
             ca-certificates`, or name a PEM file in OTEL_EXPORTER_OTLP_CERTIFICATE",
        )?;
        let verifier = Arc::new(Verifier { by_chain, trusted });
        let config =
            ClientConfig::builder_with_provider(ring).with_safe_default_protocol_versions()?;
        let config = config.dangerous().with_custom_certificate_verifier(verifier);
        let config = match ["CLIENT_CERTIFICATE", "CLIENT_KEY"].map(Variable::get) {
            [None, None] => config.with_no_client_auth(),
            [Some(chain), Some(file)] => {
                let key = PrivateKeyDer::from_pem_file(&file.value).with_context(|| {
                    format!("{file} must name a PEM file with a private key that has no password")
                })?;
                let config = config.with_client_auth_cert(certificates(&chain)?, key);
                config.with_context(|| format!("{file} is not the key of {chain}"))?
            }
            _ => bail!(
                "set both OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE and OTEL_EXPORTER_OTLP_CLIENT_KEY, \
                 or neither"
            ),
        };
        Ok(Self(config.into()))
    }
}

fn certificates(file: &Variable) -> Result<Vec<CertificateDer<'static>>> {
    let fix = || format!("{file} must name a PEM file of certificates, and {} is none", file.value);
    let all = CertificateDer::pem_file_iter(&file.value).and_then(Iterator::collect);
    let all: Vec<_> = all.with_context(fix)?;
    ensure!(!all.is_empty(), fix());
    Ok(all)
}

#[derive(Debug)]
struct Verifier {
    by_chain: Arc<WebPkiServerVerifier>,
    trusted: Vec<CertificateDer<'static>>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        match self.by_chain.verify_server_cert(own, chain, name, ocsp, now) {
            // The dates have been checked by then, and the name has not.
            Err(rustls::Error::InvalidCertificate(CertificateError::Other(_)))
                if self.trusted.contains(own) =>
            {
                verify_server_name(&own.try_into()?, name).map(|()| ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.by_chain.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.by_chain.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.by_chain.supported_verify_schemes()
    }
}

impl<Plain: Transport> Connector<Plain> for Tls {
    type Out = Encrypted;

    fn connect(
        &self,
        to: &ConnectionDetails<'_>,
        plain: Option<Plain>,
    ) -> Result<Option<Encrypted>, ureq::Error> {
        let Some(plain) = plain else { return Ok(None) };
        let host = to.uri.host().unwrap_or_default().trim_matches(['[', ']']).to_owned();
        let name = host.try_into().map_err(|_| ureq::Error::Tls("the host's name is not valid"))?;
        let session = ClientConnection::new(self.0.clone(), name).map_err(std::io::Error::other)?;
        // The first write makes the handshake.
        let stream = StreamOwned::new(
            session,
            TransportAdapter::new(plain.boxed(), to.current_time.clone()),
        );
        let buffers =
            LazyBuffers::new(to.config.input_buffer_size(), to.config.output_buffer_size());
        Ok(Some(Encrypted { stream, buffers }))
    }
}

pub struct Encrypted {
    stream: StreamOwned<ClientConnection, TransportAdapter>,
    buffers: LazyBuffers,
}

impl std::fmt::Debug for Encrypted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("TLS")
    }
}

impl Transport for Encrypted {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, bytes: usize, timeout: NextTimeout) -> Result<(), ureq::Error> {
        self.stream.sock.set_timeout(timeout);
        self.stream.write_all(&self.buffers.output()[..bytes])?;
        Ok(self.stream.flush()?)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        self.stream.sock.set_timeout(timeout);
        let bytes = self.stream.read(self.buffers.input_append_buf())?;
        self.buffers.input_appended(bytes);
        Ok(bytes > 0)
    }

    fn is_open(&mut self) -> bool {
        self.stream.sock.get_mut().is_open()
    }

    fn is_tls(&self) -> bool {
        true
    }
}
