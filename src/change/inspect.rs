//! What `show` knows of some states, and what stands in the way of destroying them.

use super::target::fetch;
use super::{Change, Destroy, DestroyRequest, Objection};
use crate::base::Notice;
use crate::base::Result;
use crate::engine::Tools;
use crate::scan::Scan;
use crate::select::Choice;
use crate::store::{Lock, Object, Stores};
use crate::tfstate::{Content, Detail, State};

pub struct InspectedState<'a> {
    pub choice: Choice<'a>,
    pub object: Option<Object>,
    pub state: State,
    pub lock: Option<Lock>,
}

pub struct Inspection<'a> {
    pub states: Vec<InspectedState<'a>>,
    pub objections: Vec<Objection>,
    /// Why no destroy could be planned at all.
    pub obstacle: Option<Notice>,
}

pub fn inspect<'a>(
    scan: &'a Scan,
    buckets: &Stores,
    tools: &Tools<'_>,
    choices: Vec<Choice<'a>>,
) -> Result<Inspection<'a>> {
    // As for an unattended destroy, so that `live` is listed too.
    let request = DestroyRequest {
        auto_approve: true,
        ..DestroyRequest::default()
    };
    let (mut objections, obstacle) =
        match Destroy::new(scan, buckets, tools, &request, Some(choices.clone())) {
            Ok(destroy) => (destroy.objections(), None),
            Err(failure) => (Vec::new(), Some(failure.into())),
        };
    let mut states = Vec::new();
    for choice in choices {
        let fetched = fetch(buckets, &choice.address, Detail::Identifiers)?;
        let (object, state) = fetched
            .map_or((None, State::without_resources(Content::Absent)), |now| {
                (Some(now.object), now.state)
            });
        let lock = scan
            .listings
            .lock(&choice.address)
            .map(|lock| buckets.read_lock(lock));
        objections.extend(
            lock.iter()
                .map(|lock| Objection::locked(&choice.address, Some(lock))),
        );
        states.push(InspectedState {
            choice,
            object,
            state,
            lock,
        });
    }
    objections.sort();
    objections.dedup();
    Ok(Inspection {
        states,
        objections,
        obstacle,
    })
}
