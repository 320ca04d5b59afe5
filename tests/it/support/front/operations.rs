//! Says what a request to S3, DynamoDB, STS or Azure asks for, in the words of the GCS server's log.

use crate::support::gcs::{Logged, Request, Response, json_reply, respond};
use hyper::http::response::Builder;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

/// A row of a table is logged as `row:<name>`, and what is done to a blob's lease or metadata as
/// `<name>#<action>`. A request to STS has the operation `sts`, and its whole form as the object.
pub fn describe(request: &Request) -> Logged {
    let (op, object) = match request.header("x-amz-target").split_once('.') {
        Some((_, action)) => on_table(action, request),
        None if request.head.method == "POST" => {
            ("sts", String::from_utf8_lossy(&request.body).into())
        }
        None => on_bucket(request),
    };
    let is_ours = request.header("user-agent").contains("rust");
    Logged {
        op,
        object,
        conditional: ["if-match", "if-none-match"]
            .iter()
            .any(|it| !request.header(it).is_empty()),
        names_generation: !request.param("versionId").is_empty(),
        authorization: request.header("authorization").into(),
        api_client: if is_ours { "" } else { "gl-go/" }.into(),
        quota_project: String::new(),
        hung: false,
    }
}

fn on_table(action: &str, request: &Request) -> (&'static str, String) {
    let body: Value = serde_json::from_slice(&request.body).unwrap();
    let key = body
        .pointer("/Key/LockID/S")
        .or(body.pointer("/Item/LockID/S"));
    let name = key
        .and_then(|key| key.as_str()?.split_once('/'))
        .unwrap_or_default()
        .1;
    let op = match action {
        "PutItem" => "write",
        "DeleteItem" => "delete",
        _ => "stat",
    };
    (op, format!("row:{name}"))
}

fn on_bucket(request: &Request) -> (&'static str, String) {
    let path = percent_decode_str(request.head.uri.path()).decode_utf8_lossy();
    let name = path[1..].split_once('/').unwrap_or_default().1.to_string();
    match (request.head.method.as_str(), request.param("comp")) {
        ("GET", _) if name.is_empty() => ("list", request.param("prefix").into()),
        ("GET", _) => ("read", name),
        ("HEAD", _) => ("stat", name),
        ("DELETE", _) => ("delete", name),
        (_, "") => ("write", name),
        (_, "lease") => (
            "write",
            format!("{name}#{}", request.header("x-ms-lease-action")),
        ),
        (_, action) => ("write", format!("{name}#{action}")),
    }
}

/// Refuses a request in the form that its client parses.
pub fn refusal(request: &Request, status: u16) -> Response {
    let is_azure = !request.header("x-ms-version").is_empty();
    let code = match status {
        403 if is_azure => "AuthorizationPermissionMismatch",
        403 => "AccessDenied",
        _ => "InjectedFault",
    };
    if !request.header("x-amz-target").is_empty() {
        return json_reply(status, json!({"__type": code}));
    }
    let head = Builder::new()
        .status(status)
        .header("x-ms-error-code", code);
    let error = format!("<Error><Code>{code}</Code></Error>");
    match describe(request).op {
        "sts" => respond(head, format!("<ErrorResponse>{error}</ErrorResponse>")),
        _ => respond(head, error),
    }
}
