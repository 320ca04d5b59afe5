//! Whose settings say how a state on S3 is locked and stored.
//!
//! Nothing in a bucket tells a state's lock table, or the headers that its policy demands. Only the
//! backends of the units do.

use crate::backend::{Address, Bucket, Layout, StateGroup, StateRef, readings};
use crate::store::connection::{Connection, Standing};
use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

/// One unit's backend.
pub struct UnitBackend {
    pub connection: Connection,
    pub standing: Standing,
    layout: Layout,
}

impl UnitBackend {
    /// Whether an engine may be run with these settings today.
    pub fn is_in_use(&self) -> bool {
        self.standing != Standing::Former
    }

    /// Returns the name of its lock table, if it has one.
    pub fn table(&self) -> Option<&str> {
        let names = ["dynamodb_table", "lock_table"];
        names.iter().find_map(|name| self.connection.argument(name))
    }
}

/// The backends that bear on one object.
#[derive(Default)]
pub struct Relatives {
    /// Those of the units that have or had its key. The ones in use come first.
    pub own: Vec<Arc<UnitBackend>>,
    /// That of the live unit whose key is most like its own, unless a live unit has its key. This
    /// stands for what the tree's root configures today.
    pub nearest: Option<Arc<UnitBackend>>,
}

impl Relatives {
    /// Returns them all, the object's own first.
    pub fn all(&self) -> impl Iterator<Item = &Arc<UnitBackend>> {
        self.own.iter().chain(&self.nearest)
    }

    /// Returns the backend that says best what the bucket demands of a write today.
    pub fn most_current(&self) -> Option<&Arc<UnitBackend>> {
        self.nearest.as_ref().or(self.own.first())
    }
}

type BackendsByKey = BTreeMap<String, Vec<Arc<UnitBackend>>>;

/// The backends of the live and former units, by bucket.
#[derive(Default)]
pub struct Units(RwLock<BTreeMap<Bucket, BackendsByKey>>);

impl Units {
    /// Adds the backend of a group, unless it is known already.
    pub fn add(&self, group: &StateGroup, connection: Connection, standing: Standing) {
        let mut buckets = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let keys = buckets.entry(group.bucket.clone()).or_default();
        let known = keys.entry(group.key.clone()).or_default();
        let is_same = |other: &Arc<UnitBackend>| {
            other.layout == group.layout && other.connection.settings == connection.settings
        };
        if !known.iter().any(is_same) {
            let layout = group.layout.clone();
            known.push(Arc::new(UnitBackend {
                connection,
                standing,
                layout,
            }));
        }
    }

    fn buckets(&self) -> RwLockReadGuard<'_, BTreeMap<Bucket, BackendsByKey>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the backends of the live units in a bucket.
    pub fn live_in(&self, bucket: &Bucket) -> Vec<Arc<UnitBackend>> {
        let buckets = self.buckets();
        let all = buckets.get(bucket).into_iter().flat_map(BTreeMap::values);
        all.flatten().filter(|it| is_live(it)).cloned().collect()
    }

    /// Whether any unit's key in a bucket starts with some text.
    pub fn has_key_under(&self, prefix: &Address) -> bool {
        let buckets = self.buckets();
        let from_prefix = (Bound::Included(prefix.object.as_str()), Bound::Unbounded);
        let keys = buckets.get(&prefix.bucket);
        let next = keys.and_then(|keys| keys.range::<str, _>(from_prefix).next());
        next.is_some_and(|(key, _)| key.starts_with(&prefix.object))
    }

    /// Returns the backends that bear on a state, in whichever workspace.
    pub fn relatives_of(&self, state: &Address) -> Relatives {
        let buckets = self.buckets();
        let Some(keys) = buckets.get(&state.bucket) else {
            return Relatives::default();
        };
        // A named workspace has its unit's key at the end of its name.
        let name = StateGroup::at(state).key;
        let starts = name.match_indices('/').map(|(slash, _)| slash + 1);
        let mut own = Vec::new();
        let mut own_key = None;
        for key in [0].into_iter().chain(starts).map(|start| &name[start..]) {
            for backend in keys.get(key).into_iter().flatten() {
                let readings = readings(state, std::slice::from_ref(&backend.layout));
                if readings.iter().any(|it| it.group.key == key) {
                    own.push(backend.clone());
                    own_key.get_or_insert(key.to_string());
                }
            }
        }
        own.sort_by_key(|backend| !backend.is_in_use());
        if own.first().is_some_and(|backend| backend.is_in_use()) {
            return Relatives { own, nearest: None };
        }
        let key = own_key.or_else(|| Some(StateRef::at(state)?.group.key));
        let nearest = nearest_live(keys, &key.unwrap_or(name));
        Relatives { own, nearest }
    }
}

fn is_live(backend: &UnitBackend) -> bool {
    backend.standing == Standing::Live
}

/// Of sorted keys, the one with the longest start in common with another is next to it.
fn nearest_live(keys: &BackendsByKey, key: &str) -> Option<Arc<UnitBackend>> {
    let with_live = |(other, backends): (&String, &Vec<Arc<UnitBackend>>)| {
        let live = backends.iter().find(|it| is_live(it))?;
        let pairs = key.bytes().zip(other.bytes());
        Some((
            pairs.take_while(|(own, theirs)| own == theirs).count(),
            live.clone(),
        ))
    };
    let before = keys.range::<str, _>((Bound::Unbounded, Bound::Excluded(key)));
    let mut after = keys.range::<str, _>((Bound::Included(key), Bound::Unbounded));
    let neighbours = [before.rev().find_map(with_live), after.find_map(with_live)];
    let nearest = neighbours
        .into_iter()
        .flatten()
        .max_by_key(|(common, _)| *common);
    nearest.map(|(_, backend)| backend)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::tests::settings::connection;

    #[test]
    fn a_state_has_its_own_units_tables_and_an_orphan_its_nearest_live_neighbours_too() {
        let at = |name: &str| Address::parse(&format!("s3://b/{name}")).unwrap();
        let units = Units::default();
        for (key, table, standing) in [
            ("dev/app/state", "dev", Standing::Live),
            ("prod/db/state", "old", Standing::Former),
            ("prod/web/state", "prod", Standing::Live),
        ] {
            let settings = connection(&[("dynamodb_table", table)]);
            units.add(&StateGroup::at(&at(key)), settings, standing);
        }
        let cases: [(&str, &[&str]); 6] = [
            ("dev/app/state", &["dev"]),
            ("env:/blue/dev/app/state", &["dev"]),
            ("prod/db/state", &["old", "prod"]),
            ("env:/blue/prod/db/state", &["old", "prod"]),
            ("prod/a/state", &["prod"]),
            ("prod/dev/app/state", &["prod"]),
        ];
        for (name, expected) in cases {
            let relatives = units.relatives_of(&at(name));
            let tables: Vec<_> = relatives.all().filter_map(|it| it.table()).collect();
            assert_eq!(tables, expected, "{name}");
        }
    }
}
