//! Finds a function by its name.

use super::function::Function;
use super::{
    conversion, digests, encoding, format, json, lists, maps, network, numeric, paths, patterns,
    sets, strings, time, versions, yaml_decode, yaml_encode,
};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

const TABLES: &[&[Function]] = &[
    conversion::FUNCTIONS,
    digests::FUNCTIONS,
    encoding::FUNCTIONS,
    format::FUNCTIONS,
    json::FUNCTIONS,
    lists::FUNCTIONS,
    maps::FUNCTIONS,
    network::FUNCTIONS,
    numeric::FUNCTIONS,
    paths::FUNCTIONS,
    patterns::FUNCTIONS,
    sets::FUNCTIONS,
    strings::FUNCTIONS,
    time::FUNCTIONS,
    versions::FUNCTIONS,
    yaml_decode::FUNCTIONS,
    yaml_encode::FUNCTIONS,
];

static BY_NAME: LazyLock<FxHashMap<&str, &Function>> =
    LazyLock::new(|| all().map(|function| (function.name, function)).collect());

/// Returns the function of this name. `try`, `can` and the file functions are the evaluator's.
pub fn find(name: &str) -> Option<&'static Function> {
    BY_NAME.get(name).copied()
}

/// Iterates over every function in the library.
pub fn all() -> impl Iterator<Item = &'static Function> {
    TABLES.iter().copied().flatten()
}
