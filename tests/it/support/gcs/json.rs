//! The requests of the JSON API, and reads by XML path.

use super::bucket::Query;
use super::error::{Result, refusal};
use super::http::{Request, Response, respond};
use super::object::{Attributes, Target};
use super::server::Server;
use super::store::Store;
use super::{json_replies, upload};
use base64::{Engine, prelude::BASE64_STANDARD as BASE64};
use hyper::http::response::Builder;
use percent_encoding::percent_decode_str;
use serde_json::Value;

/// Answers a request. One that the server does not know fails with a 501.
pub fn handle(server: &mut Server, request: &Request) -> Result<Response> {
    let mut segments = Vec::new();
    for segment in request.head.uri.path().split('/').skip(1) {
        segments.push(percent_decode_str(segment).decode_utf8()?);
    }
    let path: Vec<&str> = segments.iter().map(AsRef::as_ref).collect();

    match (request.head.method.as_str(), &path[..]) {
        ("POST", ["storage", "v1", "b"]) => create_bucket(server, request),
        ("GET", ["storage", "v1", "b", bucket]) => get_bucket(server, request, bucket),
        ("GET", ["storage", "v1", "b", bucket, "o"]) => list(server, request, bucket),
        ("GET", ["storage", "v1", "b", bucket, "o", name])
        | ("GET", ["download", "storage", "v1", "b", bucket, "o", name]) => {
            get(server, request, &target(request, bucket, name)?)
        }
        ("DELETE", ["storage", "v1", "b", bucket, "o", name]) => {
            delete(server, request, &target(request, bucket, name)?)
        }
        ("POST", ["storage", "v1", "b", bucket, "o", name, rest @ ..]) => {
            let ["rewriteTo", "b", to_bucket, "o", to_name] = rest else {
                return not_implemented();
            };
            let from = copy_source(request, bucket, name)?;
            let to = target(request, to_bucket, to_name)?;
            rewrite(server, request, &from, &to)
        }
        ("POST" | "PUT", ["upload", "storage", "v1", "b", bucket, "o"]) => {
            match request.number("upload_id")? {
                Some(id) => upload::resume(server, request, id),
                None => {
                    let target = target(request, bucket, request.param("name"))?;
                    upload::start(server, request, target)
                }
            }
        }
        ("GET", [bucket, name @ ..]) if *bucket != "storage" && !name.is_empty() => {
            read_by_xml_path(server, request, bucket, &name.join("/"))
        }
        _ => not_implemented(),
    }
}

fn not_implemented() -> Result<Response> {
    Err(refusal(501, "This server does not implement this request."))
}

fn target(request: &Request, bucket: &str, name: &str) -> Result<Target> {
    let mut target = with_key(Target::new(bucket, name), request, "x-goog")?;
    target.generation = request.number("generation")?;
    target.if_generation = request.number("ifGenerationMatch")?;
    Ok(target)
}

fn copy_source(request: &Request, bucket: &str, name: &str) -> Result<Target> {
    let mut source = with_key(Target::new(bucket, name), request, "x-goog-copy-source")?;
    source.generation = request.number("sourceGeneration")?;
    source.if_generation = request.number("ifSourceGenerationMatch")?;
    Ok(source)
}

/// Attaches the key in the headers whose names start with `prefix`, if there is one.
fn with_key(target: Target, request: &Request, prefix: &str) -> Result<Target> {
    let key = request.header(&format!("{prefix}-encryption-key"));
    let sha256 = request.header(&format!("{prefix}-encryption-key-sha256"));
    target.keyed(&BASE64.decode(key)?, &BASE64.decode(sha256)?)
}

fn create_bucket(server: &mut Server, request: &Request) -> Result<Response> {
    let body: Value = serde_json::from_slice(&request.body)?;
    let Some(name) = body["name"].as_str() else {
        return Err(refusal(400, "A bucket needs a name."));
    };
    let versioning = body["versioning"] == true || body["versioning"]["enabled"] == true;
    server.perform(request, "bucket", &Target::new(name, ""), |store, _| {
        store.create_bucket(name, versioning)
    })?;
    Ok(json_replies::bucket(name, versioning))
}

fn get_bucket(server: &mut Server, request: &Request, name: &str) -> Result<Response> {
    let versioning = server.perform(request, "bucket", &Target::new(name, ""), |store, _| {
        Ok(store.bucket(name)?.versioning)
    })?;
    Ok(json_replies::bucket(name, versioning))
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
    let page = server.perform(request, "list", &target, |store, _| {
        store.list(bucket, &query)
    })?;
    Ok(json_replies::page(&page))
}

fn get(server: &mut Server, request: &Request, target: &Target) -> Result<Response> {
    if request.param("alt") == "media" {
        let object = server.perform(request, "read", target, Store::read)?;
        Ok(json_replies::media(object))
    } else {
        let object = server.perform(request, "stat", target, Store::stat)?;
        Ok(json_replies::object(&object))
    }
}

fn read_by_xml_path(
    server: &mut Server,
    request: &Request,
    bucket: &str,
    name: &str,
) -> Result<Response> {
    let mut target = target(request, bucket, name)?;
    if let Some(condition) = request.head.headers.get("x-goog-if-generation-match") {
        target.if_generation = Some(condition.to_str()?.parse()?);
    }
    let object = server.perform(request, "read", &target, Store::read)?;
    Ok(json_replies::media(object))
}

fn delete(server: &mut Server, request: &Request, target: &Target) -> Result<Response> {
    server.perform(request, "delete", target, Store::delete)?;
    Ok(respond(Builder::new().status(204), ""))
}

fn rewrite(server: &mut Server, request: &Request, from: &Target, to: &Target) -> Result<Response> {
    let mut given: Attributes = upload::parse_description(&request.body)?;
    given.kms_key_name = request.param("destinationKmsKeyName").into();
    let replaces_attributes = !given.content_type.is_empty() || !given.metadata.is_empty();
    let attributes = replaces_attributes.then_some(given);
    let token = request.param("rewriteToken");
    let progress = server.perform(request, "rewrite", to, |store, to| {
        store.rewrite(from, to, attributes, token)
    })?;
    Ok(json_replies::progress(&progress))
}
