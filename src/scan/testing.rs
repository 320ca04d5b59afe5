//! Short ways to write an inventory by hand. In a pattern, `*` stays within one folder and `#`
//! crosses folders.

use super::evidence::Stored;
use super::inventory::Inventory;
use super::listing::Listing;
use super::namespace::{Namespaces, Placement};
use crate::backend::{Bucket, Layout, Location, Pattern, StateGroup, StateRef};
use crate::config::Settings;
use crate::hcl::{ANY_SEGMENT, ANY_TEXT, Gap};
use crate::history::Former;
use crate::store::{Fetched, Listed, Object};
use crate::terragrunt::{ChosenWorkspace, Role, Unit};
use crate::tfstate::{Detail, State};
use jiff::Timestamp;
use serde_json::json;

/// What an [`Inventory`] borrows. It has one bucket.
pub struct Example {
    units: Vec<Unit>,
    formers: Vec<Former>,
    listing: Listing,
}

impl Example {
    /// Makes a tree on GCS whose bucket holds objects with these names.
    pub fn new(units: Vec<Unit>, formers: Vec<Former>, objects: &[&str]) -> Self {
        Self::in_layout(Layout::Gcs, units, formers, objects)
    }

    /// Makes a tree on any backend.
    pub fn in_layout(
        layout: Layout,
        mut units: Vec<Unit>,
        formers: Vec<Former>,
        objects: &[&str],
    ) -> Self {
        units.sort_by(|first, second| first.path.cmp(&second.path));
        let bucket = bucket(&layout);
        let listed = |name: &&str| Listed::Object(Object::plain(bucket.object(*name), 1, 1));
        let all_units = units.iter().chain(formers.iter().map(|it| &it.unit));
        let names = super::state_names::StateNames::new(all_units, &Default::default());
        let mut listing = Listing::new(names);
        listing.add(bucket.clone(), objects.iter().map(listed).collect());
        Self {
            units,
            formers,
            listing,
        }
    }

    /// Runs a rule on the example's inventory.
    pub fn with_inventory<T>(&self, rule: impl FnOnce(&Inventory<'_>) -> T) -> T {
        let deployed = self.units.iter().filter(|unit| unit.role == Role::Unit);
        let shown = deployed.map(|unit| (unit, Placement::InShownNamespace));
        rule(&Inventory {
            units: &self.units,
            owners: self.units.iter().collect(),
            unseen: &[],
            formers: &self.formers,
            limits_of_history: &[],
            settings: &Settings::default(),
            namespaces: &Namespaces::new(shown, &[]),
            listing: &self.listing,
            judged_buckets: &self.listing.buckets,
        })
    }
}

fn bucket(layout: &Layout) -> Bucket {
    Bucket {
        scheme: layout.scheme(),
        name: "b".into(),
    }
}

fn pattern(text: &str) -> Pattern {
    let key = text
        .replace('*', &ANY_SEGMENT.to_string())
        .replace('#', &ANY_TEXT.to_string());
    Pattern::new(StateGroup::at(&bucket(&Layout::Gcs).object(key)).workspace("default"))
}

fn unit_at(path: &str, location: Location) -> Unit {
    let file = format!("{path}/terragrunt.hcl");
    Unit::new(path.into(), file.into(), path.into(), location)
}

/// Makes a unit on any backend, with exactly this key.
pub fn unit_in(layout: Layout, path: &str, key: &str) -> Unit {
    let state = StateRef::new(bucket(&layout), layout, key, "default");
    let namespace = state.address.namespace(&[path.into()]);
    Unit {
        namespaces: namespace.into_iter().collect(),
        ..unit_at(path, Location::Known(state))
    }
}

/// Makes a unit on GCS.
pub fn unit(path: &str, prefix: &str) -> Unit {
    let key = format!("{prefix}/");
    unit_in(Layout::Gcs, path, key.trim_start_matches('/'))
}

/// Makes a unit whose prefix would fit `others` with other variables.
pub fn varying(path: &str, prefix: &str, others: &str) -> Unit {
    Unit {
        owns_in_other_environments: vec![pattern(others)],
        ..unit(path, prefix)
    }
}

/// Makes a unit of whose prefix only a pattern is known.
pub fn unresolved(path: &str, might_own: &str) -> Unit {
    let problem = Gap::unknown("it runs a command").problem().clone();
    Unit {
        might_own: vec![pattern(might_own)],
        ..unit_at(path, Location::Unresolved(problem, None))
    }
}

/// Makes a unit of whose prefix nothing is known.
pub fn blind(path: &str) -> Unit {
    Unit {
        blind: true,
        ..unresolved(path, &format!("#/{path}/#"))
    }
}

/// Gives a unit another role.
pub fn with_role(role: Role, unit: Unit) -> Unit {
    Unit { role, ..unit }
}

/// Makes a former unit with no successor.
pub fn deleted(unit: Unit) -> Former {
    Former::new(unit)
}

/// Makes a former unit that lives on at the path `to`.
pub fn renamed(unit: Unit, to: &str) -> Former {
    Former {
        successor: Some(to.into()),
        ..deleted(unit)
    }
}

fn any_object() -> Object {
    Object::plain(bucket(&Layout::Gcs).object("any.tfstate"), 1, 1)
}

/// Stands for a state that could not be downloaded.
pub fn unread() -> Stored {
    Stored::Unread(Box::new(any_object()))
}

/// Stands for a state that was downloaded.
pub fn stored(state: State) -> Stored {
    let object = any_object();
    Stored::Read(Box::new(Fetched { object, state }))
}

/// Stands for a state with one node pool for each ID, at the addresses `pool[0]`, `pool[1]` and on.
pub fn tracking(ids: &[&str]) -> Stored {
    version_of(&uuid::Uuid::new_v4().to_string(), 1, ids)
}

/// Stands for such a state with a given lineage and serial.
pub fn version_of(lineage: &str, serial: u64, ids: &[&str]) -> Stored {
    let instances: Vec<_> = (0..)
        .zip(ids)
        .map(|(index, id)| json!({"index_key": index, "attributes": {"id": id}}))
        .collect();
    let pools = json!({
        "mode": "managed",
        "type": "google_container_node_pool",
        "name": "pool",
        "instances": instances,
    });
    let file = json!({"version": 4, "serial": serial, "lineage": lineage, "resources": [pools]});
    stored(State::read(file.to_string().as_bytes(), Detail::Identifiers).unwrap())
}

/// Makes a unit choose a workspace through `TF_WORKSPACE`.
pub fn choosing(workspace: &str, unit: Unit) -> Unit {
    Unit {
        workspace: ChosenWorkspace::Named(workspace.into()),
        ..unit
    }
}

/// Returns the start of a day, which is counted from some day long ago.
pub fn day(number: i64) -> Timestamp {
    Timestamp::from_second(number * 24 * 60 * 60).unwrap()
}
