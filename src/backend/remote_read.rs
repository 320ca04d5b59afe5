//! Which state a `terraform_remote_state` data source reads.

use super::holes::fits;
use super::location::Location;
use super::naming::DEFAULT_WORKSPACE;
use super::pattern::Pattern;
use super::state::StateRef;
use crate::hcl::{ANY_SEGMENT, ANY_TEXT, Value, has_holes};

/// The state that a data source reads. Parts of its address may not be known.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RemoteRead {
    group: Pattern,
    workspace: String,
}

impl RemoteRead {
    /// Takes the data source's `backend`, the arguments in its `config`, and its `workspace`. Any
    /// text may have holes. It returns `None` for a kind of backend that has no addresses here.
    pub fn new(
        backend: &str,
        argument: impl Fn(&str) -> Option<String>,
        workspace: Option<&str>,
    ) -> Option<Self> {
        let group = match Location::of(backend, |name| argument(name).map(Value::from)).0 {
            Location::Known(state) => Pattern::new(state),
            Location::Unresolved(_, known) => known?,
            Location::NoBackend | Location::Unsupported(_) => return None,
        };
        let workspace = workspace.filter(|name| !name.is_empty());
        Some(Self {
            group,
            workspace: workspace.unwrap_or(DEFAULT_WORKSPACE).into(),
        })
    }

    /// Whether all of the address is known.
    pub fn is_exact(&self) -> bool {
        !has_holes(&self.group.address().url()) && !has_holes(&self.workspace)
    }

    /// Whether this is the state that is read, or may be.
    ///
    /// A key whose last folder is wholly unknown would fit nearly every state, and so fits none.
    pub fn may_read(&self, state: &StateRef) -> bool {
        let folder = self.group.address().unit_folder();
        let last_name = folder.rsplit('/').nth(1).unwrap_or_default();
        let last_name = last_name.strip_suffix(".tfstate").unwrap_or(last_name);
        let is_all_holes =
            |name: &str| has_holes(name) && name.trim_matches([ANY_TEXT, ANY_SEGMENT]).is_empty();
        if is_all_holes(last_name) || is_all_holes(self.group.key()) {
            return false;
        }
        let names_group_and_workspace =
            self.group.fits(&state.group) && fits(&self.workspace, &state.workspace);
        // On S3 and Azure a reader can spell a named workspace's whole name as its key.
        let read = self.group.group().workspace(&self.workspace).address;
        names_group_and_workspace || read == state.address
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::Address;

    #[test]
    fn a_data_source_reads_one_workspace_under_its_cleaned_prefix() {
        // The bucket, the prefix and the workspace, in which # is unknown, and whether they fit.
        let cases = [
            ("b", "live/vpc", None, true),
            ("b", "/live//vpc/", Some(""), true),
            ("b", "live/vpc", Some("blue"), false),
            ("b", "live/vpc", Some("#"), true),
            ("b", "live/vpc2", None, false),
            ("b", "live", None, false),
            ("c", "live/vpc", None, false),
            ("#", "#/vpc", None, true),
            ("b", "live/#", None, false),
            ("b", "#", None, false),
        ];
        let address = Address::parse("gs://b/live/vpc/default.tfstate").unwrap();
        let state = StateRef::at(&address).unwrap();
        let holed = |text: &str| text.replace('#', &ANY_TEXT.to_string());
        for (bucket, prefix, workspace, expected) in cases {
            let argument = |name: &str| match name {
                "bucket" => Some(holed(bucket)),
                "prefix" => Some(holed(prefix)),
                _ => None,
            };
            let read = RemoteRead::new("gcs", argument, workspace.map(holed).as_deref()).unwrap();
            let case = format!("{bucket} {prefix} {workspace:?}");
            assert_eq!(read.may_read(&state), expected, "{case}");
            assert_eq!(read.is_exact(), !case.contains('#'), "{case}");
        }
    }

    #[test]
    fn a_named_workspace_is_read_under_its_whole_name_too() {
        for (backend, bucket, name) in [
            ("s3", "s3://b", "env:/blue/vpc.tfstate"),
            ("azurerm", "az://b/b", "vpc.tfstateenv:blue"),
        ] {
            let argument = |argument: &str| match argument {
                "bucket" | "storage_account_name" | "container_name" => Some("b".into()),
                "key" => Some(name.into()),
                _ => None,
            };
            let read = RemoteRead::new(backend, argument, None).unwrap();
            let state = StateRef::at(&Address::parse(&format!("{bucket}/{name}")).unwrap());
            let state = state.unwrap();
            assert!(read.may_read(&state), "{name}");
            assert!(!read.may_read(&state.in_workspace("red")), "{name}");
        }
    }
}
