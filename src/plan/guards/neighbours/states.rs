//! Reads the other states, each once, and keeps only what they have against the change.

use super::backends::Foundations;
use super::doomed::Doomed;
use super::readers::{self, Readers};
use super::unread::{Cause, Unread};
use crate::backend::Address;
use crate::base::parallel::map_waiting;
use crate::plan::guards::shared::Sightings;
use crate::plan::guards::survey::{Changing, Judged};
use crate::plan::objection::Objection;
use crate::store::{Object, Stores};
use crate::tfstate::{Content, Detail, State};
use std::collections::BTreeMap;

/// A state takes about its own size in memory. Those above this size are not all read at once.
const LARGE_STATE_BYTES: u64 = 1 << 20;
/// Large states are read together only as far as this size.
const BATCH_BYTES: u64 = 32 << 20;

/// What each state is held against.
pub struct Questions<'a> {
    pub doomed: &'a Doomed<'a>,
    pub changing: &'a [Changing],
    pub foundations: &'a Foundations,
}

/// What all the states have answered.
#[derive(Default)]
pub struct Answers {
    pub judged: BTreeMap<Address, Judged>,
    pub sightings: Vec<Sightings>,
    /// Those of `state-bucket`.
    pub objections: Vec<Objection>,
    pub readers: Readers,
}

/// What is kept of one state that could be read.
#[derive(Default)]
struct Answer {
    has_resources: bool,
    sightings: Option<Sightings>,
    objections: Vec<Objection>,
    targets_read: Vec<usize>,
}

/// Reads some states, many at a time.
pub fn read<'o>(
    stores: &Stores,
    states: impl Iterator<Item = &'o Object>,
    questions: &Questions<'_>,
    unread: &mut Unread,
) -> Answers {
    let ask = |object: &'o Object| {
        let answer = match stores.read_listed(object, Detail::Full) {
            Ok(Some(fetched)) => answer_of(&object.address, &fetched.state, questions),
            Ok(None) => Ok(Answer::default()),
            Err(_) => Err(Cause::NotFetched),
        };
        (object, answer)
    };
    let mut answers = Answers::default();
    let batches = in_batches(states).into_iter();
    for (object, answer) in batches.flat_map(|batch| map_waiting(batch, ask)) {
        let judged = Judged {
            object: object.clone(),
            may_have_resources: answer.as_ref().map_or(true, |it| it.has_resources),
        };
        answers.judged.insert(object.address.clone(), judged);
        match answer {
            Ok(answer) => {
                answers.sightings.extend(answer.sightings);
                answers.objections.extend(answer.objections);
                answers
                    .readers
                    .add_state(&object.address, answer.targets_read);
            }
            Err(cause) => unread.add(cause, object.address.url()),
        }
    }
    answers
}

/// Returns one batch with all the small states, and then the large ones a few at a time.
fn in_batches<'o>(states: impl Iterator<Item = &'o Object>) -> Vec<Vec<&'o Object>> {
    let (large, small): (Vec<_>, Vec<_>) = states.partition(|it| it.size > LARGE_STATE_BYTES);
    let mut batches = vec![small];
    let mut room = 0;
    for state in large {
        match batches.last_mut() {
            Some(batch) if state.size <= room => batch.push(state),
            _ => {
                batches.push(vec![state]);
                room = BATCH_BYTES;
            }
        }
        room = room.saturating_sub(state.size);
    }
    batches
}

fn answer_of(address: &Address, state: &State, questions: &Questions<'_>) -> Result<Answer, Cause> {
    match state.content {
        Content::Encrypted => return Err(Cause::Encrypted),
        Content::Unreadable => return Err(Cause::Damaged),
        Content::Resources | Content::Outputs | Content::Empty | Content::Absent => {}
    }
    let Questions {
        doomed,
        changing,
        foundations,
    } = questions;
    let alive = state.instances.iter().chain(state.data_sources.iter());
    Ok(Answer {
        has_resources: !state.instances.is_empty(),
        sightings: Some(doomed.index.sightings(address, alive)),
        objections: foundations.objections_for_buckets_in(state, doomed),
        targets_read: readers::targets_read_by(state, changing),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_states_are_read_a_few_at_a_time() {
        let address = Address::parse("gs://b/default.tfstate").unwrap();
        let states = [20, 0, 10, 5, 1, 200, 2]
            .map(|megabytes| Object::plain(address.clone(), 1, megabytes << 20));
        let sizes_in = |batch: &Vec<&Object>| Vec::from_iter(batch.iter().map(|it| it.size >> 20));
        let batches = Vec::from_iter(in_batches(states.iter()).iter().map(sizes_in));
        assert_eq!(batches, [&[0, 1][..], &[20, 10], &[5], &[200], &[2]]);
    }
}
