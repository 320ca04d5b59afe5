//! States, and the groups of them that one backend block owns.

use super::address::{Address, Bucket};
use super::layout::Layout;
use super::naming::DEFAULT_WORKSPACE;
use std::fmt::{self, Display, Formatter};

/// All the workspaces of one backend block. A unit owns a whole group.
///
/// Keys that differ only in their spelling, as Windows paths do, make equal groups.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateGroup {
    pub bucket: Bucket,
    pub layout: Layout,
    /// The unit's place in the bucket, in its usual spelling.
    pub key: String,
}

impl StateGroup {
    /// Reads an address as the key of a group, under its scheme's usual layout. The key is not
    /// cleaned, so `a//b` and `a/b` stay two groups.
    pub fn at(address: &Address) -> Self {
        let layout = Layout::usual_for(address.bucket.scheme);
        Self {
            bucket: address.bucket.clone(),
            key: layout.usual_spelling(&layout.key_at(&address.object)),
            layout,
        }
    }

    /// Returns one of its workspaces, at the address that has the usual spelling.
    pub fn workspace(&self, workspace: &str) -> StateRef {
        let layout = self.layout.clone();
        StateRef::new(self.bucket.clone(), layout, &self.key, workspace)
    }
}

/// One workspace of a group. It names a state, which need not exist. States sort by address.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateRef {
    /// The state's object, spelled as it was listed or configured.
    pub address: Address,
    pub group: StateGroup,
    pub workspace: String,
}

impl StateRef {
    /// Names a workspace under a key. The address keeps the key's spelling.
    pub fn new(bucket: Bucket, layout: Layout, key: &str, workspace: &str) -> Self {
        Self {
            address: bucket.object(layout.state_name(key, workspace)),
            group: StateGroup {
                key: layout.usual_spelling(key),
                bucket,
                layout,
            },
            workspace: workspace.into(),
        }
    }

    /// Reads an address as a state under its scheme's usual layout, if it can be one. It takes the
    /// likeliest reading.
    pub fn at(address: &Address) -> Option<Self> {
        let layouts = [Layout::usual_for(address.bucket.scheme)];
        readings(address, &layouts).into_iter().next()
    }

    /// Whether it is the workspace that a unit uses unless it selects another.
    pub fn is_default_workspace(&self) -> bool {
        self.workspace == DEFAULT_WORKSPACE
    }

    /// Returns what people call this state, given the path of its unit if it has one. The text is
    /// raw, and not yet safe to print.
    pub fn name_under(&self, unit: Option<&str>) -> String {
        match unit {
            None => self.address.url(),
            Some(unit) if self.is_default_workspace() => unit.into(),
            Some(unit) => format!("{unit} (workspace {})", self.workspace),
        }
    }

    /// Returns another workspace of the same group, under the same spelling of the key.
    pub fn in_workspace(&self, workspace: &str) -> Self {
        let StateGroup { bucket, layout, .. } = self.group.clone();
        Self::new(bucket, layout, self.spelled_key(), workspace)
    }

    /// Returns the group's key as this state's address spells it.
    pub fn spelled_key(&self) -> &str {
        let readings = self.group.layout.readings(&self.address.object);
        let own = readings
            .into_iter()
            .find(|reading| reading.workspace == self.workspace);
        own.map_or(&self.group.key, |reading| reading.key)
    }

    /// Returns the address that its key spells. On S3 and Azure that is its default workspace's.
    pub fn key_address(&self) -> Address {
        self.address.bucket.object(self.spelled_key())
    }

    /// Whether its name has a workspace's mark in it. With an empty `workspace_key_prefix` there is
    /// none, and any folder could be a workspace.
    fn is_marked_as_workspace(&self) -> bool {
        let folder = self.group.layout.workspace_folder();
        !self.is_default_workspace() && folder.is_none_or(|folder| !folder.is_empty())
    }

    /// Whether some backend block leads an engine here. None does where the engines would clean
    /// the name, as they do with `a//b` on GCS.
    pub fn is_reachable_by_engines(&self) -> bool {
        let key = self.spelled_key();
        self.group.layout.key_for(key) == key
    }
}

impl Display for StateRef {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        self.address.fmt(formatter)
    }
}

/// Returns every way to read an object's name as a state, under those of the layouts that its
/// bucket can have. The likeliest comes first. The object is owned if any reading is owned.
pub fn readings(object: &Address, layouts: &[Layout]) -> Vec<StateRef> {
    let mut states = Vec::new();
    for layout in layouts {
        if layout.scheme() != object.bucket.scheme {
            continue;
        }
        for reading in layout.readings(&object.object) {
            states.push(StateRef {
                address: object.clone(),
                group: StateGroup {
                    bucket: object.bucket.clone(),
                    layout: layout.clone(),
                    key: layout.usual_spelling(reading.key),
                },
                workspace: reading.workspace.into(),
            });
        }
    }
    states.sort_by_key(|state| {
        (
            !state.is_marked_as_workspace(),
            !state.is_default_workspace(),
        )
    });
    states
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hcl::ANY_SEGMENT;

    fn s3(workspace_prefix: &str) -> Layout {
        Layout::S3 {
            workspace_prefix: workspace_prefix.into(),
        }
    }

    fn bucket(layout: &Layout) -> Bucket {
        Bucket {
            scheme: layout.scheme(),
            name: "b".into(),
        }
    }

    #[test]
    fn each_workspace_has_the_engines_name_and_reads_back_as_its_group() {
        #[rustfmt::skip]
        let cases = [
            // The layout, the key argument, the workspace, and the object's name.
            (Layout::Gcs, "live/app", "default", "live/app/default.tfstate"),
            (Layout::Gcs, "/a//b/../c/", "blue", "a/c/blue.tfstate"),
            (Layout::Gcs, "", "default", "default.tfstate"),
            (Layout::Gcs, "x/terraform.tfstate", "default", "x/terraform.tfstate/default.tfstate"),
            (Layout::Gcs, r"live\app", "blue", r"live\app/blue.tfstate"),
            (s3("env:"), "app/state", "default", "app/state"),
            (s3("env:"), "x/./b/state", "default", "x/./b/state"),
            (s3("env:"), "x/./b/state", "blue", "env:/blue/x/b/state"),
            (s3("a/b"), "state", "blue", "a/b/blue/state"),
            (s3(""), "app/state", "blue", "blue/app/state"),
            (Layout::Azure, "/x/./b//state", "default", "/x/./b//state"),
            (Layout::Azure, "app/terraform.tfstate", "blue", "app/terraform.tfstateenv:blue"),
        ];
        for (layout, key, workspace, name) in cases {
            let key = layout.key_for(key);
            let default = StateRef::new(bucket(&layout), layout.clone(), &key, "default");
            let state = default.in_workspace(workspace);
            assert_eq!(state.address.object, name);
            assert_eq!(state.group, default.group, "{name}");
            assert!(
                readings(&state.address, &[layout]).contains(&state),
                "{name}"
            );
        }
    }

    #[test]
    fn a_name_has_every_reading_that_its_layout_allows() {
        #[rustfmt::skip]
        let cases: [(Layout, &str, &[&str]); 12] = [
            // The layout, the object's name, and each reading as "workspace of key".
            (Layout::Gcs, "app/blue.tfstate", &["blue of app/"]),
            (Layout::Gcs, r"live\app/default.tfstate", &["default of live/app/"]),
            (Layout::Gcs, "app/default.tflock", &[]),
            (Layout::Gcs, "app/notes.txt", &[]),
            (s3("env:"), "app/state", &["default of app/state"]),
            (s3("env:"), "env:/blue/state", &["blue of state", "default of env:/blue/state"]),
            (s3(""), "blue/app/state", &["default of blue/app/state", "blue of app/state"]),
            (s3("env:"), "app/state.tflock", &[]),
            (s3("env:"), "env:/default/state", &["default of env:/default/state"]),
            (s3(&format!("ws-{ANY_SEGMENT}")), "ws-a/blue/x", &["blue of x", "default of ws-a/blue/x"]),
            (Layout::Azure, "stateenv:blue", &["blue of state", "default of stateenv:blue"]),
            (Layout::Azure, "aenv:b/state", &["default of aenv:b/state"]),
        ];
        for (layout, name, expected) in cases {
            let found: Vec<String> = readings(&bucket(&layout).object(name), &[layout])
                .iter()
                .map(|state| format!("{} of {}", state.workspace, state.group.key))
                .collect();
            assert_eq!(found, expected, "{name}");
        }
    }

    #[test]
    fn a_lock_file_names_its_state() {
        let cases = [
            (Layout::Gcs, "app/blue.tflock", Some("app/blue.tfstate")),
            (Layout::Gcs, "app/blue.tfstate", None),
            (s3("env:"), "app/x.tfstate.tflock", Some("app/x.tfstate")),
            (Layout::Azure, "app/x.tflock", None),
        ];
        for (layout, name, expected) in cases {
            let state = layout.locked_state(&bucket(&layout).object(name));
            assert_eq!(state.map(|state| state.object).as_deref(), expected);
        }
    }

    #[test]
    fn engines_cannot_reach_a_name_that_they_would_clean() {
        let cases = [
            ("gs://b/app/default.tfstate", true),
            ("gs://b/default.tfstate", true),
            ("gs://b/a//b/default.tfstate", false),
            ("gs://b/a/../b/default.tfstate", false),
            ("gs://b//a/default.tfstate", false),
        ];
        for (url, expected) in cases {
            let state = StateRef::at(&Address::parse(url).unwrap()).unwrap();
            assert_eq!(state.is_reachable_by_engines(), expected, "{url}");
        }
    }
}
