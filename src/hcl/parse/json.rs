//! HCL's JSON syntax.

use super::SyntaxError;
use super::lower::Lowering;
use super::repair::Repairs;
use crate::hcl::syntax::{Attribute, Block, Body, Document, Expr, Node};
use crate::hcl::{Problem, Source, Span, limits};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use std::sync::Arc;

/// JSON does not say what is a block. Given the enclosing block's kind (empty at the top), a property's name and the
/// names of its own properties, this says how many labels it has if it is one.
pub type BlockLabels = fn(&str, &str, &[&str]) -> Option<usize>;

pub fn parse_json(source: Arc<Source>, labels: BlockLabels) -> Result<Document, Problem> {
    let reader = Reader {
        text: &source.text,
        labels,
    };
    let body = serde_json::from_str(&source.text).map_err(|error| {
        let line_start: usize = source
            .text
            .split_inclusive('\n')
            .take(error.line().saturating_sub(1))
            .map(str::len)
            .sum();
        SyntaxError::at(line_start, error.to_string())
    });
    match body.and_then(|top| reader.body("", top)) {
        Ok(body) => Ok(Document { source, body }),
        Err(error) => Err(error.into_problem(&source)),
    }
}

/// An object's properties in their order, repeats included.
struct Properties<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for Properties<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Properties<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(property) = map.next_entry()? {
            self.0.push(property);
        }
        Ok(self)
    }
}

struct Reader<'a> {
    text: &'a str,
    labels: BlockLabels,
}

impl<'a> Reader<'a> {
    fn span(&self, raw: &RawValue) -> Span {
        let start = raw.get().as_ptr().addr() - self.text.as_ptr().addr();
        start..start + raw.get().len()
    }

    fn read<T: Deserialize<'a>>(&self, raw: &'a RawValue) -> Result<T, SyntaxError> {
        serde_json::from_str(raw.get()).map_err(|error| SyntaxError {
            message: error.to_string(),
            span: self.span(raw),
        })
    }

    fn body(&self, kind: &str, raw: &'a RawValue) -> Result<Body, SyntaxError> {
        let mut body = Body::default();
        for (name, value) in self
            .read::<Properties<'_>>(raw)?
            .0
            .into_iter()
            .filter(|(name, _)| name != "//")
        {
            let inner = self
                .read::<Properties<'_>>(value)
                .map(|inner| inner.0)
                .unwrap_or_default();
            let inner: Vec<&str> = inner.iter().map(|(name, _)| name.as_str()).collect();
            match (self.labels)(kind, &name, &inner) {
                Some(count) => self.blocks(&name, Vec::new(), count, value, &mut body.blocks)?,
                None => body.attributes.push(Attribute {
                    name,
                    value: self.expr(value, 0)?,
                }),
            }
        }
        Ok(body)
    }

    fn blocks(
        &self,
        kind: &str,
        labels: Vec<String>,
        count: usize,
        raw: &'a RawValue,
        found: &mut Vec<Block>,
    ) -> Result<(), SyntaxError> {
        for raw in if raw.get().starts_with('[') {
            self.read(raw)?
        } else {
            vec![raw]
        } {
            if labels.len() == count {
                let body = self.body(kind, raw)?;
                found.push(Block {
                    kind: kind.into(),
                    labels: labels.clone(),
                    body,
                    span: self.span(raw),
                });
                continue;
            }
            for (label, inner) in self.read::<Properties<'_>>(raw)?.0 {
                self.blocks(
                    kind,
                    [labels.clone(), vec![label]].concat(),
                    count,
                    inner,
                    found,
                )?;
            }
        }
        Ok(())
    }

    fn expr(&self, raw: &'a RawValue, depth: usize) -> Result<Expr, SyntaxError> {
        let span = self.span(raw);
        if depth > limits::VALUE_DEPTH {
            return Err(SyntaxError {
                message: "the value nests too deeply".into(),
                span,
            });
        }
        let node = match raw.get().as_bytes().first() {
            Some(b'n') => Node::Null,
            Some(b't' | b'f') => Node::Bool(self.read(raw)?),
            Some(b'"') => return template(&self.read::<String>(raw)?, span),
            Some(b'[') => {
                let items = self
                    .read::<Vec<&RawValue>>(raw)?
                    .into_iter()
                    .map(|item| self.expr(item, depth + 1));
                Node::Tuple(items.collect::<Result<_, _>>()?)
            }
            Some(b'{') => {
                let pair = |(key, value): (String, _)| {
                    Ok((
                        template(&key, self.span(value))?,
                        self.expr(value, depth + 1)?,
                    ))
                };
                Node::Object(
                    self.read::<Properties<'_>>(raw)?
                        .0
                        .into_iter()
                        .map(pair)
                        .collect::<Result<_, SyntaxError>>()?,
                )
            }
            _ => Node::Number(raw.get().into()),
        };
        Ok(Expr { span, node })
    }
}

fn template(text: &str, span: Span) -> Result<Expr, SyntaxError> {
    match Lowering::excerpt(text, &Repairs::default(), span.clone()).bare_template() {
        Ok(node) => Ok(Expr { span, node }),
        Err(error) => Err(SyntaxError { span, ..error }),
    }
}
