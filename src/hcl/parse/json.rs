//! Parses HCL's JSON syntax, as in `terragrunt.hcl.json` and `main.tf.json`.

use super::error::SyntaxError;
use super::lower::Lowering;
use super::repair::Repairs;
use crate::hcl::limits::VALUE_DEPTH;
use crate::hcl::problem::Problem;
use crate::hcl::source::{Source, Span};
use crate::hcl::syntax::{Attribute, Block, Body, Document, Expr, Node, ObjectItem};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use std::fmt;
use std::sync::Arc;

/// In a body, the property of this name is a comment.
const COMMENT: &str = "//";
/// What [`BlockLabels`] is given as the enclosing block at the top of a file.
const NO_BLOCK: &str = "";

/// Tells blocks from attributes, which look the same in JSON.
///
/// It returns how many labels the property has if it is a block, and `None` if it is an attribute.
/// At the top of the file, `enclosing_kind` is empty.
pub type BlockLabels = fn(enclosing_kind: &str, name: &str, inner_names: &[&str]) -> Option<usize>;

/// Parses a file in the JSON syntax.
///
/// It fails if the text is not JSON, a body is not an object, or a string is not a valid template.
pub fn parse_json(source: Arc<Source>, labels: BlockLabels) -> Result<Document, Problem> {
    let reader = Reader {
        text: &source.text,
        block_labels: labels,
    };
    let body = reader.file().map_err(|error| error.into_problem(&source))?;
    Ok(Document { source, body })
}

/// Reads one level of JSON at a time, as slices of the text, which is how we learn their spans.
struct Reader<'a> {
    text: &'a str,
    block_labels: BlockLabels,
}

/// A kind of block, and how many labels it takes.
#[derive(Clone, Copy)]
struct BlockType<'a> {
    kind: &'a str,
    label_count: usize,
}

impl<'a> Reader<'a> {
    fn file(&self) -> Result<Body, SyntaxError> {
        let top = serde_json::from_str(self.text).map_err(|error| {
            let offset = start_of_line(self.text, error.line());
            SyntaxError::at(offset, error.to_string())
        })?;
        self.body(NO_BLOCK, top)
    }

    fn body(&self, enclosing_kind: &str, raw: &'a RawValue) -> Result<Body, SyntaxError> {
        let mut body = Body::default();
        for (name, value) in self.properties(raw)? {
            if name == COMMENT {
                continue;
            }
            if let Some(label_count) = self.label_count(enclosing_kind, &name, value) {
                let block_type = BlockType {
                    kind: &name,
                    label_count,
                };
                self.collect_blocks(block_type, &[], value, &mut body.blocks)?;
            } else {
                let value = self.expr(value, 0)?;
                body.attributes.push(Attribute { name, value });
            }
        }
        Ok(body)
    }

    /// Returns how many labels a property has, or `None` if it is an attribute.
    fn label_count(&self, enclosing_kind: &str, name: &str, value: &'a RawValue) -> Option<usize> {
        let inner = self.properties(value).unwrap_or_default();
        let inner_names: Vec<&str> = inner.iter().map(|(name, _)| name.as_str()).collect();
        (self.block_labels)(enclosing_kind, name, &inner_names)
    }

    /// Appends the blocks in `raw`, which was reached through `labels`.
    ///
    /// Each label is one level of objects, and at any level an array may hold several of them.
    fn collect_blocks(
        &self,
        block_type: BlockType<'_>,
        labels: &[String],
        raw: &'a RawValue,
        blocks: &mut Vec<Block>,
    ) -> Result<(), SyntaxError> {
        let is_array = raw.get().starts_with('[');
        let objects = if is_array { self.read(raw)? } else { vec![raw] };
        for object in objects {
            if labels.len() == block_type.label_count {
                blocks.push(Block {
                    kind: block_type.kind.into(),
                    labels: labels.to_vec(),
                    body: self.body(block_type.kind, object)?,
                    span: self.span(object),
                });
                continue;
            }
            for (label, inner) in self.properties(object)? {
                let mut inner_labels = labels.to_vec();
                inner_labels.push(label);
                self.collect_blocks(block_type, &inner_labels, inner, blocks)?;
            }
        }
        Ok(())
    }

    fn expr(&self, raw: &'a RawValue, depth: usize) -> Result<Expr, SyntaxError> {
        let span = self.span(raw);
        if depth > VALUE_DEPTH {
            return Err(SyntaxError::new(span, "the value nests too deeply"));
        }
        // The text is known to be valid JSON, so its first byte tells the type.
        let node = match raw.get().as_bytes().first() {
            Some(b'n') => Node::Null,
            Some(b't' | b'f') => Node::Bool(self.read(raw)?),
            Some(b'"') => return template(&self.read::<String>(raw)?, span),
            Some(b'[') => self.tuple(raw, depth)?,
            Some(b'{') => self.object(raw, depth)?,
            _ => Node::Number(raw.get().into()),
        };
        Ok(Expr { span, node })
    }

    fn tuple(&self, raw: &'a RawValue, depth: usize) -> Result<Node, SyntaxError> {
        let mut items = Vec::new();
        for item in self.read::<Vec<&RawValue>>(raw)? {
            items.push(self.expr(item, depth + 1)?);
        }
        Ok(Node::Tuple(items))
    }

    fn object(&self, raw: &'a RawValue, depth: usize) -> Result<Node, SyntaxError> {
        let mut items = Vec::new();
        for (key, value) in self.properties(raw)? {
            items.push(ObjectItem {
                // A decoded key has no span of its own, so it borrows its value's.
                key: template(&key, self.span(value))?,
                value: self.expr(value, depth + 1)?,
            });
        }
        Ok(Node::Object(items))
    }

    fn properties(&self, raw: &'a RawValue) -> Result<Vec<Property<'a>>, SyntaxError> {
        let Properties(properties) = self.read(raw)?;
        Ok(properties)
    }

    fn read<T: Deserialize<'a>>(&self, raw: &'a RawValue) -> Result<T, SyntaxError> {
        serde_json::from_str(raw.get())
            .map_err(|error| SyntaxError::new(self.span(raw), error.to_string()))
    }

    /// `raw` is a slice of the text, so the distance between their addresses is its offset.
    fn span(&self, raw: &RawValue) -> Span {
        let start = raw.get().as_ptr().addr() - self.text.as_ptr().addr();
        start..start + raw.get().len()
    }
}

/// Returns the offset of a line, whose number counts from 1.
fn start_of_line(text: &str, line: usize) -> usize {
    let earlier_lines = text.split_inclusive('\n').take(line.saturating_sub(1));
    earlier_lines.map(str::len).sum()
}

/// Parses a decoded string, which in this syntax is always a template. Decoding has moved its
/// offsets, so everything in it gets `span`.
fn template(text: &str, span: Span) -> Result<Expr, SyntaxError> {
    match Lowering::excerpt(text, &Repairs::default(), span.clone()).bare_template() {
        Ok(node) => Ok(Expr { span, node }),
        Err(error) => Err(SyntaxError::new(span, error.message)),
    }
}

/// A name, and the text of its value.
type Property<'a> = (String, &'a RawValue);

/// An object's properties in their order. A map would lose the repeats, which are further blocks.
struct Properties<'a>(Vec<Property<'a>>);

impl<'a> Deserialize<'a> for Properties<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(PropertiesVisitor)
    }
}

struct PropertiesVisitor;

impl<'a> Visitor<'a> for PropertiesVisitor {
    type Value = Properties<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut properties = Vec::new();
        while let Some(property) = map.next_entry()? {
            properties.push(property);
        }
        Ok(Properties(properties))
    }
}
