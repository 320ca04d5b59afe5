//! Removes one lock by its ID. It is the one change that cannot take the lock first.

use super::{Command, Objection, Outcome, Record, Sequence, Step, Stop};
use crate::base::Error;
use crate::base::text::printable;
use crate::select::Choice;
use crate::store::StoreErrorKind;

pub fn unlock(sequence: &Sequence<'_>, choices: &[Choice<'_>], id: &str) -> Result<Record, Stop> {
    let (buckets, listings) = (sequence.buckets.readable(), &sequence.scan.listings);
    sequence.refuse(
        choices
            .iter()
            .filter_map(|choice| Objection::not_orphan(choice.finding?))
            .collect(),
    )?;
    let held: Vec<_> = choices
        .iter()
        .filter_map(|choice| Some((choice, buckets.read_lock(listings.lock(&choice.address)?))))
        .collect();
    let Some((choice, lock)) = held.iter().find(|(_, lock)| lock.id == id) else {
        let others = held.iter().map(|(choice, lock)| {
            let objection = Objection::locked(&choice.address, Some(lock));
            Objection {
                why: format!(
                    "{} Its ID is {}, not {}.",
                    objection.why,
                    lock.id,
                    printable(id)
                ),
                ..objection
            }
        });
        sequence.refuse(others.collect())?;
        return Err(Error::msg("there is no lock there").into());
    };
    sequence.refuse(sequence.unattended().into_iter().collect())?;

    let notes = vec![format!(
        "It is held by {}. If that run is still going, both may write the state.",
        lock.describe()
    )];
    let mut record = Record::new(
        Command::Unlock,
        sequence.dry_run,
        vec![Step {
            notes,
            ..Step::new(&choice.address, choice.unit_path())
        }],
    );
    if sequence.dry_run {
        return Ok(record);
    }
    sequence.console.catch_signals()?;
    sequence.console.propose(&record);
    sequence.ask()?;
    match sequence.buckets.break_lock(lock) {
        Err(error) if error.trouble == StoreErrorKind::Changed => {
            return Err(Objection::locked(&choice.address, None).into());
        }
        broken => broken.map_err(|error| {
            error.explain(
                format_args!("remove {}", lock.object.address),
                "storage.objects.delete",
            )
        })?,
    }
    record.steps[0].outcome = Outcome::Done;
    record.undo = Some("There is nothing to undo: the next run takes a lock of its own.".into());
    Ok(record)
}
