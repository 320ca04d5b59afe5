//! What stands between a client and moto, MinIO or Azurite. It logs requests, injects faults, and
//! gives Azure its TLS and its metadata host. It connects to nothing but its server.

mod listener;
mod operations;

use super::gcs::{Effect, Logged, Request, Response, json_reply, respond};
use hyper::http::response::Builder;
use listener::Tls;
use serde_json::json;
use std::sync::{Arc, Mutex};
use tokio::runtime::Runtime;

/// The storage suffix of the cloud that the front is the metadata host of. It is in no DNS, so a
/// client that passes the proxy by reaches nobody.
const STORAGE_SUFFIX: &str = "storage.test";
const HOP_BY_HOP: [&str; 5] = [
    "connection",
    "content-length",
    "expect",
    "keep-alive",
    "transfer-encoding",
];

type Fault = Box<dyn FnMut(&Logged) -> Option<Effect> + Send>;
type StandIn = Box<dyn FnMut(&mut Request) -> Option<Response> + Send>;

#[derive(Default)]
struct State {
    requests: Vec<Logged>,
    /// How many requests the server has been sent and has not answered.
    on_their_way: usize,
    fault: Option<Fault>,
    stand_in: Option<StandIn>,
}

/// A running front, which stops when this is dropped.
pub struct Front {
    /// Where it listens, as `host:port`.
    pub address: String,
    /// The certificate of the authority that has signed its own.
    pub authority: String,
    state: Arc<Mutex<State>>,
    _runtime: Runtime,
}

impl Front {
    /// Starts a front for the server at a URL.
    pub fn start(server: String) -> Self {
        let state = Arc::<Mutex<State>>::default();
        let tls = Tls::new(&format!("*.blob.{STORAGE_SUFFIX}"));
        let http = reqwest::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none());
        let (shared, http) = (state.clone(), http.build().unwrap());
        let handle = move |request| answer(shared.clone(), http.clone(), server.clone(), request);
        let (runtime, address) = listener::serve(tls.acceptor, handle);
        Self {
            address,
            authority: tls.authority,
            state,
            _runtime: runtime,
        }
    }

    /// Replaces the fault, and empties the log.
    pub fn inject(&self, fault: impl FnMut(&Logged) -> Option<Effect> + Send + 'static) {
        let mut state = self.state.lock().unwrap();
        state.fault = Some(Box::new(fault));
        state.requests.clear();
    }

    /// Lets a test answer or change each request before it is logged, as a service that the server
    /// lacks would.
    pub fn stand_in(&self, service: impl FnMut(&mut Request) -> Option<Response> + Send + 'static) {
        self.state.lock().unwrap().stand_in = Some(Box::new(service));
    }

    /// Whether the server has answered every request that it was sent.
    pub fn is_idle(&self) -> bool {
        self.state.lock().unwrap().on_their_way == 0
    }

    /// Returns the log, in the order in which the requests arrived.
    pub fn requests(&self) -> Vec<Logged> {
        self.state.lock().unwrap().requests.clone()
    }
}

impl State {
    /// Returns the effect on a request, or else the answer that takes the server's place.
    fn look_at(&mut self, request: &mut Request) -> Result<Option<Effect>, Box<Response>> {
        if request.head.uri.path() == "/metadata/endpoints" {
            return Err(Box::new(cloud_at(request.header("host"))));
        }
        if let Some(response) = self.stand_in.as_mut().and_then(|service| service(request)) {
            return Err(Box::new(response));
        }
        let mut logged = operations::describe(request);
        let effect = self.fault.as_mut().and_then(|fault| fault(&logged));
        logged.hung = matches!(effect, Some(Effect::Hang { .. }));
        self.requests.push(logged);
        if !matches!(
            effect,
            Some(Effect::Refuse(_) | Effect::Hang { after: false })
        ) {
            self.on_their_way += 1;
        }
        Ok(effect)
    }
}

async fn answer(
    state: Arc<Mutex<State>>,
    http: reqwest::Client,
    server: String,
    mut request: Request,
) -> Response {
    // A fault may write to the bucket, and wait for that.
    let looked = tokio::task::block_in_place(|| state.lock().unwrap().look_at(&mut request));
    let effect = match looked {
        Ok(effect) => effect,
        Err(response) => return *response,
    };
    match effect {
        Some(Effect::Refuse(status)) => return operations::refusal(&request, status),
        Some(Effect::Hang { after: false }) => return std::future::pending().await,
        None | Some(Effect::LoseReply | Effect::Hang { after: true }) => {}
    }
    // A request must land even if its client is killed meanwhile.
    let relayed = tokio::spawn(async move {
        let response = relay(&http, &server, &request).await;
        state.lock().unwrap().on_their_way -= 1;
        (request, response)
    });
    let (request, response) = relayed.await.unwrap();
    match effect {
        None => response,
        Some(Effect::LoseReply) => operations::refusal(&request, 503),
        Some(_) => std::future::pending().await,
    }
}

async fn relay(http: &reqwest::Client, server: &str, request: &Request) -> Response {
    let head = &request.head;
    let url = format!("{server}{}", head.uri.path_and_query().unwrap());
    let mut headers = head.headers.clone();
    for name in HOP_BY_HOP.iter().filter(|name| **name != "content-length") {
        headers.remove(*name);
    }
    let sent = http.request(head.method.clone(), url).headers(headers);
    let reply = sent.body(request.body.clone()).send().await.unwrap();

    let mut response = Builder::new().status(reply.status());
    for (name, value) in reply.headers() {
        let is_size_of_object = head.method == "HEAD" && name == "content-length";
        if is_size_of_object || !HOP_BY_HOP.contains(&name.as_str()) {
            response = response.header(name, value);
        }
    }
    respond(response, reply.bytes().await.unwrap())
}

/// Returns the answer of an Azure metadata host, which names itself for every service.
fn cloud_at(host: &str) -> Response {
    let here = format!("https://{host}/");
    let login = json!({"loginEndpoint": here, "audiences": [here], "tenant": "common", "identityProvider": "AAD"});
    let cloud = json!({
        "name": "Loopback",
        "resourceManager": here,
        "microsoftGraphResourceId": here,
        "authentication": login,
        "suffixes": {"storage": STORAGE_SUFFIX},
    });
    json_reply(200, cloud)
}
