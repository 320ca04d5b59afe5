//! Writes and reads the relay's JSON files.

use crate::base::Result;
use miette::{IntoDiagnostic, WrapErr};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::path::Path;
use std::{fs, io};

/// Writes a value as JSON, in place of what the file held.
pub fn write_record(file: &Path, value: &impl Serialize) -> Result<()> {
    let write = || -> io::Result<()> { fs::write(file, serde_json::to_vec(value)?) };
    write().into_diagnostic().wrap_err("cannot write a record")
}

/// Reads a JSON file. Fails if it has not been written, or is not whole yet.
pub fn read_record<T: DeserializeOwned>(file: &Path) -> Result<T> {
    let read = || -> io::Result<T> { Ok(serde_json::from_slice(&fs::read(file)?)?) };
    read().into_diagnostic().wrap_err("cannot read a record")
}
