use super::{Function, error};
use crate::hcl::{Outcome, Value};
use base64::prelude::{BASE64_STANDARD, Engine};
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};
use uuid::Uuid;

pub const FUNCTIONS: &[Function] = &[
    Function::new("base64sha256", 1..=1, |a| of_text(a, in_base64::<Sha256>)),
    Function::new("base64sha512", 1..=1, |a| of_text(a, in_base64::<Sha512>)),
    Function::new("md5", 1..=1, |a| of_text(a, in_hex::<Md5>)),
    Function::new("sha1", 1..=1, |a| of_text(a, in_hex::<Sha1>)),
    Function::new("sha256", 1..=1, |a| of_text(a, in_hex::<Sha256>)),
    Function::new("sha512", 1..=1, |a| of_text(a, in_hex::<Sha512>)),
    Function::new("uuidv5", 2..=2, named_uuid),
];

type Hash = fn(&[u8]) -> String;

/// The digest behind `file<name>()`.
pub fn by_name(name: &str) -> Option<Hash> {
    Some(match name {
        "base64sha256" => in_base64::<Sha256>,
        "base64sha512" => in_base64::<Sha512>,
        "md5" => in_hex::<Md5>,
        "sha1" => in_hex::<Sha1>,
        "sha256" => in_hex::<Sha256>,
        "sha512" => in_hex::<Sha512>,
        _ => return None,
    })
}

fn in_hex<D: Digest>(bytes: &[u8]) -> String {
    hex::encode(D::digest(bytes))
}

fn in_base64<D: Digest>(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(D::digest(bytes))
}

fn of_text(args: &[Value], hash: Hash) -> Outcome {
    Ok(hash(args[0].to_text()?.as_bytes()).into())
}

fn named_uuid(args: &[Value]) -> Outcome {
    let namespace = match &*args[0].to_text()? {
        "dns" => Uuid::NAMESPACE_DNS,
        "url" => Uuid::NAMESPACE_URL,
        "oid" => Uuid::NAMESPACE_OID,
        "x500" => Uuid::NAMESPACE_X500,
        other => Uuid::parse_str(other).or_else(error)?,
    };
    Ok(Uuid::new_v5(&namespace, args[1].to_text()?.as_bytes())
        .to_string()
        .into())
}
