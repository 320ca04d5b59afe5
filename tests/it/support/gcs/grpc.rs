//! The unary calls of `google.storage.v2.Storage`.

use super::store::{Attributes, Object, Query, Store, Target};
use super::{Error, Request, Response, Result, Server, error, proto};
use http_body_util::{BodyExt, Full};
use hyper::{HeaderMap, http::response::Builder};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use prost::Message;

const BUCKETS: &str = "projects/_/buckets/";

pub fn handle(server: &mut Server, request: &Request, method: &str) -> Result<Response> {
    // A frame is a compression flag, four bytes of length and the message.
    let [0, _, _, _, _, message @ ..] = &request.body[..] else {
        return Err(error(400, "Expected one uncompressed message."));
    };
    let answer = match method {
        "GetBucket" => get_bucket(server, Message::decode(message)?)?.encode_to_vec(),
        "ListObjects" => list(server, Message::decode(message)?)?.encode_to_vec(),
        "GetObject" => get(server, Message::decode(message)?)?.encode_to_vec(),
        "RewriteObject" => rewrite(server, Message::decode(message)?)?.encode_to_vec(),
        "DeleteObject" => delete(server, Message::decode(message)?)?.encode_to_vec(),
        _ => {
            return Err(error(
                501,
                format!("this server does not implement {method}."),
            ));
        }
    };
    let frame = [&[0][..], &(answer.len() as u32).to_be_bytes(), &answer].concat();
    let trailers = HeaderMap::from_iter([("grpc-status".parse()?, 0.into())]);
    let body = Full::from(frame).with_trailers(async { Some(Ok(trailers)) });
    Ok(Builder::new()
        .header("content-type", "application/grpc")
        .body(body.boxed())?)
}

pub fn error_reply(Error { status, message }: Error) -> Result<Response> {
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
    let head = Builder::new()
        .header("content-type", "application/grpc")
        .header("grpc-status", code)
        .header(
            "grpc-message",
            utf8_percent_encode(&message, NON_ALPHANUMERIC).to_string(),
        );
    Ok(head.body(Full::default().boxed())?)
}

fn target(bucket: &str, name: &str, generation: i64, if_generation: Option<i64>) -> Result<Target> {
    let malformed = || error(400, format!("A bucket's name must start with {BUCKETS}"));
    let target = Target::new(bucket.strip_prefix(BUCKETS).ok_or_else(malformed)?, name);
    Ok(Target {
        generation: (generation != 0).then_some(generation),
        if_generation,
        ..target
    })
}

fn get_bucket(server: &mut Server, call: proto::GetBucketRequest) -> Result<proto::Bucket> {
    let target = target(&call.name, "", 0, None)?;
    let get = |store: &mut Store, _: &_| Ok(store.bucket(&target.bucket)?.versioning);
    let versioning = Some(proto::Versioning {
        enabled: server.perform("bucket", &target, get)?,
    });
    Ok(proto::Bucket {
        name: call.name,
        bucket_id: target.bucket,
        versioning,
    })
}

fn list(
    server: &mut Server,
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
    let target = target(&call.parent, &call.prefix, 0, None)?;
    let page = server.perform("list", &target, |store, _| {
        store.list(&target.bucket, &query)
    })?;
    Ok(proto::ListObjectsResponse {
        objects: page.objects.into_iter().map(resource).collect(),
        prefixes: page.prefixes,
        next_page_token: page.next_token,
    })
}

fn get(server: &mut Server, call: proto::GetObjectRequest) -> Result<proto::Object> {
    let params = call.params.unwrap_or_default();
    let target = target(
        &call.bucket,
        &call.object,
        call.generation,
        call.if_generation_match,
    )?
    .keyed(&params.key, &params.key_sha256)?;
    server.perform("stat", &target, Store::stat).map(resource)
}

fn delete(server: &mut Server, call: proto::DeleteObjectRequest) -> Result<()> {
    let target = target(
        &call.bucket,
        &call.object,
        call.generation,
        call.if_generation_match,
    )?;
    server.perform("delete", &target, Store::delete)
}

fn rewrite(
    server: &mut Server,
    call: proto::RewriteObjectRequest,
) -> Result<proto::RewriteResponse> {
    let (generation, condition) = (call.source_generation, call.if_source_generation_match);
    let from = target(
        &call.source_bucket,
        &call.source_object,
        generation,
        condition,
    )?
    .keyed(&call.source_key, &call.source_key_sha256)?;
    let params = call.params.unwrap_or_default();
    let to = target(
        &call.destination_bucket,
        &call.destination_name,
        0,
        call.if_generation_match,
    )?
    .keyed(&params.key, &params.key_sha256)?;
    let kms_key_name = call.destination_kms_key;
    if kms_key_name.contains("/cryptoKeyVersions/") {
        return Err(error(400, "A key is needed here, not one of its versions."));
    }
    let attributes = call.destination.map(|to| Attributes {
        content_type: to.content_type,
        metadata: to.metadata,
        kms_key_name,
    });
    let copy =
        |store: &mut Store, to: &_| store.rewrite(&from, to, attributes, &call.rewrite_token);
    let step = server.perform("rewrite", &to, copy)?;
    Ok(proto::RewriteResponse {
        total_bytes_rewritten: step.copied as i64,
        object_size: step.size as i64,
        done: step.object.is_some(),
        rewrite_token: step.token,
        resource: step.object.map(resource),
    })
}

fn resource(object: Object) -> proto::Object {
    let checksums = |(crc32c, md5)| proto::Checksums {
        crc32c: Some(crc32c),
        md5_hash: Vec::from(md5),
    };
    let encryption = |key_sha256| proto::CustomerEncryption {
        algorithm: "AES256".into(),
        key_sha256,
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
        checksums: object.hashes.map(checksums),
        kms_key: Some(object.attributes.kms_key_name)
            .filter(|key| !key.is_empty())
            .map_or_else(String::new, |key| key + "/cryptoKeyVersions/1"),
        content_type: object.attributes.content_type,
        metadata: object.attributes.metadata,
        customer_encryption: object.key_sha256.map(encryption),
    }
}
