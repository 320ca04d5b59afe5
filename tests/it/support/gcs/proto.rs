//! The parts of the `google.storage.v2` messages that the server uses, by field number.

use prost_types::Timestamp;
use std::collections::HashMap;

/// Declares prost messages from lines of `number name: RustType = (wire type)`.
macro_rules! messages {
    ($($message:ident { $($tag:literal $field:ident: $type:ty = ($($wire:tt)+),)+ })+) => {$(
        #[derive(prost::Message)]
        pub struct $message {
            $(#[prost($($wire)+, tag = $tag)] pub $field: $type,)+
        }
    )+};
}

messages! {
    Bucket {
        1 name: String = (string),
        2 bucket_id: String = (string),
        17 versioning: Option<Versioning> = (message),
    }
    Versioning { 1 enabled: bool = (bool), }
    Object {
        1 name: String = (string),
        2 bucket: String = (string),
        3 generation: i64 = (int64),
        4 metageneration: i64 = (int64),
        6 size: i64 = (int64),
        12 delete_time: Option<Timestamp> = (message),
        13 content_type: String = (string),
        14 create_time: Option<Timestamp> = (message),
        16 checksums: Option<Checksums> = (message),
        17 update_time: Option<Timestamp> = (message),
        18 kms_key: String = (string),
        22 metadata: HashMap<String, String> = (map = "string, string"),
        25 customer_encryption: Option<CustomerEncryption> = (message),
    }
    Checksums {
        1 crc32c: Option<u32> = (fixed32, optional),
        2 md5_hash: Vec<u8> = (bytes),
    }
    CustomerEncryption {
        1 algorithm: String = (string),
        3 key_sha256: Vec<u8> = (bytes),
    }
    CommonObjectRequestParams {
        4 key: Vec<u8> = (bytes),
        5 key_sha256: Vec<u8> = (bytes),
    }
    GetBucketRequest { 1 name: String = (string), }
    ListObjectsRequest {
        1 parent: String = (string),
        2 page_size: i32 = (int32),
        3 page_token: String = (string),
        4 delimiter: String = (string),
        6 prefix: String = (string),
        7 versions: bool = (bool),
        10 lexicographic_start: String = (string),
        11 lexicographic_end: String = (string),
        14 match_glob: String = (string),
    }
    ListObjectsResponse {
        1 objects: Vec<Object> = (message, repeated),
        2 prefixes: Vec<String> = (string, repeated),
        3 next_page_token: String = (string),
    }
    GetObjectRequest {
        1 bucket: String = (string),
        2 object: String = (string),
        3 generation: i64 = (int64),
        4 if_generation_match: Option<i64> = (int64, optional),
        8 params: Option<CommonObjectRequestParams> = (message),
    }
    DeleteObjectRequest {
        1 bucket: String = (string),
        2 object: String = (string),
        4 generation: i64 = (int64),
        5 if_generation_match: Option<i64> = (int64, optional),
    }
    RewriteObjectRequest {
        1 destination: Option<Object> = (message),
        2 source_bucket: String = (string),
        3 source_object: String = (string),
        4 source_generation: i64 = (int64),
        5 rewrite_token: String = (string),
        7 if_generation_match: Option<i64> = (int64, optional),
        11 if_source_generation_match: Option<i64> = (int64, optional),
        19 params: Option<CommonObjectRequestParams> = (message),
        21 source_key: Vec<u8> = (bytes),
        22 source_key_sha256: Vec<u8> = (bytes),
        24 destination_name: String = (string),
        25 destination_bucket: String = (string),
        27 destination_kms_key: String = (string),
    }
    RewriteResponse {
        1 total_bytes_rewritten: i64 = (int64),
        2 object_size: i64 = (int64),
        3 done: bool = (bool),
        4 rewrite_token: String = (string),
        5 resource: Option<Object> = (message),
    }
}
