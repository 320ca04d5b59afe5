//! What the blocks say of one orphan.

use super::blocks::BlockPlace;
use crate::scan::{Acknowledged, Declaration, Fate};

/// What `moved` and `removed` blocks ask for an orphan.
pub struct DeclarationEntry {
    /// The chain of blocks. The first names the orphan.
    pub blocks: Vec<BlockPlace>,
    /// One of `move`, `split`, `forget` and `destroy`.
    pub action: &'static str,
    pub to: Option<String>,
    pub keep: Vec<String>,
    pub allow: Vec<&'static str>,
    /// Whether every block of the chain is on the trunk.
    pub is_merged: bool,
}

impl DeclarationEntry {
    pub(super) fn of(declaration: &Declaration) -> Self {
        let (action, to, keep) = match &declaration.fate {
            Fate::Move { to, .. } => ("move", Some(to.clone()), &[][..]),
            Fate::Split => ("split", None, &[][..]),
            Fate::Forget => ("forget", None, &[][..]),
            Fate::Destroy { keep } => ("destroy", None, &keep[..]),
        };
        Self {
            blocks: declaration.origins.iter().map(BlockPlace::of).collect(),
            action,
            to,
            keep: keep.iter().map(|selector| selector.text.clone()).collect(),
            allow: declaration.allow.iter().map(|guard| guard.name()).collect(),
            is_merged: declaration.unmerged.is_none(),
        }
    }

    /// Says where it is declared, as one sentence.
    pub(super) fn whereabouts(&self) -> String {
        let places: Vec<String> = self.blocks.iter().map(BlockPlace::label).collect();
        format!("Declared at {}.", places.join(", then "))
    }

    /// Says what it lifts and that it is not merged, in a sentence each where that is so.
    pub(super) fn caveats(&self) -> Vec<String> {
        let mut sentences = Vec::new();
        if !self.allow.is_empty() {
            sentences.push(format!("The block lifts {}.", self.allow.join(", ")));
        }
        if !self.is_merged {
            sentences.push("The block is not merged yet.".into());
        }
        sentences
    }
}

/// An `acknowledged` block that is in force for an orphan.
pub struct AcknowledgementEntry {
    pub block: BlockPlace,
    pub reason: String,
    /// The date, as `2027-03-01`.
    pub until: String,
}

impl AcknowledgementEntry {
    pub(super) fn of(block: &Acknowledged) -> Self {
        Self {
            block: BlockPlace::of(&block.origin),
            reason: block.reason.clone(),
            until: block.until.to_string(),
        }
    }

    /// Says until when, where and why, as one sentence.
    pub(super) fn sentence(&self) -> String {
        let Self {
            block,
            reason,
            until,
        } = self;
        let reason = reason.trim_end_matches('.');
        format!("Acknowledged until {until} at {}: {reason}.", block.label())
    }
}
