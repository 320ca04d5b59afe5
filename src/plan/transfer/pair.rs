//! The two states of one move, as they are now.

use crate::backend::StateRef;
use crate::base::Result;
use crate::plan::target::Target;
use crate::scan::{Scan, Stored};
use crate::select::Selected;
use crate::store::{Fetched, Stores};
use crate::tfstate::{Content, Detail, Index, Instance, State};
use miette::bail;

/// The format that the engines have written since Terraform 0.12.
const CURRENT_STATE_FORMAT: u64 = 4;

/// A state that gives instances away, and the one that gets them.
pub struct Pair<'a> {
    pub source: Target<'a>,
    pub to: StateRef,
    /// What the destination holds, if it has a state.
    pub there: Option<Fetched>,
}

/// What the destination has at an instance's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counterpart {
    Nothing,
    SameResource,
    AnotherResource,
}

/// Reads a source afresh, since an earlier block of the same run may have taken instances from it.
pub fn read_source<'a>(
    scan: &'a Scan,
    stores: &Stores,
    selected: Selected<'a>,
) -> Result<Target<'a>> {
    let finding = selected.finding();
    let (mut object, contents) = match stores.read_current(&selected.state.address, Detail::Full)? {
        Some(now) => (Some(now.object), now.state),
        None => (None, State::without_resources(Content::Absent)),
    };
    // If anyone else has written an orphan since the scan judged it, the `changed` guard must see.
    if object.as_ref().is_some_and(|now| !now.is_written_by_us()) {
        match finding.map(|finding| &finding.evidence.stored) {
            Some(Stored::Read(judged)) => object = Some(judged.object.clone()),
            Some(Stored::Absent) => object = None,
            Some(Stored::Unread(_)) | None => {}
        }
    }
    Ok(Target {
        former: finding.and_then(|finding| scan.former_of(finding)),
        expired_from: finding.and_then(|finding| scan.unit_of_expired(finding)),
        selected,
        object,
        contents,
    })
}

/// Fails unless `state mv` can work on a copy of a state.
pub fn check_is_editable(state: &StateRef, contents: &State) -> Result<()> {
    match contents.content {
        Content::Encrypted => bail!(
            help = "Import the resources into the one unit, and run `terragrunt state rm` in the \
                    other. A whole encrypted state can be moved without --only.",
            "{state} is encrypted by OpenTofu, so --only cannot move resources in or out of it"
        ),
        Content::Unreadable => bail!("{state} is not a state that can be read"),
        Content::Resources | Content::Outputs if contents.version != CURRENT_STATE_FORMAT => bail!(
            help = "Apply it once with a later engine, or move the whole state.",
            "{state} is in the format of Terraform 0.11, so --only cannot work on it"
        ),
        Content::Resources | Content::Outputs | Content::Empty | Content::Absent => Ok(()),
    }
}

impl Pair<'_> {
    /// Returns the addresses of the destination's instances.
    pub fn addresses_there(&self) -> Vec<&str> {
        let there = self.there.iter();
        there.flat_map(|there| there.state.addresses()).collect()
    }

    /// Compares an instance of the source with what the destination has at its address.
    pub fn counterpart(&self, address: &str) -> Counterpart {
        match &self.there {
            Some(there) => counterpart(&self.source.contents, &there.state, address),
            None => Counterpart::Nothing,
        }
    }
}

/// Compares what two states have at one address. They have the same resource only if `theirs` has
/// each object of `ours`, the deposed ones too, since `ours` is then free to drop them.
pub fn counterpart(ours: &State, theirs: &State, address: &str) -> Counterpart {
    let their_objects = theirs.objects_at(address);
    if their_objects.is_empty() {
        return Counterpart::Nothing;
    }
    let is_theirs_too = |own: &Instance| {
        let mut alike = their_objects.iter().filter(|it| it.deposed == own.deposed);
        alike.any(|theirs| is_exact_copy(own, theirs) || Index::new([theirs]).tracks(own))
    };
    if ours.objects_at(address).iter().all(is_theirs_too) {
        Counterpart::SameResource
    } else {
        Counterpart::AnotherResource
    }
}

/// Where IDs never identify, as with a `random_password`, this is the only proof there is.
fn is_exact_copy(ours: &Instance, theirs: &Instance) -> bool {
    fn values(instance: &Instance) -> impl Iterator<Item = (&str, &str)> {
        instance.attributes.iter().map(|it| (&*it.path, &*it.text))
    }
    values(ours).next().is_some() && values(ours).eq(values(theirs))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value as Json, json};

    fn state(lineage: &str, kind: &str, objects: &Json) -> State {
        let resource = json!({"mode": "managed", "type": kind, "name": "it", "instances": objects});
        let file = json!({"version": 4, "serial": 1, "lineage": lineage, "resources": [resource]});
        State::read(file.to_string().as_bytes(), Detail::Full).unwrap()
    }

    #[test]
    fn a_resource_has_arrived_only_if_dropping_it_from_the_source_loses_nothing() {
        use Counterpart::*;
        let password = |result: &str| json!({"attributes": {"id": "none", "result": result}});
        let topic = |name: &str, label: &str| json!({"attributes": {"id": format!("projects/acme/topics/{name}"), "label": label}});
        let mut deposed = topic("old", "");
        deposed["deposed"] = "0a1b2c3d".into();
        #[rustfmt::skip]
        let cases = [
            ("random_password", json!([password("a")]), json!([]), Nothing),
            ("random_password", json!([password("a")]), json!([password("a")]), SameResource),
            ("random_password", json!([password("a")]), json!([password("b")]), AnotherResource),
            ("random_password", json!([{}]), json!([{}]), AnotherResource),
            ("google_pubsub_topic", json!([topic("a", "x")]), json!([topic("a", "y")]), SameResource),
            ("google_pubsub_topic", json!([topic("a", "x")]), json!([topic("b", "x")]), AnotherResource),
            ("google_pubsub_topic", json!([topic("a", ""), deposed]), json!([topic("a", "")]), AnotherResource),
            ("google_pubsub_topic", json!([topic("a", ""), deposed]), json!([topic("a", ""), deposed]), SameResource),
            ("google_pubsub_topic", json!([topic("old", "")]), json!([topic("a", ""), deposed]), AnotherResource),
        ];
        for (kind, ours, theirs, expected) in cases {
            let states = (state("one", kind, &ours), state("two", kind, &theirs));
            let found = counterpart(&states.0, &states.1, &format!("{kind}.it"));
            assert_eq!(found, expected, "{ours} / {theirs}");
        }
    }
}
