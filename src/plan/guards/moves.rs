//! The guards that ask what the next applies would make of a move.

use crate::base::text::{printable, some_of};
use crate::plan::objection::{Guard, Objection};

/// What a unit's plan would do to the state that it is to get.
pub enum Harm<'a> {
    /// It would do each of these things, such as `replace google_sql_database.main`.
    Planned(&'a [String]),
    /// It would delete or replace something, and `prevent_destroy` stops it from being made.
    StoppedByProtection,
}

/// Objects to a move after which the destination's next apply would delete or replace something.
pub fn would_destroy(unit: &str, harm: Harm<'_>) -> Objection {
    let what = match harm {
        Harm::Planned(changes) => some_of(changes, 10),
        Harm::StoppedByProtection => {
            "fail, because it must destroy what prevent_destroy protects".into()
        }
    };
    Guard::WouldDestroy.objects(
        format!(
            "With the state that it would get, the next apply of {} would {what}.",
            printable(unit)
        ),
        "Its plan is above. Give the unit the inputs and the resource addresses that the state \
         was made with.",
    )
}

/// Objects to a block that takes instances from a unit which still declares them.
pub fn still_declared(unit: &str, instances: &[&str]) -> Objection {
    let unit = printable(unit);
    Guard::NotOrphan.objects(
        format!(
            "{unit} still declares {}, so after the move its next apply would create that again.",
            some_of(instances, 5)
        ),
        format!("Take it out of {unit}'s configuration, or remove the moved block."),
    )
}
