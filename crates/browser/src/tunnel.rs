//! Showing a client certificate, which the protocol cannot give to the browser.
//!
//! The context's TLS goes through a proxy on loopback. For the app's origins that ends the browser's connection and makes its
//! own, with the certificate. All else passes through untouched.

use std::io;
use std::sync::{Arc, LazyLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::PublicKeyData;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, ServerConfig, SignatureScheme};
use rustls_platform_verifier::BuilderVerifierExt;
use sha2::{Digest, Sha256};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, JoinSet};
use tokio_rustls::{TlsAcceptor, TlsConnector};
use trodden_flow::ClientCertificate;

const LONGEST_HEAD: u64 = 16 << 10;

/// What the browser is shown in the app's place. The key never leaves this process.
static STAND_IN: LazyLock<rcgen::CertifiedKey<rcgen::KeyPair>> =
    LazyLock::new(|| rcgen::generate_simple_self_signed(["trodden.invalid".to_owned()]).expect("the name is fixed"));

/// The digest by which a browser is told to trust that.
pub(crate) fn trusted_key() -> String {
    BASE64_STANDARD.encode(Sha256::digest(STAND_IN.signing_key.subject_public_key_info()))
}

/// Dropping it closes its port and its connections.
pub(crate) struct Tunnel {
    pub port: u16,
    /// Other programs on this machine must not get to use the certificate.
    pub login: (String, String),
    serving: AbortHandle,
}

struct Relay {
    authorization: String,
    origins: Vec<String>,
    acceptor: TlsAcceptor,
    connector: TlsConnector,
}

/// How a client shows the certificate. With `trusts_any`, it takes any server's.
pub fn client_config(certificate: &ClientCertificate, trusts_any: bool) -> Result<ClientConfig, String> {
    let (cert, key) = (&certificate.cert, certificate.key.as_ref().unwrap_or(&certificate.cert));
    let chain = CertificateDer::pem_file_iter(cert).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let chain =
        chain.ok().filter(|it| !it.is_empty()).ok_or_else(|| format!("{cert} is no PEM file with a certificate"))?;
    let key = PrivateKeyDer::from_pem_file(key)
        .map_err(|_| format!("{key} is no PEM file with a key that has no passphrase"))?;
    let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
    let builder = builder.and_then(|builder| match trusts_any {
        true => Ok(builder.dangerous().with_custom_certificate_verifier(Arc::new(AnyServer))),
        false => builder.with_platform_verifier(),
    });
    let config = builder.and_then(|builder| builder.with_client_auth_cert(chain, key));
    config.map_err(|error| format!("the client certificate {cert} cannot be used: {error}"))
}

impl Tunnel {
    pub async fn open(client: ClientConfig, origins: Vec<String>) -> io::Result<Self> {
        let key = PrivateKeyDer::Pkcs8(STAND_IN.signing_key.serialize_der().into());
        let server = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(vec![STAND_IN.cert.der().clone()], key));
        let password = rcgen::KeyPair::generate().map_err(io::Error::other)?.serialize_der();
        let login = ("trodden".to_owned(), trodden_flow::digest(password));
        let relay = Arc::new(Relay {
            authorization: format!("Basic {}", BASE64_STANDARD.encode(format!("{}:{}", login.0, login.1))),
            origins,
            acceptor: Arc::new(server.map_err(io::Error::other)?).into(),
            connector: Arc::new(client).into(),
        });
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let port = listener.local_addr()?.port();
        let serving = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((stream, _)) = listener.accept().await {
                connections.spawn(Arc::clone(&relay).serve(stream));
                while connections.try_join_next().is_some() {}
            }
        });
        Ok(Self { port, login, serving: serving.abort_handle() })
    }
}

impl Drop for Tunnel {
    fn drop(&mut self) {
        self.serving.abort();
    }
}

impl Relay {
    async fn serve(self: Arc<Self>, mut browser: TcpStream) -> io::Result<()> {
        const OPEN: &[u8] = b"HTTP/1.1 200 OK\r\n\r\n";
        const ASKS: &[u8] =
            b"HTTP/1.1 407 Sign In\r\nProxy-Authenticate: Basic realm=trodden\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
        // The browser sends nothing more until it is answered.
        let (mut lines, mut head) = (BufReader::new((&mut browser).take(LONGEST_HEAD)).lines(), Vec::new());
        while let Some(line) = lines.next_line().await?.filter(|line| !line.is_empty()) {
            head.push(line);
        }
        let is_ours =
            head.iter().any(|line| line.split_once(": ").is_some_and(|(_, value)| value == self.authorization));
        let authority = head.first().and_then(|line| line.strip_prefix("CONNECT ")?.split(' ').next());
        let Some(authority) = authority.filter(|_| is_ours) else { return browser.write_all(ASKS).await };
        let url = url::Url::parse(&format!("https://{authority}")).map_err(io::Error::other)?;
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned();
        let mut server = TcpStream::connect((&*host, url.port_or_known_default().unwrap_or_default())).await?;
        _ = (server.set_nodelay(true), browser.set_nodelay(true));
        if !self.origins.contains(&url.origin().ascii_serialization()) {
            browser.write_all(OPEN).await?;
            return copy_bidirectional(&mut browser, &mut server).await.map(drop);
        }
        let mut server = self.connector.connect(ServerName::try_from(host).map_err(io::Error::other)?, server).await?;
        browser.write_all(OPEN).await?;
        copy_bidirectional(&mut self.acceptor.accept(browser).await?, &mut server).await.map(drop)
    }
}

#[derive(Debug)]
struct AnyServer;

type Signed = Result<HandshakeSignatureValid, rustls::Error>;

impl ServerCertVerifier for AnyServer {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(&self, _: &[u8], _: &CertificateDer<'_>, _: &DigitallySignedStruct) -> Signed {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn verify_tls13_signature(&self, _: &[u8], _: &CertificateDer<'_>, _: &DigitallySignedStruct) -> Signed {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        provider().signature_verification_algorithms.supported_schemes()
    }
}

#[expect(deprecated, reason = "the other provider needs a C toolchain to build")]
fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}
