//! The responses of the JSON API.

use super::bucket::Page;
use super::http::{Response, json_reply, respond};
use super::object::Object;
use super::store::Progress;
use base64::{Engine, prelude::BASE64_STANDARD as BASE64};
use hyper::header::{HeaderName, HeaderValue};
use hyper::http::response::Builder;
use serde_json::{Value, json};

/// Describes a bucket.
pub fn bucket(name: &str, versioning: bool) -> Response {
    let body = json!({
        "kind": "storage#bucket",
        "name": name,
        "versioning": {"enabled": versioning},
    });
    json_reply(200, body)
}

/// Describes an object, without its data.
pub fn object(object: &Object) -> Response {
    json_reply(200, resource(object))
}

/// Gives one page of a listing.
pub fn page(page: &Page) -> Response {
    let items: Value = page.objects.iter().map(resource).collect();
    let body = json!({
        "kind": "storage#objects",
        "items": items,
        "prefixes": page.prefixes,
        "nextPageToken": page.next_token,
    });
    json_reply(200, without_empty_fields(body))
}

/// Says how far a rewrite has come.
pub fn progress(progress: &Progress) -> Response {
    let body = json!({
        "kind": "storage#rewriteResponse",
        "totalBytesRewritten": progress.copied.to_string(),
        "objectSize": progress.size.to_string(),
        "done": progress.object.is_some(),
        "rewriteToken": progress.token,
        "resource": progress.object.as_ref().map(resource),
    });
    json_reply(200, without_empty_fields(body))
}

/// Gives an object's data, with its metadata in the headers.
pub fn media(object: Object) -> Response {
    let content_type = match object.attributes.content_type.as_str() {
        "" => "application/octet-stream",
        chosen => chosen,
    };
    let mut head = Builder::new()
        .header("content-type", content_type)
        .header("last-modified", httpdate::fmt_http_date(object.created))
        .header("x-goog-generation", object.generation)
        .header("x-goog-metageneration", 1)
        .header("x-goog-stored-content-encoding", "identity")
        .header("x-goog-stored-content-length", object.data.len());
    if let Some(hashes) = object.hashes {
        let crc32c = BASE64.encode(hashes.crc32c.to_be_bytes());
        let md5 = BASE64.encode(hashes.md5);
        head = head.header("x-goog-hash", format!("crc32c={crc32c},md5={md5}"));
    }
    for (name, value) in &object.attributes.metadata {
        // Metadata that cannot be a header still shows in the object's resource.
        if let Ok(name) = HeaderName::try_from(format!("x-goog-meta-{name}"))
            && let Ok(value) = HeaderValue::try_from(value)
        {
            head = head.header(name, value);
        }
    }
    respond(head, object.data)
}

/// Refuses a request in the form that Google's clients parse.
pub fn error(status: u16, message: &str) -> Response {
    let body = json!({"error": {"code": status, "message": message}});
    json_reply(status, body)
}

fn resource(object: &Object) -> Value {
    let time = |time| jiff::Timestamp::try_from(time).unwrap().to_string();
    let encryption =
        |hash| json!({"encryptionAlgorithm": "AES256", "keySha256": BASE64.encode(hash)});
    without_empty_fields(json!({
        "kind": "storage#object",
        "bucket": object.bucket,
        "name": object.name,
        "generation": object.generation.to_string(),
        "metageneration": "1",
        "size": object.data.len().to_string(),
        "timeCreated": time(object.created),
        "updated": time(object.created),
        "timeDeleted": object.deleted.map(time),
        "crc32c": object.hashes.map(|hashes| BASE64.encode(hashes.crc32c.to_be_bytes())),
        "md5Hash": object.hashes.map(|hashes| BASE64.encode(hashes.md5)),
        "contentType": object.attributes.content_type,
        "contentEncoding": object.attributes.content_encoding,
        "cacheControl": object.attributes.cache_control,
        "kmsKeyName": object.attributes.kms_key_name,
        "temporaryHold": object.attributes.temporary_hold,
        "metadata": object.attributes.metadata,
        "customerEncryption": object.key_sha256.as_ref().map(encryption),
    }))
}

/// GCS leaves empty fields out, so a client must not count on them.
fn without_empty_fields(mut body: Value) -> Value {
    let empty = [Value::Null, json!(""), json!([]), json!({})];
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|_, value| !empty.contains(value));
    }
    body
}
