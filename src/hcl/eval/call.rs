//! Function calls, and what each kind of function makes of arguments that are not wholly known.

use super::Evaluator;
use crate::hcl::functions::{self, Function, Needs};
use crate::hcl::limits::ELEMENT_BYTES;
use crate::hcl::syntax::Expr;
use crate::hcl::{ANY_SEGMENT, ANY_TEXT, Gap, Kind, Outcome, Value, has_holes};

impl Evaluator<'_> {
    pub(super) fn call(&mut self, name: &str, args: &[Expr], expand_last: bool) -> Outcome {
        match (name, args, expand_last) {
            ("try", [_, ..], false) => return self.first_success(args),
            ("can", [attempt], false) => {
                return self
                    .attempt(attempt)
                    .map(|result| result.is_ok().into())
                    .map_err(|gap| self.doubted(gap));
            }
            _ => {}
        }
        let mut values: Vec<Value> = args
            .iter()
            .map(|arg| self.evaluate(arg).unwrap_or_else(Value::Gap))
            .collect();
        if self.guarded
            && let Some(error) = values
                .iter()
                .find_map(|value| value.known().err().filter(|gap| gap.kind() == Kind::Error))
        {
            return Err(error.opaque());
        }
        if expand_last && let Some(last) = values.pop() {
            values.extend_from_slice(last.items().map_err(|gap| self.doubted(gap))?);
        }
        self.dispatch(name, values)
            .inspect_err(|gap| self.note_doubt(gap))
    }

    fn dispatch(&mut self, name: &str, args: Vec<Value>) -> Outcome {
        match (name, &args[..]) {
            (
                "lookup",
                [
                    Value::Record(_) | Value::Mapping(..),
                    Value::Gap(key),
                    rest @ ..,
                ],
            ) => {
                return self.any_element(args[0].clone(), key.clone(), rest.first());
            }
            ("lookup", [record @ Value::Record(_), key, default]) => {
                return self
                    .find_attribute(record, &key.to_text()?)
                    .unwrap_or_else(|| default.known());
            }
            _ => {}
        }
        if let Some(function) = functions::find(name) {
            return self.call_library(function, args);
        }
        let outer = self
            .call_file_function(name, &args)
            .or_else(|| self.host.call(name, &args, self.guarded));
        outer.unwrap_or_else(|| {
            Err(Gap::unknown(format!(
                "the function `{name}` is not supported"
            )))
        })
    }

    fn call_library(&mut self, function: &Function, args: Vec<Value>) -> Outcome {
        function.check_arity(args.len())?;
        let open = |arg: Value| match function.needs {
            Needs::Outline => self.open(arg).unwrap_or_else(Value::Gap),
            Needs::Everything | Needs::Text(_) => self.open_all(&arg).unwrap_or_else(Value::Gap),
        };
        let args: Vec<Value> = args.into_iter().map(open).collect();
        let result = if matches!(function.needs, Needs::Outline) {
            let result = (function.run)(&args).and_then(|value| value.known());
            self.host.budget().spend(
                result
                    .as_ref()
                    .map_or(0, |value| value.elements().size_hint().0),
            )?;
            return result;
        } else {
            self.host
                .budget()
                .spend(args.iter().map(Value::bytes).sum::<usize>() / ELEMENT_BYTES)?;
            match args.iter().flat_map(Value::gaps).reduce(Gap::or_worse) {
                None => (function.run)(&args)?,
                Some(gap) => return Err(partial_result(function, &args, gap)),
            }
        };
        self.spend_bytes(result.bytes())?;
        Ok(result)
    }

    fn first_success(&mut self, attempts: &[Expr]) -> Outcome {
        let mut last_error = Gap::error("no expression succeeded");
        for (index, attempt) in attempts.iter().enumerate() {
            match self.attempt(attempt) {
                Ok(Ok(value)) => return value.known(),
                Ok(Err(error)) => last_error = error,
                // A variable that could be set otherwise makes both ways possible.
                Err(gap) if index + 1 < attempts.len() => match self.choose(&gap, 2) {
                    Some(0) => return self.evaluate(attempt),
                    Some(_) => {}
                    None => return Err(self.doubted(gap).shaped(ANY_TEXT)),
                },
                Err(gap) => {
                    self.note_doubt(&gap);
                    return Err(gap);
                }
            }
        }
        Err(last_error)
    }

    /// Whether an expression succeeds (with a value, which may be a gap) or fails; the outer gap if we cannot tell.
    fn attempt(&mut self, expr: &Expr) -> Result<Outcome, Gap> {
        let outer = (
            std::mem::replace(&mut self.guarded, true),
            self.doubt.take(),
        );
        let outcome = self.evaluate(expr);
        let doubt = self.doubt.take();
        (self.guarded, self.doubt) = outer;
        match (outcome, doubt) {
            (Err(gap), _) if gap.kind() == Kind::Error => Ok(Err(gap)),
            (Err(gap), _) => Err(gap),
            (Ok(_), Some(doubt)) => Err(doubt.opaque()),
            (Ok(value), None) => Ok(Ok(value)),
        }
    }
}

/// What can be said of a call whose arguments hold gaps.
fn partial_result(function: &Function, args: &[Value], gap: Gap) -> Gap {
    fn with_holes(value: &Value) -> Outcome {
        match value {
            Value::Gap(gap) => Ok(gap.shape().into()),
            other => other.map_elements(with_holes),
        }
    }
    fn may_cross_folders(value: &Value) -> bool {
        match value {
            Value::String(text) => text.contains('/'),
            Value::Gap(gap) => gap.shape().contains([ANY_TEXT, '/']),
            other => other.elements().any(may_cross_folders),
        }
    }
    if let Needs::Text(keeps_holes) = function.needs
        && keeps_holes(args)
        && let Ok(shapes) = args.iter().map(with_holes).collect::<Result<Vec<_>, _>>()
        && let Ok(Value::String(shape)) = (function.run)(&shapes)
        && has_holes(&shape)
    {
        return gap.opaque().shaped(&*shape);
    }
    gap.opaque().shaped(if args.iter().any(may_cross_folders) {
        ANY_TEXT
    } else {
        ANY_SEGMENT
    })
}
