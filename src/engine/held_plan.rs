//! One run of Terragrunt that serves for both `init` and the plan.
//!
//! Terragrunt initialises a fresh checkout by itself on its way to a plan. The stand-in then holds
//! that plan back, while the guards look at the module that `init` has downloaded.

use super::process::{Finished, Output, Runner, Running};
use super::relay::{Hold, Relay};
use crate::base::Result;

/// A Terragrunt that has initialised its unit, and waits for its engine to plan a destroy.
/// Dropping this ends it with no plan made.
pub struct HeldPlan<'a>(Option<(Hold, Running<'a>)>);

impl<'a> HeldPlan<'a> {
    /// Runs Terragrunt as far as its plan. It returns `None` if Terragrunt does not get there, or
    /// has not initialised the unit on the way. Running the two commands apart then tells why.
    pub fn start(terragrunt: &Runner<'a>, relay: &Relay) -> Result<Option<Self>> {
        // Some file systems have no locks.
        let Ok(hold) = relay.hold_plan() else {
            return Ok(None);
        };
        let mut running = terragrunt.start(&["plan", "-destroy", "-input=false", "-no-color"])?;
        let has_arrived = running.reaches(|| relay.captured().is_ok());
        let held = Self(Some((hold, running)));

        // The last `init` is a dependency's if the unit has had none.
        let is_initialised = match (relay.captured_init(), relay.captured()) {
            (Ok(init), Ok(plan)) => init.folder == plan.folder,
            _ => false,
        };
        Ok((has_arrived? && is_initialised).then_some(held))
    }

    /// Lets the engine plan with some more flags, and shows its output.
    pub fn resume(mut self, flags: &[&str]) -> Result<Finished> {
        let (hold, running) = self.0.take().expect("only this and `drop` take it");
        let released = hold.release(flags);
        let finished = running.finish(Output::Shown);
        released.and(finished)
    }
}

impl Drop for HeldPlan<'_> {
    fn drop(&mut self) {
        if let Some((hold, running)) = self.0.take() {
            drop(hold);
            // Terragrunt must be gone before its checkout is. How it has ended does not matter.
            let _ = running.finish(Output::Hidden);
        }
    }
}
