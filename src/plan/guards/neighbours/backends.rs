//! The `state-bucket` guard: what the backends stand on, in any environment.

use super::doomed::{Doomed, Harm, Relation, bucket_of, described};
use super::owners::Owners;
use super::places;
use super::unread::Unread;
use crate::backend::gcs::KMS_KEY_VARIABLE;
use crate::backend::{Bucket, Foundation, Pattern, Scheme};
use crate::base::text::printable;
use crate::hcl::{ANY_SEGMENT, ANY_TEXT};
use crate::plan::guards::survey::Place;
use crate::plan::objection::{Guard, Objection};
use crate::scan::Scan;
use crate::store::{Object, Stores};
use crate::terragrunt::Unit;
use crate::tfstate::{Instance, State};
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
        for bucket in doomed
            .instances()
            .filter_map(|(_, instance)| bucket_of(instance))
        {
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
                Err(_) if fits_by_name => places::add_unlisted(&bucket, unread),
                Err(_) => {}
            }
        }
    }

    /// Objects to destroying any of them, or what holds one.
    pub fn objections(&self, doomed: &Doomed<'_>) -> Vec<Objection> {
        let mut objections = Vec::new();
        for foundation in &self.0 {
            for resource in resources_for(foundation) {
                objections.extend(harms_to(foundation, &resource, doomed));
            }
        }
        objections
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

fn harms_to(foundation: &Foundation, resource: &Instance, doomed: &Doomed<'_>) -> Vec<Objection> {
    let objection = |harm: Harm<'_>| {
        let subject = harm.subject();
        let (what, name) = description(foundation);
        let reason = match harm.relation {
            Relation::Same => format!("{subject} is {what}."),
            Relation::Inside | Relation::Names => {
                format!(
                    "{subject} {} {}, which is {what}.",
                    harm.verb(),
                    printable(&name)
                )
            }
        };
        let objection = Guard::StateBucket.objects(reason, format!("Pass {}.", harm.keep_flag()));
        objection.about(&harm.target.state().address)
    };
    doomed.harms(resource).into_iter().map(objection).collect()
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
    let one = |kind: &str, attributes| described(kind, kind, attributes);
    match foundation {
        Foundation::Bucket(Bucket { scheme, name }) => match (scheme, name.split_once('/')) {
            (Scheme::Gs, _) => vec![one(
                "google_storage_bucket",
                json!({"id": name, "name": name}),
            )],
            (Scheme::S3, _) => vec![one("aws_s3_bucket", json!({"id": name, "bucket": name}))],
            (Scheme::Azure, Some((account, container))) => vec![
                one("azurerm_storage_account", json!({"name": account})),
                one(
                    "azurerm_storage_container",
                    json!({"name": container, "storage_account_name": account}),
                ),
            ],
            (Scheme::Azure | Scheme::File, _) => Vec::new(),
        },
        Foundation::GoogleProject(name) => {
            let id = format!("projects/{name}");
            vec![one("google_project", json!({"id": id, "project_id": name}))]
        }
        Foundation::GoogleKey(name) => {
            let key = name.split("/cryptoKeyVersions/").next().unwrap_or(name);
            let mut resources = vec![one("google_kms_crypto_key", json!({"id": key}))];
            if key != name {
                resources.push(one("google_kms_crypto_key_version", json!({"id": name})));
            }
            resources
        }
        Foundation::GoogleServiceAccount(email) => {
            let domain = email.rsplit('@').next().unwrap_or_default();
            let project = domain
                .strip_suffix(".iam.gserviceaccount.com")
                .unwrap_or("-");
            let id = format!("projects/{project}/serviceAccounts/{email}");
            vec![one(
                "google_service_account",
                json!({"id": id, "email": email}),
            )]
        }
        Foundation::AwsKey(name) => {
            let kind = if name.contains("alias/") {
                "aws_kms_alias"
            } else {
                "aws_kms_key"
            };
            let attribute = if name.starts_with("arn:") {
                "arn"
            } else {
                "id"
            };
            vec![one(kind, json!({attribute: name}))]
        }
        Foundation::LockTable(name) => {
            let attribute = if name.starts_with("arn:") {
                "arn"
            } else {
                "id"
            };
            vec![one("aws_dynamodb_table", json!({attribute: name}))]
        }
        Foundation::ResourceGroup(name) => {
            vec![one("azurerm_resource_group", json!({"name": name}))]
        }
    }
}
