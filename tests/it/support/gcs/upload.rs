//! The JSON API's three kinds of upload: media, multipart and resumable.

use super::error::{Result, refusal};
use super::http::{Request, Response, respond};
use super::json_replies;
use super::object::{Attributes, Target};
use super::server::{Server, Upload};
use hyper::body::Bytes;
use hyper::http::response::Builder;
use memchr::memmem;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// What the first request of an upload carries. Either part may be empty.
#[derive(Default)]
struct Parts {
    description: Bytes,
    data: Bytes,
}

/// Parses the JSON that describes an object. An empty body counts as `{}`.
pub fn parse_description<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    let body = if body.is_empty() { b"{}" } else { body };
    Ok(serde_json::from_slice(body)?)
}

/// Writes the object, or for a resumable upload says where to send its chunks.
///
/// If the target has no name, the object's description must give one.
pub fn start(server: &mut Server, request: &Request, mut target: Target) -> Result<Response> {
    let kind = request.param("uploadType");
    let parts = parts_of(request, kind)?;
    let description: Value = parse_description(&parts.description)?;
    if target.name.is_empty() {
        target.name = description["name"].as_str().unwrap_or_default().into();
    }
    let mut attributes: Attributes = serde_json::from_value(description)?;
    if attributes.kms_key_name.is_empty() {
        attributes.kms_key_name = request.param("kmsKeyName").into();
    }

    if kind == "resumable" {
        return Ok(open_session(server, request, target, attributes));
    }
    if kind == "media" {
        attributes.content_type = request.header("content-type").into();
    }
    let object = server.perform(request, "write", &target, |store, target| {
        store.write(target, parts.data, attributes)
    })?;
    Ok(json_replies::object(&object))
}

fn parts_of(request: &Request, kind: &str) -> Result<Parts> {
    match kind {
        "media" => Ok(Parts {
            data: request.body.clone(),
            ..Parts::default()
        }),
        "resumable" => Ok(Parts {
            description: request.body.clone(),
            ..Parts::default()
        }),
        "multipart" => multipart(request).ok_or_else(|| refusal(400, "Malformed multipart body.")),
        _ => {
            let problem = "uploadType must be media, multipart or resumable.";
            Err(refusal(400, problem))
        }
    }
}

/// Takes the first two parts of a `multipart/related` body.
fn multipart(request: &Request) -> Option<Parts> {
    let (_, boundary) = request.header("content-type").split_once("boundary=")?;
    let boundary = boundary.split(';').next()?.trim_matches('"');
    let delimiter = format!("\r\n--{boundary}");
    let find = |needle: &str, from: usize| {
        let offset = memmem::find(&request.body[from..], needle.as_bytes())?;
        Some(from + offset)
    };
    let content_after = |from| {
        let end_of_headers = "\r\n\r\n";
        let start = find(end_of_headers, from)? + end_of_headers.len();
        let end = find(&delimiter, start)?;
        Some(start..end)
    };

    // No line break need come before the first delimiter.
    let first_delimiter = find(delimiter.trim_start(), 0)?;
    let description = content_after(first_delimiter)?;
    let data = content_after(description.end)?;
    Some(Parts {
        description: request.body.slice(description),
        data: request.body.slice(data),
    })
}

fn open_session(
    server: &mut Server,
    request: &Request,
    target: Target,
    attributes: Attributes,
) -> Response {
    // The official Rust client leaves the port out of `Host`, so this uses the bound address.
    let location = format!(
        "http://{}{}?uploadType=resumable&upload_id={}",
        server.address,
        request.head.uri.path(),
        server.uploads.len(),
    );
    server.uploads.push(Upload {
        target,
        attributes,
        received: Vec::new(),
        finished: None,
    });
    respond(Builder::new().header("location", location), "")
}

/// Takes a chunk or a status query. The chunk that completes the object is the logged `write`.
pub fn resume(server: &mut Server, request: &Request, id: usize) -> Result<Response> {
    let Some(upload) = server.uploads.get_mut(id) else {
        return Err(refusal(404, "No such upload."));
    };
    if let Some(object) = &upload.finished {
        return Ok(json_replies::object(object));
    }

    // The header is `bytes FIRST-LAST/TOTAL`, with `*` for what is unknown. Without it, the body
    // is the whole object.
    let range = request.header("content-range").strip_prefix("bytes ");
    let Some((span, total)) = range.unwrap_or("0-*/*").split_once('/') else {
        return Err(refusal(400, "Bad Content-Range."));
    };
    let held = upload.received.len();
    let first = match span.split_once('-') {
        Some((first, _)) => first.parse()?,
        None => held,
    };
    let Some(repeated) = held.checked_sub(first) else {
        return Err(refusal(400, "The chunk leaves a gap."));
    };
    let fresh = request.body.get(repeated..).unwrap_or_default();
    let size = held + fresh.len();

    let is_last_chunk = span.ends_with("-*") || total.parse() == Ok(size);
    if is_last_chunk {
        return finish(server, request, id, fresh);
    }
    upload.received.extend(fresh);
    Ok(ask_for_more(request, size))
}

fn finish(server: &mut Server, request: &Request, id: usize, chunk: &[u8]) -> Result<Response> {
    let upload = &server.uploads[id];
    let data = [&upload.received, chunk].concat().into();
    let target = upload.target.clone();
    let attributes = upload.attributes.clone();

    let mut written = None;
    let result = server.perform(request, "write", &target, |store, target| {
        let object = store.write(target, data, attributes)?;
        written = Some(object.clone());
        Ok(object)
    });
    // A write whose reply was lost has finished too.
    if written.is_some() {
        server.uploads[id].finished = written;
        server.uploads[id].received = Vec::new();
    }
    Ok(json_replies::object(&result?))
}

fn ask_for_more(request: &Request, received: usize) -> Response {
    let mut head = match request.header("x-guploader-no-308") {
        "yes" => Builder::new().header("x-http-status-code-override", 308),
        _ => Builder::new().status(308),
    };
    if received > 0 {
        head = head.header("range", format!("bytes=0-{}", received - 1));
    }
    respond(head, "")
}
