//! A stand-in for GitHub and GitLab. It has the comments of one pull request, and plain files.

use crate::support::gcs::{Request, Response, json_reply, respond, serve};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use tokio::runtime::Runtime;

/// The one token that may use the API.
pub const TOKEN: &str = "t0ken";

const OWN_ACCOUNT: u64 = 1;
const GITHUB_COMMENTS: &str = "/repos/acme/live/issues/7/comments";
const GITHUB_COMMENT: &str = "/repos/acme/live/issues/comments/";
const GITLAB_NOTES: &str = "/api/v4/projects/3/merge_requests/7/notes";

/// A running server, which stops when this is dropped.
pub struct Forge {
    pub url: String,
    content: Arc<Mutex<Content>>,
    _runtime: Runtime,
}

#[derive(Default)]
pub struct Content {
    /// Each has the fields of both services. Its ID is its index.
    comments: Vec<Value>,
    /// What anyone can download, by its path.
    pub files: BTreeMap<String, Vec<u8>>,
}

impl Forge {
    pub fn start() -> Self {
        let content = Arc::new(Mutex::new(Content::default()));
        let shared = content.clone();
        let (runtime, address) =
            serve(move |request| std::future::ready(shared.lock().unwrap().answer(&request)));
        Self {
            url: format!("http://{address}"),
            content,
            _runtime: runtime,
        }
    }

    pub fn content(&self) -> MutexGuard<'_, Content> {
        self.content.lock().unwrap()
    }

    /// Has a person comment, more often than fits on one page.
    pub fn add_discussion(&self, body: &str) {
        for _ in 0..120 {
            self.content().add(OWN_ACCOUNT + 1, body.into());
        }
    }

    /// Returns the text of the token's own comment, and asserts that there is just one.
    #[track_caller]
    pub fn own_comment(&self) -> String {
        let content = self.content();
        let is_own = |comment: &&Value| comment["author"]["id"] == OWN_ACCOUNT;
        let own: Vec<&Value> = content.comments.iter().filter(is_own).collect();
        assert_eq!(own.len(), 1, "{own:#?}");
        own[0]["body"].as_str().unwrap().into()
    }
}

impl Content {
    fn add(&mut self, account: u64, body: Value) {
        let kind = if account == OWN_ACCOUNT {
            "Bot"
        } else {
            "User"
        };
        self.comments.push(json!({
            "id": self.comments.len(),
            "body": body,
            "author": {"id": account},
            "user": {"login": format!("account-{account}"), "type": kind},
        }));
    }

    fn answer(&mut self, request: &Request) -> Response {
        let path = request.head.uri.path();
        if let Some(file) = self.files.get(path) {
            return respond(hyper::Response::builder(), file.clone());
        }
        let is_signed_in = request.header("authorization") == format!("Bearer {TOKEN}")
            || request.header("private-token") == TOKEN;
        if !is_signed_in {
            return json_reply(404, json!({"message": "Not Found"}));
        }
        let body = || serde_json::from_slice::<Value>(&request.body).unwrap()["body"].clone();
        let id_after = |prefix: &str| path.strip_prefix(prefix)?.parse::<usize>().ok();
        let edited = match (request.head.method.as_str(), path) {
            // A workflow's token has no user.
            ("GET", "/user") => return json_reply(403, json!({"message": "Not accessible"})),
            ("GET", "/api/v4/user") => return json_reply(200, json!({"id": OWN_ACCOUNT})),
            ("GET", GITHUB_COMMENTS | GITLAB_NOTES) => return self.page(request),
            ("POST", GITHUB_COMMENTS | GITLAB_NOTES) => {
                self.add(OWN_ACCOUNT, body());
                return json_reply(201, json!({}));
            }
            ("PATCH", _) => id_after(GITHUB_COMMENT),
            ("PUT", _) => id_after(&format!("{GITLAB_NOTES}/")),
            _ => None,
        };
        let Some(id) = edited else {
            return json_reply(404, json!({"message": "Not Found"}));
        };
        self.comments[id]["body"] = body();
        json_reply(200, json!({}))
    }

    fn page(&self, request: &Request) -> Response {
        let size: usize = request.param("per_page").parse().unwrap();
        let number: usize = request.param("page").parse().unwrap();
        let page = self.comments.chunks(size.min(100)).nth(number - 1);
        json_reply(200, page.unwrap_or_default().into())
    }
}
