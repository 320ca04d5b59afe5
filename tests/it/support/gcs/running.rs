//! A server that is listening, as a test holds it.

use super::error::Error;
use super::faults::{Effect, Logged};
use super::http::{Request, Response, serve};
use super::object::Object;
use super::server::Server;
use super::store::Store;
use super::{json, json_replies};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use tokio::runtime::Runtime;

/// A running server, which stops when this is dropped.
pub struct Gcs {
    /// The value for `STORAGE_EMULATOR_HOST`.
    pub url: String,
    server: Arc<Mutex<Server>>,
    _runtime: Runtime,
}

impl Gcs {
    /// Starts a server with no buckets on a free loopback port.
    pub fn start() -> Self {
        let server = Arc::new(Mutex::new(Server::default()));
        let shared = server.clone();
        let (runtime, address) = serve(move |request| answer(shared.clone(), request));
        let url = format!("http://{address}");
        server.lock().unwrap().address = address;
        Self {
            url,
            server,
            _runtime: runtime,
        }
    }

    /// Gives direct access to the server, which answers no request until the guard is dropped.
    pub fn server(&self) -> MutexGuard<'_, Server> {
        self.server.lock().unwrap()
    }

    /// Writes an object past the log and the fault, and makes its bucket if need be.
    pub fn put(&self, bucket: &str, name: &str, text: &str) -> Object {
        let mut server = self.server();
        server.store.ensure_bucket(bucket);
        server.store.put(bucket, name, text)
    }

    /// Returns a bucket's live objects by name. Panics if there is no such bucket.
    pub fn objects(&self, bucket: &str) -> BTreeMap<String, Object> {
        let mut server = self.server();
        let objects = server.store.bucket(bucket).unwrap().live_objects();
        objects
            .map(|object| (object.name.clone(), object.clone()))
            .collect()
    }

    /// Replaces the fault, and empties the log, so that the next request has the number 0.
    pub fn inject(
        &self,
        fault: impl FnMut(usize, &Logged, &mut Store) -> Option<Effect> + Send + 'static,
    ) {
        let mut server = self.server();
        server.fault = Some(Box::new(fault));
        server.requests.clear();
    }

    /// Injects a fault that gives a 403 to each request that `is_forbidden` picks.
    pub fn forbid(&self, is_forbidden: impl Fn(&Logged) -> bool + Send + 'static) {
        self.inject(move |_, request, _| is_forbidden(request).then_some(Effect::Refuse(403)));
    }

    /// Removes the fault, and empties the log.
    pub fn heal(&self) {
        self.inject(|_, _, _| None);
    }

    /// Returns the log, in the order in which the requests arrived.
    pub fn requests(&self) -> Vec<Logged> {
        self.server().requests.clone()
    }
}

async fn answer(server: Arc<Mutex<Server>>, request: Request) -> Response {
    let latency = server.lock().unwrap().latency;
    if !latency.is_zero() {
        tokio::time::sleep(latency).await;
    }
    let result = json::handle(&mut server.lock().unwrap(), &request);
    match result {
        Ok(response) => response,
        Err(Error::Unanswered) => std::future::pending().await,
        Err(Error::Refused { status, message }) => json_replies::error(status, &message),
    }
}
