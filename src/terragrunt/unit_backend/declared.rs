//! A backend's kind and arguments, and how they are read from a `backend` block.

use crate::backend::{BackendSettings, Foundation, Layout, Location};
use crate::hcl::syntax::{Body, Document};
use crate::hcl::{self, Fields, Gap, Outcome, Value, has_holes};
use crate::terragrunt::evaluation::field;
use std::rc::Rc;

/// A backend as a unit declares it. Any of its arguments may be unknown.
#[derive(Clone)]
pub struct DeclaredBackend {
    /// The label of its `backend` block, such as `s3`, or `cloud` for a `cloud` block.
    pub kind: Rc<str>,
    /// Objects of arguments, of which a later one wins over an earlier one.
    pub(super) layers: Vec<Value>,
}

impl DeclaredBackend {
    /// Returns the backend in one of the engine's files, or `None` if the file declares none.
    ///
    /// The text of a generated file has holes where its template is unknown, and `hole_cause` then
    /// says why. It fails if there is a hole in the kind of backend.
    pub fn in_document(document: &Document, hole_cause: Option<&Gap>) -> Result<Option<Self>, Gap> {
        let terraform_blocks = document.body.blocks_of("terraform");
        for block in terraform_blocks.flat_map(|terraform| &terraform.body.blocks) {
            let kind = match block.kind.as_str() {
                "backend" => block.label(),
                "cloud" => "cloud",
                _ => continue,
            };
            if let Some(cause) = hole_cause
                && has_holes(kind)
            {
                return Err(cause.clone().opaque());
            }
            return Ok(Some(Self {
                kind: kind.into(),
                layers: vec![literal_arguments(document, &block.body, hole_cause)?],
            }));
        }
        Ok(None)
    }

    /// Lays an object of arguments over those that the backend has.
    pub(super) fn override_with(&mut self, arguments: Value) {
        self.layers.push(arguments);
    }

    /// Returns the backend as `init` would set it up with a `-backend-config` file.
    pub fn completed_by(&self, file: &Document) -> Result<Self, Gap> {
        let mut completed = self.clone();
        completed.override_with(literal_arguments(file, &file.body, None)?);
        Ok(completed)
    }

    /// Works out where the backend keeps its state, and how it gets there.
    pub fn locate(&self) -> (Location, BackendSettings) {
        Location::of(&self.kind, |name| self.argument(name))
    }

    /// Returns what the backend stands on, besides its bucket.
    pub fn foundations(&self) -> Vec<Foundation> {
        Foundation::named_by(&self.kind, |name| self.argument(name))
    }

    /// Returns the name of the argument that gives the unit its place in the bucket.
    pub(super) fn key_argument(&self) -> &'static str {
        Layout::of_kind(&self.kind).map_or("key", |layout| layout.key_argument())
    }

    /// Returns the argument that gives the unit its place in the bucket, unless it is not set.
    pub fn key(&self) -> Option<Value> {
        self.argument(self.key_argument())
    }

    fn argument(&self, name: &str) -> Option<Value> {
        let mut strongest_first = self.layers.iter().rev();
        strongest_first.find_map(|layer| field(layer, name))
    }
}

/// Reads the arguments of a `backend` block or of a `-backend-config` file into an object.
///
/// An argument that is no constant is unknown. So is one with a hole, for which see
/// [`DeclaredBackend::in_document`].
pub fn literal_arguments(document: &Document, body: &Body, hole_cause: Option<&Gap>) -> Outcome {
    let mut arguments = Fields::new();
    for attribute in &body.attributes {
        let outcome = hcl::evaluate_constant(&document.source, &attribute.value);
        let value = match (outcome, hole_cause) {
            (Ok(Value::String(text)), Some(cause)) if has_holes(&text) => {
                Value::Gap(cause.clone().opaque().shaped(&*text))
            }
            (Ok(value), _) => value,
            (Err(failure), _) => Value::Gap(refers_to_module(&failure)),
        };
        arguments.insert(attribute.name.as_str().into(), value);
    }
    Value::object(arguments)
}

/// OpenTofu allows variables and locals in a backend block, so an argument that is no constant is
/// unknown, and not an error. It keeps the place and the known text of the failure.
fn refers_to_module(failure: &Gap) -> Gap {
    let unknown = Gap::unknown("the backend block refers to a variable or a local of the module")
        .shaped(failure.shape());
    match &failure.problem().place {
        Some(place) => unknown.at(|| place.clone()),
        None => unknown,
    }
}
