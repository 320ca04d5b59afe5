//! Renders templates. One that cannot be finished keeps its known parts, as the shape of its gap.

use super::scope::Scope;
use super::{conditional, loops};
use crate::hcl::limits;
use crate::hcl::problem::Cause;
use crate::hcl::source::Place;
use crate::hcl::syntax::{Expr, Loop, Part};
use crate::hcl::value::{Gap, Outcome};

/// Renders a template as a string. If any part has no value, it fails with the worst such gap.
pub fn evaluate(scope: &mut Scope<'_>, parts: &[Part]) -> Outcome {
    let mut draft = Draft::default();
    draft.render(scope, parts)?;
    match draft.worst_gap {
        Some(gap) => Err(gap.opaque().shaped(draft.text)),
        None => Ok(draft.text.into()),
    }
}

/// The output so far. Its methods fail only at a limit, and leave a hole for any other gap.
#[derive(Default)]
struct Draft {
    text: String,
    worst_gap: Option<Gap>,
}

impl Draft {
    fn render(&mut self, scope: &mut Scope<'_>, parts: &[Part]) -> Result<(), Gap> {
        for part in parts {
            let length_before = self.text.len();
            self.render_part(scope, part)?;
            limits::check_size(self.text.len())?;
            scope.spend_bytes(self.text.len() - length_before)?;
        }
        Ok(())
    }

    fn render_part(&mut self, scope: &mut Scope<'_>, part: &Part) -> Result<(), Gap> {
        match part {
            Part::Text(text) => {
                self.text.push_str(text);
                Ok(())
            }
            Part::Interpolation(expr) => self.interpolate(scope, expr),
            Part::If {
                condition,
                then,
                otherwise,
            } => match conditional::decide(scope, condition) {
                Ok(true) => self.render(scope, then),
                Ok(false) => self.render(scope, otherwise),
                Err(gap) => self.leave_hole(gap),
            },
            Part::For { header, body } => self.repeat(scope, header, body),
        }
    }

    fn interpolate(&mut self, scope: &mut Scope<'_>, expr: &Expr) -> Result<(), Gap> {
        match scope.evaluate(expr).and_then(|value| value.to_text()) {
            Ok(text) => self.text.push_str(&text),
            Err(gap) => {
                scope.note_doubt(&gap);
                let placed = gap.at(|| Place::new(scope.source, &expr.span));
                self.leave_hole(placed)?;
            }
        }
        Ok(())
    }

    fn repeat(&mut self, scope: &mut Scope<'_>, header: &Loop, body: &[Part]) -> Result<(), Gap> {
        match loops::for_each_element(scope, header, |scope| self.render(scope, body)) {
            Ok(()) => Ok(()),
            Err(gap) => self.leave_hole(scope.undecided(gap)),
        }
    }

    fn leave_hole(&mut self, gap: Gap) -> Result<(), Gap> {
        // To go on past a limit would be to do the work that the limit is there to prevent.
        if gap.problem().cause == Cause::Limit {
            return Err(gap);
        }
        self.text.push_str(gap.shape());
        self.worst_gap = match self.worst_gap.take() {
            Some(earlier) => Some(earlier.or_worse(gap)),
            None => Some(gap),
        };
        Ok(())
    }
}
