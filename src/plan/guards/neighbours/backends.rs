//! The `state-bucket` guard: what the backends stand on, in any environment.

use super::doomed::Doomed;
use super::owners::Owners;
use super::places;
use super::unread::Unread;
use crate::backend::gcs::KMS_KEY_VARIABLE;
use crate::backend::{Bucket, Foundation, Pattern, Scheme};
use crate::base::text::{printable, shell_flag};
use crate::hcl::{ANY_SEGMENT, ANY_TEXT};
use crate::plan::guards::shared::Harm;
use crate::plan::guards::survey::Place;
use crate::plan::objection::{Guard, Objection};
use crate::scan::Scan;
use crate::store::{Object, StoreErrorKind, Stores};
use crate::terragrunt::Unit;
use crate::tfstate::{Instance, Relation, State};
use serde_json::json;
use std::collections::BTreeSet;

/// All that some backend stands on.
#[derive(Default)]
pub struct Foundations(BTreeSet<Foundation>);

impl Foundations {
    /// Collects what the owners and the settings name, and the buckets and keys of these states.
    pub fn named<'o>(
        scan: &Scan,
        owners: &Owners<'_>,
        states: impl Iterator<Item = &'o Object>,
    ) -> Self {
        let tree = &scan.tree;
        let mut buckets = BTreeSet::<&Bucket>::new();
        let mut keys = BTreeSet::<&str>::new();
        for state in states {
            buckets.insert(&state.address.bucket);
            keys.extend(state.kms_key());
        }
        let configured = tree.owners().chain(owners.deployed());
        let addresses = configured
            .flat_map(Unit::addresses)
            .chain(tree.settings.all_backups());
        buckets.extend(addresses.map(|address| &address.bucket));
        buckets.extend(patterns_of(owners).filter_map(Pattern::known_bucket));

        let listed = tree.environments.named.iter().map(|(_, it)| it);
        for variables in listed.chain([&tree.environments.current]) {
            keys.extend(variables.environment.first(&[KMS_KEY_VARIABLE]));
        }

        let named: BTreeSet<&Foundation> =
            owners.deployed().flat_map(|it| &it.foundations).collect();
        let mut all: BTreeSet<Foundation> = named.into_iter().cloned().collect();
        all.extend(buckets.into_iter().cloned().map(Foundation::Bucket));
        all.extend(
            keys.into_iter()
                .map(|key| Foundation::GoogleKey(key.into())),
        );
        Self(all)
    }

    /// Adds each bucket that is to be destroyed, and holds a state of another environment.
    ///
    /// A name such as `${tenant}-state` fits many buckets, so only a listing can tell.
    pub fn add_doomed_buckets_with_states(
        &mut self,
        scan: &Scan,
        stores: &Stores,
        owners: &Owners<'_>,
        doomed: &Doomed<'_>,
        unread: &mut Unread,
    ) {
        for bucket in doomed.instances().filter_map(bucket_of) {
            let foundation = Foundation::Bucket(bucket.clone());
            if self.0.contains(&foundation) || scan.tree.settings.ignores_bucket(&bucket) {
                continue;
            }
            let fitting = patterns_of(owners).filter(|pattern| pattern.fits_bucket(&bucket));
            let fitting: Vec<Pattern> = fitting.cloned().collect();
            if fitting.is_empty() {
                continue;
            }
            let fits_by_name = fitting.iter().any(spells_part_of_bucket);
            let place = Place::Owned {
                bucket: bucket.clone(),
                owners: fitting,
            };
            match places::list(scan, stores, &place) {
                Ok(states) if states.is_empty() => {}
                Ok(_) => {
                    self.0.insert(foundation);
                }
                Err(error) if error.kind == StoreErrorKind::NotFound => {}
                Err(_) if fits_by_name => places::add_unlisted(&bucket, unread),
                Err(_) => {}
            }
        }
    }

    /// Objects to destroying any of them, or what holds one.
    pub fn objections(&self, doomed: &Doomed<'_>) -> Vec<Objection> {
        let mut objections = Vec::new();
        for foundation in self.0.iter().chain(&self.filled_in_by(doomed)) {
            for resource in resources_for(foundation) {
                objections.extend(harms_to(foundation, &resource, doomed));
            }
        }
        objections
    }

    /// Returns the doomed keys and tables that a backend would name in some other environment.
    fn filled_in_by(&self, doomed: &Doomed<'_>) -> BTreeSet<Foundation> {
        let mut filled_in = BTreeSet::new();
        for instance in doomed.instances() {
            for name in ["id", "arn"]
                .iter()
                .filter_map(|it| instance.attributes.get(it))
            {
                filled_in.extend(self.0.iter().filter_map(|it| it.filled_in(name)));
            }
        }
        filled_in
    }

    /// A backend seldom says where its bucket lies, but a state that tracks the bucket does.
    pub fn objections_for_buckets_in(&self, state: &State, doomed: &Doomed<'_>) -> Vec<Objection> {
        let mut objections = Vec::new();
        for instance in state.instances.iter() {
            let foundation = bucket_of(instance).map(Foundation::Bucket);
            if let Some(foundation) = foundation.filter(|it| self.0.contains(it)) {
                objections.extend(harms_to(&foundation, instance, doomed));
            }
        }
        objections
    }
}

fn patterns_of<'o>(owners: &'o Owners<'_>) -> impl Iterator<Item = &'o Pattern> {
    owners.deployed().flat_map(|unit| {
        let possible = unit.owns_in_other_environments.iter();
        possible
            .chain(&unit.might_own)
            .chain(&unit.with_unlisted_values)
    })
}

fn spells_part_of_bucket(pattern: &Pattern) -> bool {
    let name = &pattern.address().bucket.name;
    !name.trim_matches([ANY_TEXT, ANY_SEGMENT, '/']).is_empty()
}

fn bucket_of(instance: &Instance) -> Option<Bucket> {
    let url = instance.bucket_url()?;
    let (scheme, name) = url.split_once("://")?;
    Some(Bucket {
        scheme: scheme.parse().ok()?,
        name: name.into(),
    })
}

fn harms_to(foundation: &Foundation, resource: &Instance, doomed: &Doomed<'_>) -> Vec<Objection> {
    let objection = |harm: Harm<'_>| {
        let address = &harm.destroyed.address;
        let subject = format!("{} of {}", printable(address), harm.target.name());
        let (what, name) = description(foundation);
        let name = name.replace([ANY_TEXT, ANY_SEGMENT], "*");
        let name = printable(&name);
        let reason = match harm.relation {
            Relation::Same => format!("{subject} is {what}."),
            Relation::Inside => format!("{subject} contains {name}, which is {what}."),
            // No `--allow` lifts this guard, so the tracking state's own objection must do.
            Relation::Names => return None,
        };
        let remedy = format!("Pass {}.", shell_flag("--keep", address));
        let objection = Guard::StateBucket.objects(reason, remedy);
        Some(objection.about(&harm.target.state().address))
    };
    let harms = doomed.index.harms(resource).into_iter();
    harms.filter_map(objection).collect()
}

/// Returns what a foundation is to the backends, and its name.
fn description(foundation: &Foundation) -> (&'static str, String) {
    let (what, name) = match foundation {
        Foundation::Bucket(bucket) => {
            return ("a bucket that holds states or their backups", bucket.url());
        }
        Foundation::GoogleProject(name) => ("the project of a bucket that holds states", name),
        Foundation::GoogleKey(name) | Foundation::AwsKey(name) => {
            ("a key that states are encrypted with", name)
        }
        Foundation::GoogleServiceAccount(name) => ("an account that a backend signs in as", name),
        Foundation::LockTable(name) => ("a table that holds the states' locks", name),
        Foundation::ResourceGroup(name) => ("the group of an account that holds states", name),
    };
    (what, name.clone())
}

/// Describes a foundation as the providers would track it.
fn resources_for(foundation: &Foundation) -> Vec<Instance> {
    let with = |kind: &str, attributes| Instance::new("", kind, &attributes);
    let by_id = |kind: &str, id: &str| Instance::imported("", kind, id);
    let resource = match foundation {
        Foundation::Bucket(Bucket { scheme, name }) => match (scheme, name.split_once('/')) {
            (Scheme::Gs, _) => with("google_storage_bucket", json!({"name": name})),
            (Scheme::S3, _) => with("aws_s3_bucket", json!({"bucket": name})),
            (Scheme::Azure, Some((account, container))) => with(
                "azurerm_storage_container",
                json!({"name": container, "storage_account_name": account}),
            ),
            (Scheme::Azure | Scheme::File, _) => return Vec::new(),
        },
        Foundation::GoogleProject(name) => {
            let id = format!("projects/{name}");
            with("google_project", json!({"id": id, "project_id": name}))
        }
        Foundation::GoogleKey(name) => match name.split_once("/cryptoKeyVersions/") {
            Some((key, _)) => {
                let version = by_id("google_kms_crypto_key_version", name);
                return vec![by_id("google_kms_crypto_key", key), version];
            }
            None => by_id("google_kms_crypto_key", name),
        },
        Foundation::GoogleServiceAccount(email) => by_id("google_service_account", email),
        Foundation::AwsKey(name) => match name.find("alias/") {
            Some(start) => with("aws_kms_alias", json!({"id": name[start..]})),
            None => by_id("aws_kms_key", name),
        },
        Foundation::LockTable(name_or_arn) => {
            let name = name_or_arn.rsplit('/').next();
            with("aws_dynamodb_table", json!({"id": name, "name": name}))
        }
        Foundation::ResourceGroup(name) => with("azurerm_resource_group", json!({"name": name})),
    };
    vec![resource]
}
