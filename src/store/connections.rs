//! The ways to each bucket, in the order in which to try them.

use super::connection::{Connection, Standing};
use crate::backend::{BackendSettings, Bucket, Scheme, azure, s3};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// How the units of one run reach their buckets.
#[derive(Default)]
pub struct Connections {
    /// Those of our live and former units. One that has worked comes first.
    own: BTreeMap<Bucket, Vec<Connection>>,
    /// Other owners' ways to buckets that no unit of ours names. No other bucket borrows these.
    outsiders: BTreeMap<Bucket, Vec<Connection>>,
}

impl Connections {
    /// Adds a unit's way to a bucket. It returns false if another unit has the same one.
    pub fn add(
        &mut self,
        bucket: &Bucket,
        settings: &BackendSettings,
        standing: Standing,
        unit_folder: impl FnOnce() -> PathBuf,
    ) -> bool {
        let all = match standing {
            Standing::Live | Standing::Former => &mut self.own,
            Standing::Outsider => &mut self.outsiders,
        };
        // Units that differ only in their lock tables or their tags still sign in alike.
        let settings = settings.without(s3::STORAGE_ARGUMENTS);
        let mut known = all.get(bucket).into_iter().flatten();
        if known.any(|connection| connection.settings == settings) {
            return false;
        }
        let folder = unit_folder();
        let known = all.entry(bucket.clone()).or_default();
        known.push(Connection { settings, folder });
        true
    }

    /// Returns at least one way to a bucket. A bucket that no unit names is reached as another in
    /// its cloud is, as its own owners reach it, or else with the environment's settings alone.
    pub fn to(&self, bucket: &Bucket) -> Vec<Connection> {
        if let Some(own) = self.own.get(bucket) {
            return own.clone();
        }
        let borrowed = self.borrowed_for(bucket).into_iter();
        let outsiders = self.outsiders.get(bucket).into_iter().flatten().cloned();
        let mut ways: Vec<Connection> = match bucket.scheme {
            // Here a borrowed way may lead to another server, which has no such bucket.
            Scheme::S3 | Scheme::Azure => outsiders.chain(borrowed).collect(),
            Scheme::Gs | Scheme::File => borrowed.chain(outsiders).collect(),
        };
        ways.push(Connection::default());
        ways
    }

    fn borrowed_for(&self, bucket: &Bucket) -> Option<Connection> {
        let first_way_where = |is_fit: &dyn Fn(&Bucket) -> bool| {
            let mut others = self.own.iter();
            let (_, ways) = others.find(|(it, _)| it.scheme == bucket.scheme && is_fit(it))?;
            ways.first().cloned()
        };
        if bucket.scheme != Scheme::Azure {
            return first_way_where(&|_| true);
        }
        let (account, _) = azure::account_and_container(bucket);
        first_way_where(&|other| azure::account_and_container(other).0 == account).or_else(|| {
            let mut way = first_way_where(&|_| true)?;
            way.settings = way.settings.without(azure::ACCOUNT_ARGUMENTS);
            Some(way)
        })
    }

    /// Has a way that has worked tried first from now on.
    pub fn prefer(&mut self, bucket: &Bucket, connection: &Connection) {
        if let Some(ways) = self.own.get_mut(bucket) {
            ways.sort_by_key(|other| other.settings != connection.settings);
        }
    }
}
