//! The guards that ask what else a change would hurt. docs/in-use.md says what counts as alive.
//!
//! `pass` runs them. `owners` and `places` find the other states, and `states` reads each once and
//! keeps only the answer. Each further file asks one more source: `imports`, `readers`,
//! `dependents`, `kept` and `backends`.

mod backends;
mod dependents;
mod doomed;
mod imports;
mod kept;
mod owners;
mod pass;
mod places;
mod prospect;
mod readers;
mod states;
mod unread;

pub use kept::{kept_earlier, kept_record};
pub use pass::{look_again, objections_from, survey, survey_ahead, survey_for_forget};
pub use prospect::Prospect;
pub use readers::has_read;
