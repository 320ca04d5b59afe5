//! Chooses the blocks for `declare --base`. Each takes just the orphans that it is written for.

use super::draft::{Draft, common_folder, file_in, home_of};
use crate::backend::{Address, StateRef};
use crate::base::Notice;
use crate::base::text::{printable, some_of};
use crate::config::{Blocks, Source};
use crate::history::{Departure as Difference, Former};
use crate::scan::{BlockVersions, Departure, rebased};
use crate::select::Folders;
use crate::terragrunt::{Tree, is_within};
use std::collections::BTreeMap;

/// What a person has chosen for a deleted unit's resources.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Removal {
    Destroy,
    Forget,
}

/// What a block says of one unit.
#[derive(Clone, PartialEq, Eq)]
enum Outcome {
    MovedTo(String),
    Removed(Removal),
}

/// Returns the blocks for some renamed units, and then those for some deleted ones.
///
/// `formers` are all of the tree's, since a block for a path would take the older ones there too.
pub fn compose(
    tree: &Tree,
    formers: &[Former],
    base: &str,
    renamed: &[&Departure<'_>],
    deleted: &[(&Departure<'_>, Removal)],
) -> Vec<Draft> {
    let mut outcomes = BTreeMap::new();
    let mut moves = BTreeMap::<Folders, Vec<&Departure<'_>>>::new();
    for &departure in renamed {
        let (from, to) = (path_of(departure), successor_of(departure));
        outcomes.insert(from, Outcome::MovedTo(to.into()));
        let alike = moves.entry(Folders::between(from, to)).or_default();
        alike.push(departure);
    }
    for &(departure, removal) in deleted {
        outcomes.insert(path_of(departure), Outcome::Removed(removal));
    }
    let versions = BlockVersions::new(tree);
    let mut composer = Composer {
        merge_base: versions.merge_base_with(base),
        versions,
        tree,
        formers,
        outcomes,
        drafts: Vec::new(),
    };
    for alike in moves.values() {
        composer.add_moves(alike);
    }
    for &(departure, removal) in deleted {
        composer.add_one(departure, &Outcome::Removed(removal));
    }
    composer.drafts
}

/// Says why a unit that may have an heir gets no block, and what to write instead.
pub fn on_heirs(tree: &Tree, departure: &Departure<'_>) -> Notice {
    let path = path_of(departure);
    let candidates = departure.former.successor.iter().chain(&departure.heirs);
    let candidates: Vec<&String> = candidates.collect();
    let message = format!(
        "{} may live on as {}, so its block has to be written by hand",
        printable(path),
        some_of(&candidates, 3)
    );
    let from = match departure.states.first() {
        Some(state) if holds_live_unit(tree, path) => Source::Address(address_for(tree, state)),
        _ => Source::Path(path.into()),
    };
    let example = Draft::moved(&home_of(tree, path), &from, candidates[0]);
    Notice::warning(message).with_hint(format!(
        "If it is the same unit, add this to {}:\n\n{}\nIf it was split or merged, write such a \
         block for each unit, with `only = [...]`. If it is gone, write a `removed` block with \
         `allow = [\"renamed\"]`.",
        printable(&example.file),
        example.text
    ))
}

/// Warns that a unit which was taken for renamed may have been replaced, if its successor differs.
pub fn on_difference(departure: &Departure<'_>) -> Option<Notice> {
    let difference = match departure.difference? {
        Difference::OtherAccount => "deploys to another project or account",
        Difference::OtherNames => "gives its resources other names",
    };
    let from = printable(path_of(departure));
    let to = printable(successor_of(departure));
    let message = format!(
        "{from} is taken to be renamed to {to}, which {difference}. Once it has the state, the \
         next apply of {to} may destroy and replace the resources of {from}"
    );
    Some(Notice::warning(message).with_hint(format!(
        "If it is the same unit, `declare` without --deleted writes the `moved` block. If {to} is \
         a new unit, write a `removed` block for {from} instead, with `allow = [\"renamed\"]`."
    )))
}

/// Says why the states of an environment that is no longer listed get no block, and what to write.
pub fn on_unlisted(states: &[StateRef]) -> Option<Notice> {
    let example = Draft::removed(".", &Source::Address(key_of(states.first()?)), false);
    let message = format!(
        "no `environment` block leads to {} any more, so a block for each has to be written by hand",
        some_of(states.iter().map(|state| state.address.url()), 5)
    );
    Some(Notice::warning(message).with_hint(format!(
        "If the environment is still deployed, list it again. If it is retired, add a block like \
         this to {}, with `allow = [\"no-history\"]`:\n\n{}",
        printable(&example.file),
        example.text
    )))
}

struct Composer<'a> {
    tree: &'a Tree,
    formers: &'a [Former],
    versions: BlockVersions<'a>,
    merge_base: Option<String>,
    /// What is to be written for each unit, by its former path.
    outcomes: BTreeMap<&'a str, Outcome>,
    drafts: Vec<Draft>,
}

impl Composer<'_> {
    /// Adds the blocks for units that moved the same way: one for the folder around them if that is
    /// exact, and otherwise those for each thing in that folder.
    fn add_moves(&mut self, alike: &[&Departure<'_>]) {
        let from = common_folder(alike.iter().map(|it| path_of(it)));
        let to = common_folder(alike.iter().map(|it| successor_of(it)));
        let outcome = Outcome::MovedTo(to.into());
        if self.is_exact(from, &outcome) {
            self.add(from, &Source::Path(from.into()), &outcome);
            return;
        }
        let mut by_subfolder = BTreeMap::<String, Vec<&Departure<'_>>>::new();
        for &departure in alike {
            if path_of(departure) == from {
                let outcome = Outcome::MovedTo(successor_of(departure).into());
                self.add_one(departure, &outcome);
            } else {
                let below = rebased(path_of(departure), from, ".");
                let subfolder = below.split('/').next().unwrap_or_default();
                let beside = by_subfolder.entry(subfolder.into()).or_default();
                beside.push(departure);
            }
        }
        for beside in by_subfolder.values() {
            self.add_moves(beside);
        }
    }

    /// Names a unit by its path if that is exact, and otherwise by each of its addresses.
    fn add_one(&mut self, departure: &Departure<'_>, outcome: &Outcome) {
        let path = path_of(departure);
        if self.is_exact(path, outcome) || departure.states.is_empty() {
            self.add(path, &Source::Path(path.into()), outcome);
            return;
        }
        for state in &departure.states {
            let from = Source::Address(address_for(self.tree, state));
            self.add(path, &from, outcome);
        }
    }

    fn add(&mut self, path: &str, from: &Source, outcome: &Outcome) {
        let folder = home_of(self.tree, path);
        let draft = match outcome {
            Outcome::MovedTo(to) => Draft::moved(&folder, from, to),
            Outcome::Removed(removal) => {
                Draft::removed(&folder, from, *removal == Removal::Destroy)
            }
        };
        if !self.drafts.contains(&draft) {
            self.drafts.push(draft);
        }
    }

    /// Whether a block for a path would be new, would be no mistake, and would give each former
    /// unit there either its own outcome or none.
    fn is_exact(&self, from: &str, outcome: &Outcome) -> bool {
        let keeps_path = matches!(outcome, Outcome::MovedTo(to) if to == from);
        if self.has_block_for(from) || (holds_live_unit(self.tree, from) && !keeps_path) {
            return false;
        }
        let mut named = self
            .formers
            .iter()
            .filter(|it| is_within(&it.unit.path, from));
        named.all(|former| {
            let path = former.unit.path.as_str();
            let decided = self.outcomes.get(path);
            match outcome {
                Outcome::Removed(_) => decided == Some(outcome),
                Outcome::MovedTo(to) => {
                    let to = rebased(path, from, to);
                    let is_passed_over = keeps_path || self.tree.unit(&to).is_none();
                    let is_same_unit = former.successor.as_ref() == Some(&to);
                    match decided {
                        Some(Outcome::MovedTo(own)) if *own == to => true,
                        Some(_) => is_passed_over,
                        None => is_passed_over || is_same_unit,
                    }
                }
            }
        })
    }

    /// Such a block is from an earlier merge, or the unit would have been declared already. Another
    /// with the same `from` would contradict it, or count as just as old. The latter holds even if
    /// this change has tidied that block away.
    fn has_block_for(&self, path: &str) -> bool {
        let file = file_in(&home_of(self.tree, path));
        let at_base = || self.versions.read(self.merge_base.as_ref()?, &file);
        takes_whole(&self.tree.settings.blocks, path)
            || at_base().is_some_and(|it| takes_whole(it.blocks(), path))
    }
}

/// Whether a `removed` block, or a `moved` block without `only`, has a path as its `from`.
fn takes_whole(blocks: &Blocks, path: &str) -> bool {
    let whole = blocks.moved.iter().filter(|block| !block.is_partial());
    let removed = blocks.removed.iter().map(|block| &block.from);
    let mut sources = whole.map(|block| &block.from).chain(removed);
    sources.any(|from| from.path() == Some(path))
}

fn path_of<'a>(departure: &Departure<'a>) -> &'a str {
    &departure.former.unit.path
}

fn successor_of<'a>(departure: &Departure<'a>) -> &'a str {
    departure.former.successor.as_deref().unwrap_or_default()
}

fn holds_live_unit(tree: &Tree, folder: &str) -> bool {
    let mut deployed = tree.units.iter().filter(|unit| unit.may_be_deployed());
    deployed.any(|unit| is_within(&unit.path, folder))
}

/// Returns the key that all of a unit's workspaces share, unless a live unit still has the others.
fn address_for(tree: &Tree, state: &StateRef) -> Address {
    let mut live_states = tree.owners().flat_map(|unit| unit.states());
    if live_states.any(|live| live.group == state.group) {
        return state.address.clone();
    }
    key_of(state)
}

/// Returns the address that stands for all the workspaces of a state's unit. A unit with no prefix
/// has none, and gets the state's own.
pub fn key_of(state: &StateRef) -> Address {
    match state.spelled_key().trim_end_matches('/') {
        "" => state.address.clone(),
        key => state.address.bucket.object(key),
    }
}
