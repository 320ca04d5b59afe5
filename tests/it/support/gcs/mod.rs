//! An in-memory Google Cloud Storage server: JSON, XML reads and gRPC on one loopback port.

mod faults;
mod grpc;
mod json;
mod proto;
mod store;

pub use faults::{Effect, Logged};
pub use store::{Attributes, Object, Target};

use http_body_util::{BodyExt, combinators::BoxBody};
use hyper::body::{Bytes, Incoming};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard};
use std::{convert::Infallible, str::FromStr, time::Duration};
use tokio::runtime::Runtime;

pub type Response = hyper::Response<BoxBody<Bytes, Infallible>>;
type Result<T, E = Error> = std::result::Result<T, E>;

/// A refusal, as an HTTP status. Each transport renders it in its own way.
#[derive(Debug)]
pub struct Error {
    status: u16,
    message: String,
}

fn error(status: u16, message: impl Into<String>) -> Error {
    Error {
        status,
        message: message.into(),
    }
}

/// Whatever fails to parse is the client's mistake.
impl<E: std::error::Error> From<E> for Error {
    fn from(cause: E) -> Self {
        error(400, format!("Invalid request: {cause}"))
    }
}

#[derive(Default)]
pub struct Server {
    pub store: store::Store,
    pub requests: Vec<Logged>,
    pub latency: Duration,
    address: String,
    uploads: Vec<json::Upload>,
    fault: Option<faults::Fault>,
    /// Of the request that is being answered.
    authorization: String,
}

/// A request read to its end. A missing parameter or header reads as the empty string.
pub struct Request {
    pub head: hyper::http::request::Parts,
    pub body: Bytes,
    query: HashMap<String, String>,
}

impl Request {
    fn param(&self, name: &str) -> &str {
        self.query.get(name).map_or("", String::as_str)
    }

    fn number<T: FromStr<Err: std::error::Error>>(&self, name: &str) -> Result<Option<T>> {
        Ok(self.query.get(name).map(|text| text.parse()).transpose()?)
    }

    fn header(&self, name: &str) -> &str {
        self.head
            .headers
            .get(name)
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default()
    }
}

/// Answers on a free loopback port until the runtime is dropped. Gives the runtime and `host:port`.
pub fn serve<F>(answer: impl Fn(Request) -> F + Clone + Send + Sync + 'static) -> (Runtime, String)
where
    F: Future<Output = Response> + Send + 'static,
{
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()
        .unwrap();
    let listener = runtime
        .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let service = hyper::service::service_fn(move |request: hyper::Request<Incoming>| {
        let answer = answer.clone();
        async move {
            let (head, body) = request.into_parts();
            let query = form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes())
                .into_owned()
                .collect();
            Ok::<_, hyper::Error>(
                answer(Request {
                    head,
                    query,
                    body: body.collect().await?.to_bytes(),
                })
                .await,
            )
        }
    });
    runtime.spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let service = service.clone();
            tokio::spawn(async move {
                stream.set_nodelay(true)?;
                auto::Builder::new(TokioExecutor::new())
                    .serve_connection(TokioIo::new(stream), service)
                    .await
            });
        }
    });
    (runtime, address)
}

pub fn json_reply(status: u16, body: serde_json::Value) -> Response {
    json::reply(status, body).unwrap()
}

async fn answer(server: Arc<Mutex<Server>>, request: Request) -> Response {
    let latency = server.lock().unwrap().latency;
    if !latency.is_zero() {
        tokio::time::sleep(latency).await;
    }
    let grpc_method = request
        .head
        .uri
        .path()
        .strip_prefix("/google.storage.v2.Storage/");
    let result = {
        let mut server = server.lock().unwrap();
        server.authorization = request.header("authorization").into();
        match grpc_method {
            Some(method) => grpc::handle(&mut server, &request, method),
            None => json::handle(&mut server, &request),
        }
    };
    match result {
        Err(Error {
            status: faults::HANG,
            ..
        }) => std::future::pending().await,
        Err(error) if grpc_method.is_some() => grpc::error_reply(error).unwrap(),
        result => result.or_else(json::error_reply).unwrap(),
    }
}

pub struct Gcs {
    pub url: String,
    server: Arc<Mutex<Server>>,
    _runtime: Runtime,
}

impl Gcs {
    pub fn start() -> Self {
        let server = Arc::new(Mutex::new(Server::default()));
        let shared = server.clone();
        let (runtime, address) = serve(move |request| answer(shared.clone(), request));
        server.lock().unwrap().address = address.clone();
        Self {
            url: format!("http://{address}"),
            server,
            _runtime: runtime,
        }
    }

    pub fn server(&self) -> MutexGuard<'_, Server> {
        self.server.lock().unwrap()
    }

    /// Makes the bucket too, if need be.
    pub fn put(&self, bucket: &str, name: &str, text: &str) -> Object {
        let _ = self.server().store.create_bucket(bucket, true);
        self.server()
            .store
            .write(
                &Target::new(bucket, name),
                text.to_string().into(),
                Attributes::default(),
            )
            .unwrap()
    }

    pub fn objects(&self, bucket: &str) -> BTreeMap<String, Object> {
        let mut server = self.server();
        server
            .store
            .bucket(bucket)
            .unwrap()
            .live
            .values()
            .map(|object| (object.name.clone(), object.clone()))
            .collect()
    }
}
