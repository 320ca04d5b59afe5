//! What live units' `import` blocks name, and their states do not track yet.

use super::doomed::{Doomed, Harm, Relation, described, is_same_type};
use crate::backend::fits;
use crate::base::text::printable;
use crate::hcl::{ANY_SEGMENT, ANY_TEXT, has_holes};
use crate::plan::objection::Objection;
use crate::terragrunt::references::{Import, UnitReferences};
use crate::tfstate::{Instance, State};
use serde_json::{Value as Json, json};

/// The providers' forms of an ID join the same names with one of these.
const SEPARATORS: [char; 4] = ['/', ':', ' ', ','];

/// Objects to destroying what a unit is about to import, or what holds that.
///
/// The engines pass over a block whose address the state has already, and so does this.
pub fn objections(
    unit: &UnitReferences,
    doomed: &Doomed<'_>,
    is_applied: impl Fn(&dyn Fn(&State) -> bool) -> bool,
) -> Vec<Objection> {
    let mut objections = Vec::new();
    for import in &unit.references.imports {
        let harms = harms_to(import, doomed);
        let tracks_it = |state: &State| state.addresses().contains(&import.to.as_str());
        if harms.is_empty() || is_applied(&tracks_it) {
            continue;
        }
        let importer = printable(&unit.unit);
        let to = import.to.replace([ANY_TEXT, ANY_SEGMENT], "*");
        let to = printable(&to);
        for harm in harms {
            let subject = harm.subject();
            let reason = if import.attributes.values().any(|text| has_holes(text)) {
                format!(
                    "{subject} may be what {importer} is about to import as {to}, whose ID cannot \
                     be worked out in full."
                )
            } else {
                format!(
                    "{subject} {} {to}, which {importer} is about to import.",
                    harm.verb()
                )
            };
            let remedy = format!("Pass {}, or forget the state instead.", harm.keep_flag());
            objections.push(harm.objection(reason, remedy));
        }
    }
    objections
}

fn harms_to<'d>(import: &Import, doomed: &'d Doomed<'_>) -> Vec<Harm<'d>> {
    if !import.attributes.values().any(|text| has_holes(text)) {
        let harms = doomed.harms(&described(
            &import.to,
            &import.kind,
            json!(import.attributes),
        ));
        if !harms.is_empty() {
            return harms;
        }
    }
    let instances = doomed.instances();
    instances
        .filter(|(_, instance)| is_same_type(&instance.kind, &import.kind))
        .filter(|(_, instance)| may_name(import, instance))
        .map(|(target, instance)| Harm {
            target,
            instance,
            relation: Relation::Same,
        })
        .collect()
}

/// Whether each name in an import's ID is one that the instance has, and an ID ends as one of the
/// instance's does. That holds for `acme/zone/cluster/pool` and the pool's long ID alike.
fn may_name(import: &Import, instance: &Instance) -> bool {
    let ids = || instance.ids.iter().flatten().map(|id| &**id);
    let attributes = instance.attributes.as_deref().and_then(Json::as_object);
    let texts = attributes.into_iter().flat_map(|it| it.values());
    let names: Vec<&str> = ids()
        .chain(texts.filter_map(Json::as_str))
        .flat_map(|text| text.split(SEPARATORS))
        .collect();

    let mut imported_names = import
        .attributes
        .values()
        .flat_map(|it| it.split(SEPARATORS));
    let has_every_name = imported_names.all(|name| names.iter().any(|own| fits(name, own)));
    let ends_alike = import
        .attributes
        .get("id")
        .is_none_or(|imported| ids().any(|id| fits(last_name(imported), last_name(id))));
    has_every_name && ends_alike
}

fn last_name(id: &str) -> &str {
    id.rsplit(SEPARATORS).next().unwrap_or(id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_import_names_an_instance_in_any_form_of_its_id() {
        // In each ID, # cannot be worked out.
        let cases = [
            ("acme/zone/main/pool", true),
            ("main/pool", true),
            ("#/zone/main/pool", true),
            (
                "projects/#/locations/zone/clusters/main/nodePools/po#",
                true,
            ),
            ("#", true),
            ("globex/zone/main/pool", false),
            ("acme/zone/main/other", false),
            ("acme/zone/pool/main", false),
            ("#/other", false),
        ];
        let id = "projects/acme/locations/zone/clusters/main/nodePools/pool";
        let pool = described("t.pool", "t", json!({"id": id}));
        for (id, expected) in cases {
            let import = Import {
                to: "t.new".into(),
                kind: "t".into(),
                attributes: [("id".into(), id.replace('#', &ANY_TEXT.to_string()))].into(),
            };
            assert_eq!(may_name(&import, &pool), expected, "{id}");
        }
    }
}
