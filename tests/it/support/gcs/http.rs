//! An HTTP server on loopback, which the other mock services use too.

use super::error::Result;
use http_body_util::{BodyExt, Full, combinators::BoxBody};
use hyper::body::{Bytes, Incoming};
use hyper::http::{request::Parts, response::Builder};
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use std::collections::HashMap;
use std::convert::Infallible;
use std::str::FromStr;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

pub type Response = hyper::Response<BoxBody<Bytes, Infallible>>;

/// A request that has been read to its end.
pub struct Request {
    pub head: Parts,
    pub body: Bytes,
    query: HashMap<String, String>,
}

impl Request {
    pub async fn read(request: hyper::Request<Incoming>) -> hyper::Result<Self> {
        let (head, body) = request.into_parts();
        let query = head.uri.query().unwrap_or_default();
        let query = form_urlencoded::parse(query.as_bytes())
            .into_owned()
            .collect();
        let body = body.collect().await?.to_bytes();
        Ok(Self { head, body, query })
    }

    /// Returns a query parameter, or the empty string if it is missing.
    pub fn param(&self, name: &str) -> &str {
        self.query.get(name).map_or("", String::as_str)
    }

    /// Parses a query parameter, if it is there. One that is no number is refused with a 400.
    pub fn number<T: FromStr<Err: std::error::Error>>(&self, name: &str) -> Result<Option<T>> {
        match self.query.get(name) {
            Some(text) => Ok(Some(text.parse()?)),
            None => Ok(None),
        }
    }

    /// Returns a header, or the empty string if it is missing.
    pub fn header(&self, name: &str) -> &str {
        let value = self.head.headers.get(name);
        value.and_then(|value| value.to_str().ok()).unwrap_or("")
    }
}

/// Answers on a free loopback port until the runtime is dropped.
///
/// Returns that runtime, and the address as `host:port`.
pub fn serve<F>(answer: impl Fn(Request) -> F + Clone + Send + Sync + 'static) -> (Runtime, String)
where
    F: Future<Output = Response> + Send + 'static,
{
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()
        .unwrap();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let service = hyper::service::service_fn(move |request| {
        let answer = answer.clone();
        async move {
            let request = Request::read(request).await?;
            hyper::Result::Ok(answer(request).await)
        }
    });
    runtime.spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let service = service.clone();
            tokio::spawn(async move {
                stream.set_nodelay(true)?;
                let served = http1::Builder::new().serve_connection(TokioIo::new(stream), service);
                served.await.map_err(std::io::Error::other)
            });
        }
    });
    (runtime, address)
}

/// Completes a response with its whole body. Panics if a header is not valid.
pub fn respond(head: Builder, body: impl Into<Bytes>) -> Response {
    head.body(Full::new(body.into()).boxed()).unwrap()
}

/// Makes a response with this status and a JSON body.
pub fn json_reply(status: u16, body: serde_json::Value) -> Response {
    let head = Builder::new()
        .status(status)
        .header("content-type", "application/json");
    respond(head, body.to_string())
}
