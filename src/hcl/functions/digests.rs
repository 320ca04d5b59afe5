//! Hashes, and the UUIDs that are made from them.

use super::function::{Function, error};
use crate::hcl::value::{Outcome, Value};
use base64::prelude::{BASE64_STANDARD, Engine};
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};
use uuid::Uuid;

pub const FUNCTIONS: &[Function] = &[
    Function::new("base64sha256", 1..=1, text_in_base64::<Sha256>),
    Function::new("base64sha512", 1..=1, text_in_base64::<Sha512>),
    Function::new("md5", 1..=1, text_in_hex::<Md5>),
    Function::new("sha1", 1..=1, text_in_hex::<Sha1>),
    Function::new("sha256", 1..=1, text_in_hex::<Sha256>),
    Function::new("sha512", 1..=1, text_in_hex::<Sha512>),
    Function::new("uuidv5", 2..=2, uuidv5),
];

/// Hashes bytes, and spells the digest as text.
pub type Hash = fn(&[u8]) -> String;

/// Returns the hash behind a function such as `md5`, for its twin `filemd5` to use.
pub fn by_name(name: &str) -> Option<Hash> {
    match name {
        "base64sha256" => Some(in_base64::<Sha256>),
        "base64sha512" => Some(in_base64::<Sha512>),
        "md5" => Some(in_hex::<Md5>),
        "sha1" => Some(in_hex::<Sha1>),
        "sha256" => Some(in_hex::<Sha256>),
        "sha512" => Some(in_hex::<Sha512>),
        _ => None,
    }
}

fn in_hex<D: Digest>(bytes: &[u8]) -> String {
    hex::encode(D::digest(bytes))
}

fn in_base64<D: Digest>(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(D::digest(bytes))
}

fn text_in_hex<D: Digest>(args: &[Value]) -> Outcome {
    let text = args[0].to_text()?;
    Ok(in_hex::<D>(text.as_bytes()).into())
}

fn text_in_base64<D: Digest>(args: &[Value]) -> Outcome {
    let text = args[0].to_text()?;
    Ok(in_base64::<D>(text.as_bytes()).into())
}

fn uuidv5(args: &[Value]) -> Outcome {
    let namespace = match &*args[0].to_text()? {
        "dns" => Uuid::NAMESPACE_DNS,
        "url" => Uuid::NAMESPACE_URL,
        "oid" => Uuid::NAMESPACE_OID,
        "x500" => Uuid::NAMESPACE_X500,
        other => Uuid::parse_str(other).or_else(error)?,
    };
    let name = args[1].to_text()?;
    let uuid = Uuid::new_v5(&namespace, name.as_bytes());
    Ok(uuid.to_string().into())
}
