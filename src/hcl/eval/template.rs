//! Templates. One that cannot be finished keeps its known parts.

use super::Evaluator;
use crate::hcl::syntax::Part;
use crate::hcl::{ANY_TEXT, Cause, Gap, Outcome, Place, limits};

#[derive(Default)]
struct Draft {
    text: String,
    gap: Option<Gap>,
}

impl Draft {
    fn leave_hole(&mut self, gap: Gap) -> Result<(), Gap> {
        if gap.problem().cause == Cause::Limit {
            return Err(gap);
        }
        self.text += gap.shape();
        self.gap = Some(match self.gap.take() {
            Some(earlier) => earlier.or_worse(gap),
            None => gap,
        });
        Ok(())
    }
}

impl Evaluator<'_> {
    pub(super) fn template(&mut self, parts: &[Part]) -> Outcome {
        let mut draft = Draft::default();
        self.render(parts, &mut draft)?;
        match draft.gap {
            Some(gap) => Err(gap.opaque().shaped(draft.text)),
            None => Ok(draft.text.into()),
        }
    }

    fn render(&mut self, parts: &[Part], draft: &mut Draft) -> Result<(), Gap> {
        for part in parts {
            let before = draft.text.len();
            match part {
                Part::Text(text) => draft.text += text,
                Part::Insert(expr) => match self.evaluate(expr).and_then(|value| value.to_text()) {
                    Ok(text) => draft.text += &text,
                    Err(gap) => {
                        self.note_doubt(&gap);
                        draft.leave_hole(gap.at(|| Place::new(self.source, &expr.span)))?;
                    }
                },
                Part::If(condition, then, otherwise) => match self.decide(condition) {
                    Ok(truth) => self.render(if truth { then } else { otherwise }, draft)?,
                    Err(gap) => draft.leave_hole(gap)?,
                },
                Part::For(over, body) => {
                    if let Err(gap) = self.each(over, |this| this.render(body, draft)) {
                        draft.leave_hole(self.doubted(gap).shaped(ANY_TEXT))?;
                    }
                }
            }
            limits::check_size(draft.text.len())?;
            self.spend_bytes(draft.text.len() - before)?;
        }
        Ok(())
    }
}
