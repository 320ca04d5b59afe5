//! Applies the blocks to one scan, before the orphans are read and again afterwards.

use crate::backend::{Address, StateRef};
use crate::base::Notice;
use crate::base::text::some_of;
use crate::scan::declared::declaration::{Fate, Ruling, Transfer};
use crate::scan::declared::mistake::Mistake;
use crate::scan::declared::ruling::{Orphan, Ruler};
use crate::scan::declared::settle;
use crate::scan::declared::validate::{Validator, on_unknown_source};
use crate::scan::evidence::Evidence;
use crate::scan::status::Status;
use crate::terragrunt::Tree;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// What a scan has found out about the blocks, beyond what they say of each orphan.
#[derive(Default)]
pub struct BlockVerdicts {
    pub transfers: Vec<Transfer>,
    pub mistakes: Vec<Mistake>,
    pub notes: Vec<Notice>,
    pub beyond_history: Option<Notice>,
}

/// The blocks' part in one scan. For a tree that has none, it does nothing.
pub struct BlockPass<'i, 'a> {
    ruler: Option<Ruler<'i, 'a>>,
    rulings: FxHashMap<Address, Ruling>,
    mistakes: Vec<Mistake>,
}

impl<'i, 'a> BlockPass<'i, 'a> {
    /// Rules on each orphan, and gives those that a block moves their new successor.
    pub fn start(ruler: Option<Ruler<'i, 'a>>, statuses: &mut [(StateRef, Status)]) -> Self {
        let mut rulings = FxHashMap::<Address, Ruling>::default();
        let mut mistakes = Vec::new();
        for (state, status) in statuses {
            let Some(ruler) = ruler.as_ref().filter(|_| status.kind().is_orphan()) else {
                continue;
            };
            let orphan = Orphan {
                state: Some(state),
                former: status.former().map(|id| ruler.inventory.former(id)),
            };
            let ruling = match status {
                Status::Expired { unit, expiry } => ruler.rule_on_expired(state, unit, expiry),
                _ => ruler.rule_on(orphan),
            };
            match ruling {
                Ok(ruling) => {
                    if let Some(Fate::Move { to, .. }) = ruling.fate() {
                        status.set_successor(Some(to));
                    }
                    rulings.insert(state.address.clone(), ruling);
                }
                Err(mistake) => {
                    mistakes.push(mistake);
                    let ruling = rulings.entry(state.address.clone()).or_default();
                    ruling.has_mistake = true;
                }
            }
        }
        Self {
            ruler,
            rulings,
            mistakes,
        }
    }

    /// Whether a block sends an orphan, or a part of it, into the working directory.
    pub fn leads_into_focus(&self, tree: &Tree, state: &StateRef) -> bool {
        let ruling = self.rulings.get(&state.address);
        ruling.is_some_and(|it| it.destinations().any(|to| tree.is_in_focus(to)))
    }

    /// Adds each ruling to the evidence, which must be complete otherwise.
    pub fn finish(mut self, tree: &Tree, evidence: &mut [Evidence]) -> BlockVerdicts {
        let Some(ruler) = &self.ruler else {
            return BlockVerdicts::default();
        };
        for each in &mut *evidence {
            each.ruling = self.rulings.remove(&each.state.address).unwrap_or_default();
            settle::declare_if_split(each);
        }
        settle::drop_provided_heirs(evidence);

        let validator = Validator::new(ruler.inventory, ruler.routes);
        let mut verdicts = BlockVerdicts {
            mistakes: validator.mistakes(),
            notes: on_outdated_blocks(evidence.iter()),
            ..BlockVerdicts::default()
        };
        verdicts.mistakes.append(&mut self.mistakes);
        let shared = settle::shared_destinations(ruler.inventory, evidence);
        verdicts.mistakes.extend(shared);
        let (transfers, mistakes) = settle::transfers(ruler, evidence, |it| tree.is_in_focus(it));
        verdicts.transfers = transfers;
        verdicts.mistakes.extend(mistakes);

        let mut unknown = validator.with_unknown_source();
        unknown.retain(|(_, from)| from.path().is_some_and(|path| tree.is_in_focus(path)));
        let limits = ruler.inventory.limits_of_history;
        if limits.is_empty() {
            let warnings = unknown.iter().map(|(at, from)| on_unknown_source(at, from));
            verdicts.notes.extend(warnings);
        } else if !unknown.is_empty() && evidence.iter().any(is_unexplained) {
            let blocks = some_of(unknown.iter().map(|(origin, _)| origin.to_string()), 3);
            let message = format!("history does not show which states are meant at {blocks}");
            let hint = limits.join(" ");
            verdicts
                .notes
                .push(Notice::warning(&message).with_hint(&hint));
            verdicts.beyond_history = Some(Notice::error(message).with_hint(hint));
        }
        verdicts
    }
}

fn is_unexplained(orphan: &Evidence) -> bool {
    let ruling = &orphan.ruling;
    let has_block = ruling.declaration.is_some() || ruling.acknowledgement.is_some();
    orphan.status == Status::Unclaimed && !has_block
}

/// Says why a block that names some undeclared orphans does not take them.
fn on_outdated_blocks<'a>(evidence: impl Iterator<Item = &'a Evidence>) -> Vec<Notice> {
    let mut names_by_block = BTreeMap::<_, Vec<String>>::new();
    for orphan in evidence.filter(|it| it.ruling.declaration.is_none()) {
        for block in &orphan.ruling.outdated {
            names_by_block.entry(block).or_default().push(orphan.name());
        }
    }
    let hint = "A block covers only what was orphaned no later than its own merge. Write a new \
        block, as `tgorphan declare --base` does before a merge. If that would say the very same, \
        give it the state's address as its `from`.";
    let mut notes = Vec::new();
    for (block, names) in names_by_block {
        let message = format!("this block is too old to take {}", some_of(names, 3));
        notes.push(block.warning(message).with_hint(hint));
    }
    notes
}
