//! Finds the other Terragrunt files that a file uses, whether or not its address needs them.

use super::includes::includes_of;
use super::run::Run;
use super::scope::{Scope, ScopeId};
use super::variables::local;
use crate::hcl::syntax::{Attribute, Body};
use std::path::PathBuf;

const READING_FUNCTION: &str = "read_terragrunt_config";

/// Returns each file that the run's own file includes or reads with `read_terragrunt_config`, at
/// any distance. A file that is reached through a link or a stack's copy is there by both paths.
///
/// Evaluation is lazy, so this first evaluates each attribute that calls the function. A file whose
/// path cannot be worked out, or that does not parse, is left out.
pub fn files_read(run: &Run<'_>) -> Vec<PathBuf> {
    let mut files = Vec::new();
    // The run gains a scope for each file that is opened on the way.
    let mut next = 0;
    while next < run.scope_count() {
        let scope = run.scope(ScopeId(next));
        open_files_named_in(run, &scope);
        if scope.id != run.own_scope().id {
            let origin = &scope.document.source.path;
            if origin.as_os_str() != scope.file.as_os_str() {
                files.push(origin.clone());
            }
            files.push(scope.file.clone());
        }
        next += 1;
    }
    files
}

/// Only the opening of files matters here, so values and failures are dropped.
fn open_files_named_in(run: &Run<'_>, scope: &Scope) {
    if !scope.is_included() {
        let _ = includes_of(run, scope);
    }
    if scope.document.source.text.contains(READING_FUNCTION) {
        evaluate_calls_in(run, scope, &scope.document.body);
    }
}

fn evaluate_calls_in(run: &Run<'_>, scope: &Scope, body: &Body) {
    for attribute in attributes_with_call(scope, body) {
        let _ = run.evaluate_lazily(scope, &attribute.value);
    }
    for block in &body.blocks {
        if block.kind == "locals" {
            // A local that the address needed is not computed again.
            for attribute in attributes_with_call(scope, &block.body) {
                let _ = local(run, scope, &attribute.name);
            }
        } else {
            evaluate_calls_in(run, scope, &block.body);
        }
    }
}

fn attributes_with_call<'a>(
    scope: &'a Scope,
    body: &'a Body,
) -> impl Iterator<Item = &'a Attribute> {
    body.attributes.iter().filter(|attribute| {
        let text = scope.document.source.slice(&attribute.value.span);
        text.contains(READING_FUNCTION)
    })
}
