//! Reads what a unit's files say, without evaluating them.
//!
//! Most inputs have no value until Terragrunt runs, because they read another unit's outputs. Two
//! units can still be compared by how their inputs are written. A reference to a local or to a
//! stack's value is followed, so that it does not matter in which file a value is spelled out.

use crate::hcl::syntax::{Body, Document, Expr, Node, Part, Step};
use bstr::ByteSlice;
use std::cell::Cell;
use std::sync::Arc;

/// How many references are followed from one attribute of a file. Locals may form a loop.
const MAX_REFERENCES: usize = 200;
/// The functions whose result holds what their arguments hold.
const COMBINING_FUNCTIONS: [&str; 6] = ["merge", "concat", "toset", "tolist", "tomap", "flatten"];

/// One value that has no parts, with the way to it.
#[derive(Clone)]
pub struct Leaf {
    /// The names that lead to it, joined with dots. A list adds `[]`.
    pub key: String,
    /// The value, with `${...}` around each part that would have to be evaluated.
    pub text: String,
}

/// An expression, with the file that it is written in.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub document: &'a Document,
    pub expr: &'a Expr,
}

/// Spells expressions, with the files into which their references may lead.
#[derive(Default)]
pub struct Speller<'a> {
    included: &'a [Arc<Document>],
    stack_values: Option<&'a Document>,
    references_left: Cell<usize>,
}

impl<'a> Speller<'a> {
    /// Returns a speller for a unit that includes some files, and may be given values by a stack.
    pub fn new(included: &'a [Arc<Document>], stack_values: Option<&'a Document>) -> Self {
        Self {
            included,
            stack_values,
            references_left: Cell::default(),
        }
    }

    /// Returns an expression as one text, in the form of [`Leaf::text`].
    pub fn text(&self, written: Written<'a>) -> String {
        self.references_left.set(MAX_REFERENCES);
        self.spell(written)
    }

    /// Returns the leaves of an expression. Each line of a longer text is one, as in a list.
    pub fn leaves(&self, key: &str, written: Written<'a>) -> Vec<Leaf> {
        self.references_left.set(MAX_REFERENCES);
        let mut leaves = Vec::new();
        self.add_leaves(key.into(), written, &mut leaves);
        leaves
    }

    /// Returns the leaves of a block's attributes, and of the blocks inside it.
    pub fn leaves_of_body(&self, key: &str, document: &'a Document, body: &'a Body) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        for attribute in &body.attributes {
            let expr = &attribute.value;
            let key = format!("{key}.{}", attribute.name);
            leaves.extend(self.leaves(&key, Written { document, expr }));
        }
        for block in &body.blocks {
            let key = format!("{key}.{}{}", block.kind, block.label());
            leaves.extend(self.leaves_of_body(&key, document, &block.body));
        }
        leaves
    }

    fn add_leaves(&self, key: String, written: Written<'a>, leaves: &mut Vec<Leaf>) {
        let Written { document, expr } = self.follow(written);
        match &expr.node {
            // An empty object says something only by its key, as in `buckets = { logs = {} }`.
            Node::Object(items) if !items.is_empty() || !key.contains('.') => {
                leaves.reserve(items.len());
                for item in items {
                    let name = self.spell(written_in(document, &item.key));
                    let value = written_in(document, &item.value);
                    self.add_leaves([&key, ".", &name].concat(), value, leaves);
                }
            }
            Node::Tuple(elements) => {
                for element in elements {
                    self.add_leaves(format!("{key}[]"), written_in(document, element), leaves);
                }
            }
            Node::Call(call) if COMBINING_FUNCTIONS.contains(&call.name.as_str()) => {
                for argument in &call.args {
                    self.add_leaves(key.clone(), written_in(document, argument), leaves);
                }
            }
            _ => {
                let text = self.spell(written_in(document, expr));
                if text.contains('\n') {
                    leaves.extend(leaves_of_lines(&key, &text));
                } else {
                    leaves.push(Leaf { key, text });
                }
            }
        }
    }

    fn spell(&self, written: Written<'a>) -> String {
        let Written { document, expr } = self.follow(written);
        match &expr.node {
            Node::String(text) | Node::Number(text) => text.clone(),
            Node::Bool(value) => value.to_string(),
            Node::Template(parts) => parts
                .iter()
                .map(|part| match part {
                    Part::Text(text) => text.clone(),
                    Part::Interpolation(inner) => self.spell(written_in(document, inner)),
                    Part::If { .. } | Part::For { .. } => "${...}".into(),
                })
                .collect(),
            _ => format!("${{{}}}", unspaced(document.source.slice(&expr.span))),
        }
    }

    /// Returns the expression that a reference stands for, or any other expression as it is.
    fn follow(&self, mut written: Written<'a>) -> Written<'a> {
        while let Some(left) = self.references_left.get().checked_sub(1)
            && let Some(target) = self.target_of(written)
        {
            self.references_left.set(left);
            written = target;
        }
        written
    }

    fn target_of(&self, Written { document, expr }: Written<'a>) -> Option<Written<'a>> {
        let (variable, steps) = match &expr.node {
            Node::Call(call) if call.name == "try" => {
                return self.target_of(written_in(document, call.args.first()?));
            }
            Node::Access(base, steps) => match &base.node {
                Node::Variable(variable) => (variable.as_str(), steps),
                _ => return None,
            },
            _ => return None,
        };
        let names: Vec<&str> = steps.iter().map(attribute_name).collect::<Option<_>>()?;
        match (variable, &names[..]) {
            ("local", [name]) => local_in(document, name),
            ("include", [.., "locals", name]) => {
                let mut included = self.included.iter();
                included.find_map(|document| local_in(document, name))
            }
            ("values", [name]) => {
                let values = self.stack_values?;
                Some(written_in(values, values.body.attribute(name)?))
            }
            _ => None,
        }
    }
}

/// Joins an expression to its file.
pub fn written_in<'a>(document: &'a Document, expr: &'a Expr) -> Written<'a> {
    Written { document, expr }
}

/// Returns a leaf for each line that says something. A line such as `a = 1` or `a: 1` has its name
/// in the key. The dash and the quotes of a list's element are left out.
pub fn leaves_of_lines(key: &str, text: &str) -> Vec<Leaf> {
    let says_something =
        |line: &&str| line.contains(char::is_alphanumeric) && !line.starts_with('#');
    let leaf_of = |line: &str| match line.split_once(['=', ':']) {
        Some((name, value)) => Leaf {
            key: format!("{key}.{}", name.trim().trim_matches('"')),
            text: value.trim().trim_matches(['"', ',']).into(),
        },
        None => Leaf {
            key: format!("{key}[]"),
            text: line.trim_matches(['"', '\'', ',']).into(),
        },
    };
    let lines = text
        .lines()
        .map(|line| line.trim().trim_start_matches("- "));
    lines.filter(says_something).map(leaf_of).collect()
}

/// Returns the words of a name or a value in lower case: `eu`, `node` and `pool` for
/// `eu/Node_pool`.
pub fn words(text: &str) -> Vec<String> {
    let pieces = text.split(|character: char| !character.is_alphanumeric());
    let words = pieces.filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

/// Whether a word is among the [`words`] of a text. Every setting of every unit is asked this.
pub fn has_word(text: &str, word: &str) -> bool {
    if !text.is_ascii() {
        return words(text).iter().any(|written| written == word);
    }
    let mut pieces = text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric());
    pieces.any(|piece| piece.eq_ignore_ascii_case(word.as_bytes()))
}

/// Returns a text without the steps up in its relative paths, which change with a folder's depth.
pub fn without_steps_up(text: String) -> String {
    if !text.contains('/') {
        return text;
    }
    // Every unit's whole file comes through here, and `replace` takes many times as long.
    let pieces = text.split_inclusive('/');
    pieces
        .map(|it| it.strip_suffix("../").unwrap_or(it))
        .collect()
}

/// Returns a file's text with plain line breaks. A checkout may change those that were committed.
pub fn text_of(bytes: &[u8]) -> String {
    let text = bytes.to_str_lossy();
    if !text.contains('\r') {
        return text.into_owned();
    }
    text.replace("\r\n", "\n")
}

/// Returns a text without its white space.
pub fn unspaced(text: &str) -> String {
    text.split_whitespace().collect()
}

fn attribute_name(step: &Step) -> Option<&str> {
    match step {
        Step::Attribute(name) => Some(name),
        Step::Index(_) | Step::Splat(_) => None,
    }
}

fn local_in<'a>(document: &'a Document, name: &str) -> Option<Written<'a>> {
    let mut blocks = document.body.blocks_of("locals");
    let expr = blocks.find_map(|block| block.body.attribute(name))?;
    Some(written_in(document, expr))
}
