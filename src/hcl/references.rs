//! Finds the variables that an expression refers to, without evaluating it.

use super::syntax::{Expr, For, Loop, Node, Part, Step};

/// A variable's name and the names that follow it, such as `["local", "region"]`. It is never
/// empty.
type Reference = Vec<String>;

impl Expr {
    /// Appends each reference in this expression to `found`, repeats included.
    ///
    /// A reference ends before its first step that is not a fixed name, so `local.a[var.b].c` gives
    /// `local.a` and `var.b`. The variables of the expression's own loops are left out.
    pub fn references(&self, found: &mut Vec<Reference>) {
        match &self.node {
            Node::Null | Node::Bool(_) | Node::Number(_) | Node::String(_) => {}
            Node::Variable(name) => found.push(vec![name.clone()]),
            Node::Access(base, steps) => search_access(base, steps, found),
            Node::Template(parts) => search_parts(parts, found),
            Node::Tuple(items) => search_all(items, found),
            Node::Call(call) => search_all(&call.args, found),
            Node::Object(items) => {
                for item in items {
                    search_all([&item.key, &item.value], found);
                }
            }
            Node::Unary(_, operand) => operand.references(found),
            Node::Binary(binary) => search_all([&binary.left, &binary.right], found),
            Node::Conditional(choice) => {
                search_all([&choice.condition, &choice.then, &choice.otherwise], found);
            }
            Node::For(for_expr) => search_for(for_expr, found),
        }
    }
}

fn search_all<'a>(exprs: impl IntoIterator<Item = &'a Expr>, found: &mut Vec<Reference>) {
    for expr in exprs {
        expr.references(found);
    }
}

fn search_access(base: &Expr, steps: &[Step], found: &mut Vec<Reference>) {
    if let Node::Variable(name) = &base.node {
        let mut reference = vec![name.clone()];
        reference.extend(steps.iter().map_while(fixed_name).cloned());
        found.push(reference);
    } else {
        base.references(found);
    }
    search_steps(steps, found);
}

/// Returns the name in `.name` or `["name"]`.
fn fixed_name(step: &Step) -> Option<&String> {
    match step {
        Step::Attribute(name) => Some(name),
        Step::Index(key) => match &key.node {
            Node::String(name) => Some(name),
            _ => None,
        },
        Step::Splat(_) => None,
    }
}

fn search_steps(steps: &[Step], found: &mut Vec<Reference>) {
    for step in steps {
        match step {
            Step::Attribute(_) => {}
            Step::Index(key) => key.references(found),
            Step::Splat(inner_steps) => search_steps(inner_steps, found),
        }
    }
}

fn search_parts(parts: &[Part], found: &mut Vec<Reference>) {
    for part in parts {
        match part {
            Part::Text(_) => {}
            Part::Interpolation(expr) => expr.references(found),
            Part::If {
                condition,
                then,
                otherwise,
            } => {
                condition.references(found);
                search_parts(then, found);
                search_parts(otherwise, found);
            }
            Part::For { header, body } => {
                let mut in_body = Vec::new();
                search_parts(body, &mut in_body);
                add_loop(header, in_body, found);
            }
        }
    }
}

fn search_for(for_expr: &For, found: &mut Vec<Reference>) {
    let mut in_body = Vec::new();
    search_all(&for_expr.key, &mut in_body);
    search_all(&for_expr.condition, &mut in_body);
    for_expr.value.references(&mut in_body);
    add_loop(&for_expr.header, in_body, found);
}

/// Appends the references of a loop's collection, and those of its body that it does not bind.
fn add_loop(header: &Loop, in_body: Vec<Reference>, found: &mut Vec<Reference>) {
    header.collection.references(found);
    for reference in in_body {
        let variable = &reference[0];
        let is_bound = *variable == header.value_name || Some(variable) == header.key_name.as_ref();
        if !is_bound {
            found.push(reference);
        }
    }
}
