//! The pure part of Terraform 0.15's function library, which is the one that Terragrunt links.
//!
//! Each file covers one subject and lists its functions in a table, `FUNCTIONS`. A Rust function is
//! named after the HCL function that it implements, so a search for that name finds it.
//!
//! A function gives an error only where Terraform's certainly does, because `try` acts on errors.
//! In a corner where we cannot promise Terraform's answer, it gives an unknown.

mod conversion;
pub mod digests;
mod encoding;
mod format;
pub mod function;
mod go_regex;
pub mod json;
pub mod library;
mod lists;
mod maps;
mod network;
mod numeric;
pub mod paths;
mod patterns;
mod sets;
mod strings;
mod time;
mod versions;
mod yaml_decode;
mod yaml_encode;
