//! One loopback port that takes plain HTTP, TLS, and a proxy's CONNECT that is followed by TLS.

use crate::support::gcs::{Request, Response};
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use std::io;
use std::sync::Arc;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs::default_provider;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;

const TLS_HANDSHAKE: u8 = 0x16;

/// A certificate for loopback and for some more hosts, under an authority of its own.
pub struct Tls {
    pub acceptor: TlsAcceptor,
    /// The authority's certificate, as PEM.
    pub authority: String,
}

impl Tls {
    pub fn new(hosts: &str) -> Self {
        let mut authority = CertificateParams::default();
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority
            .distinguished_name
            .push(DnType::CommonName, "authority");
        let authority =
            CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();

        let key = KeyPair::generate().unwrap();
        let own = CertificateParams::new(["127.0.0.1".into(), hosts.to_string()]).unwrap();
        let own = own.signed_by(&key, &authority).unwrap();
        let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
        let config = ServerConfig::builder_with_provider(default_provider().into());
        let config = config
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth();
        let config = config
            .with_single_cert(vec![own.der().clone()], key)
            .unwrap();
        Self {
            acceptor: Arc::new(config).into(),
            authority: authority.pem(),
        }
    }
}

trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

/// Answers on a free loopback port until the runtime is dropped.
///
/// Returns that runtime, and the address as `host:port`.
pub fn serve<F>(
    tls: TlsAcceptor,
    answer: impl Fn(Request) -> F + Clone + Send + Sync + 'static,
) -> (Runtime, String)
where
    F: Future<Output = Response> + Send + 'static,
{
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime.worker_threads(1).enable_all().build().unwrap();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let service = hyper::service::service_fn(move |request| {
        let answer = answer.clone();
        async move { hyper::Result::Ok(answer(Request::read(request).await?).await) }
    });
    runtime.spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let (service, tls) = (service.clone(), tls.clone());
            tokio::spawn(async move {
                let stream = TokioIo::new(unwrap_layers(stream, tls).await?);
                let served = http1::Builder::new()
                    .serve_connection(stream, service)
                    .await;
                served.map_err(io::Error::other)
            });
        }
    });
    (runtime, address)
}

/// Returns the stream on which the client speaks HTTP. A tunnel ends here, whatever host it is for.
async fn unwrap_layers(mut stream: TcpStream, tls: TlsAcceptor) -> io::Result<Box<dyn Stream>> {
    stream.set_nodelay(true)?;
    let mut first = [0];
    stream.peek(&mut first).await?;
    let asks_for_tunnel = first == *b"C";
    if asks_for_tunnel {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            head.push(stream.read_u8().await?);
        }
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    }
    if asks_for_tunnel || first == [TLS_HANDSHAKE] {
        return Ok(Box::new(tls.accept(stream).await?));
    }
    Ok(Box::new(stream))
}
