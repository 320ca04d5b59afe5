//! The JSON API, and reads by XML path.

use super::store::{Attributes, Object, Query, Store, Target};
use super::{Error, Request, Response, Result, Server, error};
use base64::{Engine, prelude::BASE64_STANDARD as BASE64};
use http_body_util::{BodyExt, Full};
use hyper::header::{HeaderName, HeaderValue};
use hyper::{body::Bytes, http::response::Builder};
use memchr::memmem;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

/// A resumable upload.
pub struct Upload {
    target: Target,
    attributes: Attributes,
    received: Vec<u8>,
    finished: Option<Value>,
}

pub fn handle(server: &mut Server, request: &Request) -> Result<Response> {
    let segments = request.head.uri.path().split('/').skip(1);
    let decoded = segments.map(|segment| percent_decode_str(segment).decode_utf8());
    let decoded = decoded.collect::<Result<Vec<_>, _>>()?;
    let path: Vec<&str> = decoded.iter().map(AsRef::as_ref).collect();
    match (request.head.method.as_str(), &path[..]) {
        ("POST", ["storage", "v1", "b"]) => {
            let body: Value = serde_json::from_slice(&request.body)?;
            let name = body["name"]
                .as_str()
                .ok_or_else(|| error(400, "A bucket needs a name."))?;
            let versioning = body["versioning"] == true || body["versioning"]["enabled"] == true;
            let create = |store: &mut Store, _: &_| store.create_bucket(name, versioning);
            server.perform("bucket", &Target::new(name, ""), create)?;
            bucket_reply(name, versioning)
        }
        ("GET", ["storage", "v1", "b", name]) => {
            let get = |store: &mut Store, _: &_| Ok(store.bucket(name)?.versioning);
            bucket_reply(name, server.perform("bucket", &Target::new(name, ""), get)?)
        }
        ("GET", ["storage", "v1", "b", bucket, "o"]) => list(server, request, bucket),
        (
            "GET",
            ["storage", "v1", "b", bucket, "o", name]
            | ["download", "storage", "v1", "b", bucket, "o", name],
        ) => {
            let target = target(request, bucket, name)?;
            match request.param("alt") {
                "media" => media(server.perform("read", &target, Store::read)?),
                _ => reply(
                    200,
                    resource(&server.perform("stat", &target, Store::stat)?),
                ),
            }
        }
        ("DELETE", ["storage", "v1", "b", bucket, "o", name]) => {
            server.perform("delete", &target(request, bucket, name)?, Store::delete)?;
            respond(Builder::new().status(204), "")
        }
        (
            "POST",
            [
                "storage",
                "v1",
                "b",
                bucket,
                "o",
                name,
                "rewriteTo",
                "b",
                to_bucket,
                "o",
                to,
            ],
        ) => {
            let mut from = keyed(Target::new(bucket, name), request, "x-goog-copy-source")?;
            from.generation = request.number("sourceGeneration")?;
            from.if_generation = request.number("ifSourceGenerationMatch")?;
            rewrite(server, request, &from, &target(request, to_bucket, to)?)
        }
        ("POST" | "PUT", ["upload", "storage", "v1", "b", bucket, "o"]) => {
            match request.number("upload_id")? {
                Some(id) => continue_upload(server, request, id),
                None => upload(server, request, bucket),
            }
        }
        ("GET", [bucket, name @ ..]) if *bucket != "storage" && !name.is_empty() => {
            let mut target = target(request, bucket, &name.join("/"))?;
            if let Some(condition) = request.head.headers.get("x-goog-if-generation-match") {
                target.if_generation = Some(condition.to_str()?.parse()?);
            }
            media(server.perform("read", &target, Store::read)?)
        }
        _ => Err(error(501, "this server does not implement this request.")),
    }
}

fn target(request: &Request, bucket: &str, name: &str) -> Result<Target> {
    let mut target = keyed(Target::new(bucket, name), request, "x-goog")?;
    target.generation = request.number("generation")?;
    target.if_generation = request.number("ifGenerationMatch")?;
    Ok(target)
}

fn keyed(target: Target, request: &Request, prefix: &str) -> Result<Target> {
    let header = |name| BASE64.decode(request.header(&format!("{prefix}-encryption-{name}")));
    target.keyed(&header("key")?, &header("key-sha256")?)
}

fn list(server: &mut Server, request: &Request, bucket: &str) -> Result<Response> {
    let query = Query {
        prefix: request.param("prefix"),
        delimiter: request.param("delimiter"),
        glob: request.param("matchGlob"),
        start: request.param("startOffset"),
        end: request.param("endOffset"),
        token: request.param("pageToken"),
        size: request.number("maxResults")?.unwrap_or(0),
        versions: request.param("versions").eq_ignore_ascii_case("true"),
    };
    let target = Target::new(bucket, query.prefix);
    let page = server.perform("list", &target, |store, _| store.list(bucket, &query))?;
    let items: Value = page.objects.iter().map(resource).collect();
    let body = json!({
        "kind": "storage#objects",
        "items": items,
        "prefixes": page.prefixes,
        "nextPageToken": page.next_token,
    });
    reply(200, compact(body))
}

fn rewrite(server: &mut Server, request: &Request, from: &Target, to: &Target) -> Result<Response> {
    let given: Attributes = serde_json::from_slice(or_empty_object(&request.body))?;
    let attributes = Some(given).filter(|a| !a.content_type.is_empty() || !a.metadata.is_empty());
    let token = request.param("rewriteToken");
    let step = server.perform("rewrite", to, |store, to| {
        store.rewrite(from, to, attributes, token)
    })?;
    let body = json!({
        "kind": "storage#rewriteResponse",
        "totalBytesRewritten": step.copied.to_string(),
        "objectSize": step.size.to_string(),
        "done": step.object.is_some(),
        "rewriteToken": step.token,
        "resource": step.object.as_ref().map(resource),
    });
    reply(200, compact(body))
}

fn upload(server: &mut Server, request: &Request, bucket: &str) -> Result<Response> {
    let kind = request.param("uploadType");
    let (description, data) = match kind {
        "media" => (Bytes::new(), request.body.clone()),
        "multipart" => multipart(request).ok_or_else(|| error(400, "Malformed multipart body."))?,
        "resumable" => (request.body.clone(), Bytes::new()),
        _ => {
            return Err(error(
                400,
                "uploadType must be media, multipart or resumable.",
            ));
        }
    };
    let description: Value = serde_json::from_slice(or_empty_object(&description))?;
    let name = request
        .query
        .get("name")
        .map(String::as_str)
        .or(description["name"].as_str());
    let target = target(request, bucket, name.unwrap_or_default())?;
    let mut attributes: Attributes = serde_json::from_value(description)?;
    if kind == "resumable" {
        // The official Rust client leaves the port out of `Host`, so use the bound address.
        let (address, path, id) = (
            &server.address,
            request.head.uri.path(),
            server.uploads.len(),
        );
        let location = format!("http://{address}{path}?uploadType=resumable&upload_id={id}");
        server.uploads.push(Upload {
            target,
            attributes,
            received: Vec::new(),
            finished: None,
        });
        return respond(Builder::new().header("location", location), "");
    } else if kind == "media" {
        attributes.content_type = request.header("content-type").into();
    }
    let write = |store: &mut Store, target: &_| store.write(target, data, attributes);
    reply(200, resource(&server.perform("write", &target, write)?))
}

/// The first two parts of a `multipart/related` body: the description and the data.
fn multipart(request: &Request) -> Option<(Bytes, Bytes)> {
    let boundary = request
        .header("content-type")
        .split_once("boundary=")?
        .1
        .split(';')
        .next()?;
    let delimiter = format!("\r\n--{}", boundary.trim_matches('"'));
    let find = |needle: &str, from: usize| {
        memmem::find(&request.body[from..], needle.as_bytes()).map(|at| from + at)
    };
    let part = |from| {
        let start = find("\r\n\r\n", from)? + 4;
        Some(start..find(&delimiter, start)?)
    };
    let description = part(find(delimiter.trim_start(), 0)?)?;
    let data = part(description.end)?;
    Some((request.body.slice(description), request.body.slice(data)))
}

/// Takes a chunk or a status query. The chunk that completes the object is the logged `write`.
fn continue_upload(server: &mut Server, request: &Request, id: usize) -> Result<Response> {
    let upload = server
        .uploads
        .get_mut(id)
        .ok_or_else(|| error(404, "No such upload."))?;
    if let Some(object) = &upload.finished {
        return reply(200, object.clone());
    }
    // `bytes FIRST-LAST/TOTAL`, where `*` is "unknown"; without the header, the whole object.
    let range = request
        .header("content-range")
        .strip_prefix("bytes ")
        .unwrap_or("0-*/*");
    let (span, total) = range
        .split_once('/')
        .ok_or_else(|| error(400, "Bad Content-Range."))?;
    let held = upload.received.len();
    let first = span
        .split_once('-')
        .map_or(Ok(held), |(first, _)| first.parse())?;
    let repeated = held
        .checked_sub(first)
        .ok_or_else(|| error(400, "The chunk leaves a gap."))?;
    let fresh = request.body.get(repeated..).unwrap_or_default();
    let size = held + fresh.len();
    if span.ends_with("-*") || total.parse() == Ok(size) {
        let data = [&upload.received, fresh].concat().into();
        let (target, attributes) = (upload.target.clone(), upload.attributes.clone());
        let mut finished = None;
        let result = server.perform("write", &target, |store, target| {
            Ok(finished
                .insert(resource(&store.write(target, data, attributes)?))
                .clone())
        });
        // A write whose response was lost has finished too.
        if finished.is_some() {
            (server.uploads[id].finished, server.uploads[id].received) = (finished, Vec::new());
        }
        return reply(200, result?);
    }
    upload.received.extend(fresh);
    let mut head = match request.header("x-guploader-no-308") {
        "yes" => Builder::new().header("x-http-status-code-override", 308),
        _ => Builder::new().status(308),
    };
    if size > 0 {
        head = head.header("range", format!("bytes=0-{}", size - 1));
    }
    respond(head, "")
}

fn or_empty_object(body: &[u8]) -> &[u8] {
    if body.is_empty() { b"{}" } else { body }
}

fn resource(object: &Object) -> Value {
    let time = |time| jiff::Timestamp::try_from(time).unwrap().to_string();
    let encryption =
        |hash| json!({"encryptionAlgorithm": "AES256", "keySha256": BASE64.encode(hash)});
    compact(json!({
        "kind": "storage#object",
        "bucket": object.bucket,
        "name": object.name,
        "generation": object.generation.to_string(),
        "metageneration": "1",
        "size": object.data.len().to_string(),
        "timeCreated": time(object.created),
        "updated": time(object.created),
        "timeDeleted": object.deleted.map(time),
        "crc32c": object.hashes.map(|(crc32c, _)| BASE64.encode(crc32c.to_be_bytes())),
        "md5Hash": object.hashes.map(|(_, md5)| BASE64.encode(md5)),
        "contentType": object.attributes.content_type,
        "metadata": object.attributes.metadata,
        "customerEncryption": object.key_sha256.as_ref().map(encryption),
    }))
}

/// Drops empty fields, as GCS does.
fn compact(mut body: Value) -> Value {
    let empty = [Value::Null, json!(""), json!([]), json!({})];
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|_, value| !empty.contains(value));
    }
    body
}

fn media(object: Object) -> Result<Response> {
    let Attributes {
        content_type,
        metadata,
        ..
    } = &object.attributes;
    let content_type = if content_type.is_empty() {
        "application/octet-stream"
    } else {
        content_type
    };
    let mut head = Builder::new()
        .header("content-type", content_type)
        .header("last-modified", httpdate::fmt_http_date(object.created))
        .header("x-goog-generation", object.generation)
        .header("x-goog-metageneration", 1)
        .header("x-goog-stored-content-encoding", "identity")
        .header("x-goog-stored-content-length", object.data.len());
    if let Some((crc32c, md5)) = object.hashes {
        let (crc32c, md5) = (BASE64.encode(crc32c.to_be_bytes()), BASE64.encode(md5));
        head = head.header("x-goog-hash", format!("crc32c={crc32c},md5={md5}"));
    }
    for (name, value) in metadata {
        // Metadata that cannot be a header still shows in the object's resource.
        let name = HeaderName::try_from(format!("x-goog-meta-{name}"));
        if let (Ok(name), Ok(value)) = (name, HeaderValue::try_from(value)) {
            head = head.header(name, value);
        }
    }
    respond(head, object.data)
}

fn bucket_reply(name: &str, versioning: bool) -> Result<Response> {
    reply(
        200,
        json!({"kind": "storage#bucket", "name": name, "versioning": {"enabled": versioning}}),
    )
}

pub fn error_reply(Error { status, message }: Error) -> Result<Response> {
    reply(
        status,
        json!({"error": {"code": status, "message": message}}),
    )
}

pub fn reply(status: u16, body: Value) -> Result<Response> {
    let head = Builder::new()
        .status(status)
        .header("content-type", "application/json");
    respond(head, body.to_string())
}

fn respond(head: Builder, body: impl Into<Bytes>) -> Result<Response> {
    Ok(head.body(Full::new(body.into()).boxed())?)
}
