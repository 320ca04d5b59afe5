//! What live units' `import` blocks name, and their states do not track yet.

use super::doomed::Doomed;
use crate::backend::fits;
use crate::base::text::printable;
use crate::hcl::{ANY_SEGMENT, ANY_TEXT, has_holes};
use crate::plan::guards::shared::Harm;
use crate::plan::objection::Objection;
use crate::terragrunt::references::{Import, UnitReferences};
use crate::tfstate::{Instance, Relation, State};
use serde_json::json;

/// The providers' forms of an ID join the same names with one of these.
const SEPARATORS: [char; 4] = ['/', ':', ' ', ','];

/// Whether a unit imports anything that the change would hurt.
pub fn names_any(unit: &UnitReferences, doomed: &Doomed<'_>) -> bool {
    let mut imports = unit.references.imports.iter();
    imports.any(|import| !harms_to(import, doomed).is_empty())
}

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
        let alive = if has_unknown_parts(import) {
            format!("{to}, which {importer} is about to import, as far as its ID can be worked out")
        } else {
            format!("{to}, which {importer} is about to import")
        };
        objections.extend(harms.iter().map(|harm| harm.objection(&alive)));
    }
    objections
}

fn has_unknown_parts(import: &Import) -> bool {
    import.attributes.values().any(|text| has_holes(text))
}

fn harms_to<'d>(import: &Import, doomed: &Doomed<'d>) -> Vec<Harm<'d>> {
    let with_id = |id: &str| Instance::imported(&import.to, &import.kind, id);
    let imported = match import.attributes.get("id") {
        Some(id) => with_id(id),
        None => Instance::new(&import.to, &import.kind, &json!(import.attributes)),
    };
    let mut harms = doomed.index.harms(&imported);
    if harms.is_empty() && has_unknown_parts(import) {
        let of_its_type = doomed
            .instances()
            .filter(|each| each.has_type_of(&imported));
        let fitting = of_its_type.filter(|each| may_name(import, each));
        for id in fitting.filter_map(|each| each.attributes.get("id")) {
            let with_that_id = doomed.index.harms(&with_id(id)).into_iter();
            harms.extend(with_that_id.filter(|harm| harm.relation == Relation::Same));
        }
    }
    harms
}

/// Whether each name in an import's ID fits one that the instance has, and the two IDs end alike.
/// That holds for `acme/zone/cluster/pool` and the pool's long ID alike.
fn may_name(import: &Import, instance: &Instance) -> bool {
    let texts = instance.attributes.iter().map(|attribute| &*attribute.text);
    let own_names: Vec<&str> = texts.flat_map(|text| text.split(SEPARATORS)).collect();
    let mut imported_names = import
        .attributes
        .values()
        .flat_map(|it| it.split(SEPARATORS));
    let has_every_name = imported_names.all(|name| own_names.iter().any(|own| fits(name, own)));

    let ids = import
        .attributes
        .get("id")
        .zip(instance.attributes.get("id"));
    let end_alike = ids.is_none_or(|(imported, own)| fits(last_name(imported), last_name(own)));
    has_every_name && end_alike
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
        let pool = Instance::new("t.pool", "t", &json!({"id": id}));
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
