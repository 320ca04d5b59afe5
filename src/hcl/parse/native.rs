//! Parses HCL's native syntax.

use super::error::{NOT_UTF_8, SyntaxError};
use super::lower::Lowering;
use super::template_text::Style;
use super::{repair, template};
use crate::hcl::limits::ASSIGNMENTS;
use crate::hcl::problem::Problem;
use crate::hcl::source::{Place, Source};
use crate::hcl::syntax::{Body, Document, Expr, Node};
use std::sync::Arc;

/// Parses a file of attributes and blocks.
///
/// It fails at the first syntax error, or if the file has too many assignments to parse in time.
pub fn parse(source: Arc<Source>) -> Result<Document, Problem> {
    check_assignments(&source)?;
    let body = parse_body(&source).map_err(|error| error.into_problem(&source))?;
    Ok(Document { source, body })
}

/// Parses a whole file as one template, for `templatefile`. It fails as [`parse`] does.
pub fn parse_template(source: &Arc<Source>) -> Result<Expr, Problem> {
    check_assignments(source)?;
    let node = parse_bare_template(&source.text).map_err(|error| error.into_problem(source))?;
    Ok(Expr {
        span: 0..source.text.len(),
        node,
    })
}

fn parse_bare_template(text: &str) -> Result<Node, SyntaxError> {
    let (parsed, repairs) = repair::parse_template(text)?;
    let lowering = Lowering::new(text, &repairs);
    let node = template::lower(&lowering, &parsed, Style::Heredoc)?;
    let remarks = lowering.into_remarks();
    repairs.check_joined_lines(&remarks.multiline_spans)?;
    Ok(node)
}

fn parse_body(source: &Source) -> Result<Body, SyntaxError> {
    let (parsed, repairs) = repair::parse_body(&source.text)?;
    let lowering = Lowering::new(&source.text, &repairs);
    let body = lowering.body(parsed)?;
    let remarks = lowering.into_remarks();
    repairs.check_joined_lines(&remarks.multiline_spans)?;
    if source.is_lossy
        && let Some(span) = remarks.replaced_text
    {
        return Err(SyntaxError::new(span, NOT_UTF_8));
    }
    Ok(body)
}

fn check_assignments(source: &Arc<Source>) -> Result<(), Problem> {
    // A short file cannot have too many, which spares most files the count.
    if source.text.len() <= ASSIGNMENTS {
        return Ok(());
    }
    let is_assignment = |byte: &u8| matches!(byte, b'=' | b':');
    if source.text.bytes().filter(is_assignment).count() <= ASSIGNMENTS {
        return Ok(());
    }
    let mut problem = Problem::limit_exceeded(format_args!(
        "the file has more than {ASSIGNMENTS} assignments"
    ));
    problem.place = Some(Place::new(source, &(0..0)));
    Err(problem)
}
