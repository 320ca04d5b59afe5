//! Makes the two states that `move --only` writes, checks them, and writes them in a safe order.

use crate::apply::locks::Locks;
use crate::apply::operations;
use crate::backend::Address;
use crate::base::text::printable;
use crate::base::{ErrorExt, Result};
use crate::engine::{StateCopies, Tools};
use crate::plan::{NewDigests, Transfer};
use crate::scan::Scan;
use crate::store::{Object, Stores};
use crate::tfstate::{Content, Detail, Instance, State};
use miette::{IntoDiagnostic, WrapErr, ensure};

/// What the engine has made of a source and its destination. It holds secrets, and only in memory.
pub struct NewStates {
    source: Text,
    destination: Text,
    digests: NewDigests,
}

/// A state's bytes, and what they say.
struct Text {
    bytes: Vec<u8>,
    state: State,
}

impl Text {
    fn parse(bytes: Vec<u8>) -> Result<Self> {
        let state = State::read(&bytes[..], Detail::Full).into_diagnostic()?;
        Ok(Self { bytes, state })
    }

    fn download(stores: &Stores, object: &Object) -> Result<Self> {
        let bytes = stores.download(object);
        Self::parse(bytes.wrap_err_with(|| format!("cannot read {}", object.address))?)
    }
}

impl NewStates {
    /// Has the engine move the instances between private copies of the two states.
    ///
    /// It fails if the engine does, or if what it wrote is anything but the move that was planned.
    pub fn make(
        scan: &Scan,
        stores: &Stores,
        tools: &Tools<'_>,
        source: &Object,
        transfer: &Transfer,
    ) -> Result<Self> {
        let unit = scan.tree.unit(&transfer.to.unit);
        let config = unit.and_then(|unit| scan.tree.resolver().unit_config(unit));
        let engine = tools.engine(config.and_then(|config| config.engine).as_deref())?;

        let old_source = Text::download(stores, source)?;
        let there = transfer.to.seen.as_ref();
        let old_destination = there.map(|seen| Text::download(stores, &seen.object));
        let old_destination = old_destination.transpose()?;

        let bytes_there = old_destination.as_ref().map(|text| &text.bytes[..]);
        let unit_folder = scan.tree.root.join(&transfer.to.unit);
        let copies =
            StateCopies::new(tools, &engine, &unit_folder, &old_source.bytes, bytes_there)?;
        let absent = State::without_resources(Content::Absent);
        let before = Sides {
            source: &old_source.state,
            destination: old_destination.as_ref().map_or(&absent, |text| &text.state),
        };
        Self::edit(copies, before, transfer).map_err(|error| {
            let to = printable(&transfer.to.unit);
            error
                .wrap_err(format!(
                    "cannot move resources from {} to {to}",
                    source.address
                ))
                .with_hint("Nothing was changed.")
        })
    }

    fn edit(copies: StateCopies<'_>, before: Sides<'_>, transfer: &Transfer) -> Result<Self> {
        let dropped = transfer.arrived.iter().chain(&transfer.data_sources);
        let dropped: Vec<&str> = dropped.map(String::as_str).collect();
        copies.drop_from_source(&dropped)?;

        let arriving: Vec<&str> = transfer.arriving().collect();
        let mut others: Vec<&str> = transfer.left.iter().map(String::as_str).collect();
        others.extend(data_sources(before.source).filter(|it| !dropped.contains(it)));
        others.extend(before.destination.addresses());
        others.extend(data_sources(before.destination));
        copies.move_over(&arriving, &others)?;

        let (source, destination) = copies.finish()?;
        let (source, destination) = (Text::parse(source)?, Text::parse(destination)?);
        let after = Sides {
            source: &source.state,
            destination: &destination.state,
        };
        ensure!(
            is_as_planned(before, after, &arriving, &transfer.left),
            "`state mv` did not leave the two states as they were to be"
        );
        let digests = NewDigests {
            source: (!transfer.empties_orphan).then_some(source.state.digest),
            destination: (!arriving.is_empty()).then_some(destination.state.digest),
        };
        Ok(Self {
            source,
            destination,
            digests,
        })
    }

    /// Returns the digest of each state that [`Self::write`] will write.
    pub fn digests(&self) -> NewDigests {
        self.digests
    }

    /// Returns what is left of the source.
    pub fn source(&self) -> &[u8] {
        &self.source.bytes
    }

    /// Returns the state that the destination is to have.
    pub fn destination(&self) -> &[u8] {
        &self.destination.bytes
    }

    /// Writes the destination, and then writes or removes the source. A crash between the two
    /// leaves the instances tracked twice, and never untracked.
    pub fn write(self, locks: &Locks<'_>, from: &Address, to: &Address) -> Result<()> {
        if self.digests.destination.is_some() {
            let written = locks.state(to)?.write(self.destination.bytes);
            written.wrap_err_with(|| format!("cannot write {to}"))?;
        }
        let mut source = locks.state(from)?;
        let let_go = match self.digests.source {
            Some(_) => source
                .write(self.source.bytes)
                .wrap_err_with(|| format!("cannot write {from}")),
            None => operations::delete(source.as_mut(), from),
        };
        let_go.map_err(|error| {
            let remedy = error
                .hint()
                .map(|hint| format!(" {hint}"))
                .unwrap_or_default();
            error.with_hint(format!(
                "Both states may track the resources now. Run the command again to finish, before \
                 either unit is applied.{remedy}"
            ))
        })
    }
}

/// The two states of a move, at one moment.
#[derive(Clone, Copy)]
struct Sides<'a> {
    source: &'a State,
    destination: &'a State,
}

fn data_sources(state: &State) -> impl Iterator<Item = &str> {
    state.data_sources.iter().map(|each| &*each.address)
}

/// Whether the source has just the objects that were to stay, the destination has its own and
/// those that were to arrive, and each is still the state that it was.
fn is_as_planned(before: Sides<'_>, after: Sides<'_>, arriving: &[&str], left: &[String]) -> bool {
    let staying = left.iter().flat_map(|it| before.source.objects_at(it));
    let arriving = arriving.iter().flat_map(|it| before.source.objects_at(it));
    let there = before.destination.instances.iter().chain(arriving);
    let is_later_version = |old: &State, new: &State| {
        let follows = new.lineage == old.lineage && new.serial >= old.serial;
        new.content.is_legible() && (follows || old.content == Content::Absent)
    };
    inventory(after.source.instances.iter()) == inventory(staying)
        && inventory(after.destination.instances.iter()) == inventory(there)
        && is_later_version(before.source, after.source)
        && is_later_version(before.destination, after.destination)
}

/// Returns each object's address, whether it is deposed, and its ID.
fn inventory<'a>(
    objects: impl Iterator<Item = &'a Instance>,
) -> Vec<(&'a str, bool, Option<&'a str>)> {
    let mut inventory: Vec<_> = objects
        .map(|it| (&*it.address, it.deposed, it.attributes.get("id")))
        .collect();
    inventory.sort_unstable();
    inventory
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    /// Reads `LINEAGE NAME=ID ...`.
    fn state(text: &str) -> State {
        let mut words = text.split(' ');
        let lineage = words.next();
        let resource = |word: &str| {
            let (name, id) = word.split_once('=').unwrap();
            let instances = json!([{"attributes": {"id": id}}]);
            json!({"mode": "managed", "type": "t", "name": name, "instances": instances})
        };
        let resources: Vec<_> = words.map(resource).collect();
        let file = json!({"version": 4, "serial": 1, "lineage": lineage, "resources": resources});
        Text::parse(file.to_string().into()).unwrap().state
    }

    #[test]
    fn only_the_planned_move_passes() {
        let (source, destination) = (state("one web=1 db=2"), state("two files=3"));
        let before = Sides {
            source: &source,
            destination: &destination,
        };
        let cases = [
            ("one web=1", "two files=3 db=2", true),
            ("one web=1", "two files=3", false),
            ("one web=1", "two db=2", false),
            ("one", "two files=3 db=2", false),
            ("one web=1 db=2", "two files=3 db=2", false),
            ("one web=1", "two files=3 db=9", false),
            ("one web=1", "new files=3 db=2", false),
        ];
        for (source, destination, expected) in cases {
            let after = Sides {
                source: &state(source),
                destination: &state(destination),
            };
            let passes = is_as_planned(before, after, &["t.db"], &["t.web".into()]);
            assert_eq!(passes, expected, "{source} / {destination}");
        }
    }
}
