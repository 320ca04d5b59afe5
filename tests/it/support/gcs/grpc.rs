//! The unary calls of `google.storage.v2.Storage`.

use super::bucket::Query;
use super::error::{Result, refusal};
use super::http::{Request, Response, respond};
use super::object::{Attributes, Object, Target};
use super::proto;
use super::server::Server;
use super::store::Store;
use http_body_util::{BodyExt, Full};
use hyper::{HeaderMap, http::response::Builder};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use prost::Message;

/// What comes before a bucket's own name in gRPC.
const BUCKETS: &str = "projects/_/buckets/";
/// A frame is a compression flag, four bytes of length and the message. This flag says "none".
const UNCOMPRESSED: u8 = 0;

/// Answers one call. A method that the server does not know fails with a 501.
pub fn handle(server: &mut Server, request: &Request, method: &str) -> Result<Response> {
    let [UNCOMPRESSED, _, _, _, _, call @ ..] = &request.body[..] else {
        return Err(refusal(400, "Expected one uncompressed message."));
    };
    match method {
        "GetBucket" => reply(get_bucket(server, request, Message::decode(call)?)?),
        "ListObjects" => reply(list(server, request, Message::decode(call)?)?),
        "GetObject" => reply(get(server, request, Message::decode(call)?)?),
        "RewriteObject" => reply(rewrite(server, request, Message::decode(call)?)?),
        "DeleteObject" => {
            delete(server, request, Message::decode(call)?)?;
            reply(())
        }
        _ => {
            let problem = format!("This server does not implement {method}.");
            Err(refusal(501, problem))
        }
    }
}

fn reply(message: impl Message) -> Result<Response> {
    let length = u32::try_from(message.encoded_len())?;
    let mut frame = vec![UNCOMPRESSED];
    frame.extend(length.to_be_bytes());
    frame.extend(message.encode_to_vec());

    let trailers = HeaderMap::from_iter([("grpc-status".parse()?, 0.into())]);
    let body = Full::from(frame).with_trailers(async { Some(Ok(trailers)) });
    let head = Builder::new().header("content-type", "application/grpc");
    Ok(head.body(body.boxed())?)
}

/// Refuses a call with the gRPC code that stands for this HTTP status.
pub fn error_reply(status: u16, message: &str) -> Response {
    let code = match status {
        499 => 1,        // CANCELLED
        400 => 3,        // INVALID_ARGUMENT
        408 | 504 => 4,  // DEADLINE_EXCEEDED
        404 => 5,        // NOT_FOUND
        403 => 7,        // PERMISSION_DENIED
        429 => 8,        // RESOURCE_EXHAUSTED
        412 => 9,        // FAILED_PRECONDITION
        409 => 10,       // ABORTED
        416 => 11,       // OUT_OF_RANGE
        501 => 12,       // UNIMPLEMENTED
        500 => 13,       // INTERNAL
        502 | 503 => 14, // UNAVAILABLE
        401 => 16,       // UNAUTHENTICATED
        _ => 2,          // UNKNOWN
    };
    let message = utf8_percent_encode(message, NON_ALPHANUMERIC).to_string();
    let head = Builder::new()
        .header("content-type", "application/grpc")
        .header("grpc-status", code)
        .header("grpc-message", message);
    respond(head, "")
}

fn target(bucket: &str, name: &str) -> Result<Target> {
    let Some(bucket) = bucket.strip_prefix(BUCKETS) else {
        let problem = format!("A bucket's name must start with {BUCKETS}");
        return Err(refusal(400, problem));
    };
    Ok(Target::new(bucket, name))
}

/// Protobuf sends a generation that is not set as zero.
fn generation_if_set(generation: i64) -> Option<i64> {
    (generation != 0).then_some(generation)
}

fn get_bucket(
    server: &mut Server,
    request: &Request,
    call: proto::GetBucketRequest,
) -> Result<proto::Bucket> {
    let target = target(&call.name, "")?;
    let enabled = server.perform(request, "bucket", &target, |store, target| {
        Ok(store.bucket(&target.bucket)?.versioning)
    })?;
    Ok(proto::Bucket {
        name: call.name,
        bucket_id: target.bucket,
        versioning: Some(proto::Versioning { enabled }),
    })
}

fn list(
    server: &mut Server,
    request: &Request,
    call: proto::ListObjectsRequest,
) -> Result<proto::ListObjectsResponse> {
    let query = Query {
        prefix: &call.prefix,
        delimiter: &call.delimiter,
        glob: &call.match_glob,
        start: &call.lexicographic_start,
        end: &call.lexicographic_end,
        token: &call.page_token,
        size: call.page_size.try_into()?,
        versions: call.versions,
    };
    let target = target(&call.parent, &call.prefix)?;
    let page = server.perform(request, "list", &target, |store, target| {
        store.list(&target.bucket, &query)
    })?;
    Ok(proto::ListObjectsResponse {
        objects: page.objects.into_iter().map(resource).collect(),
        prefixes: page.prefixes,
        next_page_token: page.next_token,
    })
}

fn get(
    server: &mut Server,
    request: &Request,
    call: proto::GetObjectRequest,
) -> Result<proto::Object> {
    let params = call.params.unwrap_or_default();
    let mut target = target(&call.bucket, &call.object)?.keyed(&params.key, &params.key_sha256)?;
    target.generation = generation_if_set(call.generation);
    target.if_generation = call.if_generation_match;
    let object = server.perform(request, "stat", &target, Store::stat)?;
    Ok(resource(object))
}

fn delete(server: &mut Server, request: &Request, call: proto::DeleteObjectRequest) -> Result<()> {
    let mut target = target(&call.bucket, &call.object)?;
    target.generation = generation_if_set(call.generation);
    target.if_generation = call.if_generation_match;
    server.perform(request, "delete", &target, Store::delete)
}

fn rewrite(
    server: &mut Server,
    request: &Request,
    call: proto::RewriteObjectRequest,
) -> Result<proto::RewriteResponse> {
    let mut from = target(&call.source_bucket, &call.source_object)?
        .keyed(&call.source_key, &call.source_key_sha256)?;
    from.generation = generation_if_set(call.source_generation);
    from.if_generation = call.if_source_generation_match;

    let params = call.params.unwrap_or_default();
    let mut to = target(&call.destination_bucket, &call.destination_name)?
        .keyed(&params.key, &params.key_sha256)?;
    to.if_generation = call.if_generation_match;

    let kms_key_name = call.destination_kms_key;
    if kms_key_name.contains("/cryptoKeyVersions/") {
        return Err(refusal(
            400,
            "A key is needed here, not one of its versions.",
        ));
    }
    let attributes = call.destination.map(|destination| Attributes {
        content_type: destination.content_type,
        metadata: destination.metadata,
        kms_key_name,
    });

    let progress = server.perform(request, "rewrite", &to, |store, to| {
        store.rewrite(&from, to, attributes, &call.rewrite_token)
    })?;
    Ok(proto::RewriteResponse {
        total_bytes_rewritten: progress.copied as i64,
        object_size: progress.size as i64,
        done: progress.object.is_some(),
        rewrite_token: progress.token,
        resource: progress.object.map(resource),
    })
}

fn resource(object: Object) -> proto::Object {
    let checksums = object.hashes.map(|hashes| proto::Checksums {
        crc32c: Some(hashes.crc32c),
        md5_hash: hashes.md5.into(),
    });
    let customer_encryption = object
        .key_sha256
        .map(|key_sha256| proto::CustomerEncryption {
            algorithm: "AES256".into(),
            key_sha256,
        });
    // GCS names the version of the key that it used, though a request must name the key itself.
    let kms_key = match object.attributes.kms_key_name.as_str() {
        "" => String::new(),
        key => format!("{key}/cryptoKeyVersions/1"),
    };
    proto::Object {
        name: object.name,
        bucket: format!("{BUCKETS}{}", object.bucket),
        generation: object.generation,
        metageneration: 1,
        size: object.data.len() as i64,
        create_time: Some(object.created.into()),
        update_time: Some(object.created.into()),
        delete_time: object.deleted.map(Into::into),
        checksums,
        kms_key,
        content_type: object.attributes.content_type,
        metadata: object.attributes.metadata,
        customer_encryption,
    }
}
