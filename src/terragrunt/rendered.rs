//! Takes a unit's address from the output of `terragrunt render --json`.
//!
//! Terragrunt can render a failed expression as an empty string and still exit with 0. So an
//! address is believed only if no part of it looks as if that had happened.

use super::evaluation::{self, Choices, Configuration};
use super::parsing::parse_file;
use super::site::JSON_UNIT_FILE;
use super::tree_view::TreeView;
use super::unit::Unit;
use super::unit_backend::{DeclaredBackend, find_backend};
use crate::backend::{Address, Location, Pattern, StateRef};
use crate::base::Result;
use crate::hcl::{ANY_SEGMENT, ANY_TEXT, Gap, clean_slash_path};
use miette::{IntoDiagnostic, WrapErr, bail};
use serde::Deserialize;
use serde_json::{Value as Json, json};

/// Returns a unit with the address in Terragrunt's output. It fails if that is not to be believed.
pub fn resolve(view: &TreeView<'_>, unit: &Unit, output: &str) -> Result<Unit> {
    let rendered = parse_output(output)?;
    let declared = match rendered_backend(view, unit, &rendered) {
        Ok(Some(declared)) => declared,
        Ok(None) => bail!("it shows no backend"),
        Err(gap) => bail!("{}", gap.problem().reason),
    };
    let (location, backend) = declared.locate();
    let Location::Known(state) = &location else {
        bail!("it shows no whole address");
    };
    if !is_believable(state, &declared, unit) {
        bail!("part of the address came back empty, or is not as the configuration has it");
    }
    // With other variables the tree's commands may answer otherwise, so the patterns then stay.
    let owns_in_other_environments = if unit.variables.is_empty() {
        Vec::new()
    } else {
        unit.might_own.clone()
    };
    let namespace = state.address.namespace(&unit.relative_paths);
    Ok(Unit {
        location,
        backend,
        owns_in_other_environments,
        namespaces: Vec::from_iter(namespace),
        might_own: Vec::new(),
        blind: false,
        ..unit.clone()
    })
}

/// Reads the first JSON object in the output. The tree's own commands may print around it.
fn parse_output(output: &str) -> Result<Json> {
    let start = output.find("{\"").unwrap_or(0);
    let mut deserializer = serde_json::Deserializer::from_str(&output[start..]);
    Json::deserialize(&mut deserializer)
        .into_diagnostic()
        .wrap_err("its output is not JSON")
}

/// Evaluates the rendered configuration as if it were the unit's file. The rendered `remote_state`
/// alone would not do, since `generate` and `-backend-config` can override it.
fn rendered_backend(
    view: &TreeView<'_>,
    unit: &Unit,
    rendered: &Json,
) -> Result<Option<DeclaredBackend>, Gap> {
    let file = view.root.join(&unit.path).join(JSON_UNIT_FILE);
    let document = parse_file(&file, as_unit_file(rendered).as_bytes())?;
    let surroundings = view.current_surroundings();
    let run = evaluation::start(surroundings, &file, &document, Choices::LeaveUnknown);
    find_backend(Configuration::of(&run))
}

/// Returns the text of a `terragrunt.hcl.json` with the parts that bear on the address.
fn as_unit_file(rendered: &Json) -> String {
    let terraform = &rendered["terraform"];
    let config = json!({
        "remote_state": rendered["remote_state"],
        "generate": object_or_empty(&rendered["generate"]),
        "terraform": {
            "source": terraform["source"],
            "extra_arguments": object_or_empty(&terraform["extra_arguments"]),
        },
    });
    // The strings are final, and must not be read as templates once more.
    config.to_string().replace("${", "$${").replace("%{", "%%{")
}

fn object_or_empty(value: &Json) -> Json {
    if value.is_object() {
        value.clone()
    } else {
        json!({})
    }
}

fn is_believable(state: &StateRef, declared: &DeclaredBackend, unit: &Unit) -> bool {
    match &unit.location {
        Location::Unresolved(_, Some(expected)) => {
            expected.fits(&state.group) && !has_empty_holes(expected, &state.address)
        }
        _ => !key_has_empty_segment(declared),
    }
}

/// Whether the address is what the pattern gives with nothing in its holes, for its bucket or for
/// its object.
fn has_empty_holes(pattern: &Pattern, address: &Address) -> bool {
    let expected = pattern.address();
    let is_object_emptied = without_holes(&expected.object) == address.object;
    if pattern.known_bucket().is_some() {
        return is_object_emptied;
    }
    let is_bucket_emptied = without_holes(&expected.bucket.name) == address.bucket.name;
    is_bucket_emptied || (pattern.has_open_key() && is_object_emptied)
}

fn without_holes(text: &str) -> String {
    let known_text = text.replace([ANY_TEXT, ANY_SEGMENT], "");
    // The leading `./` keeps a hole at the start from leaving an absolute path.
    clean_slash_path(&format!("./{known_text}"))
}

/// The key is taken as it was rendered, because a backend may clean doubled slashes away.
fn key_has_empty_segment(declared: &DeclaredBackend) -> bool {
    let Some(Ok(key)) = declared.key().map(|key| key.to_text()) else {
        return false;
    };
    key.split('/').any(str::is_empty)
}
