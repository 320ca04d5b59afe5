//! A module's `moved` blocks. A state may not have caught up with them, so what the module or a
//! `keep` says of a new address must hold for the instance at the old one too.

use super::lifecycle::address_in;
use super::module_tree::ModuleTree;
use crate::tfstate::{Instance, address_steps};

/// The `moved` blocks of a module, and of those that it calls.
#[derive(Default)]
pub struct Moves(Vec<Move>);

struct Move {
    /// The labels of the calls that lead to the module with the block.
    calls: Vec<String>,
    from: String,
    to: String,
}

impl ModuleTree {
    /// Returns the `moved` blocks at any depth.
    pub fn moves(&self) -> Moves {
        let mut moves = Vec::new();
        for (document, moved) in self.blocks("moved") {
            let from = address_in(document, moved, "from");
            if let Some((from, to)) = from.zip(address_in(document, moved, "to")) {
                let calls = Vec::new();
                moves.push(Move { calls, from, to });
            }
        }
        for (label, child) in &self.children {
            for mut inner in child.moves().0 {
                inner.calls.insert(0, label.clone());
                moves.push(inner);
            }
        }
        Moves(moves)
    }
}

impl Moves {
    /// Returns an instance's address in its state, and then each that the blocks lead it to.
    pub fn addresses_of(&self, instance: &Instance) -> Vec<String> {
        let mut addresses = vec![instance.address.clone()];
        // The engines refuse a circle, so each block applies at most once.
        for _ in &self.0 {
            let last = &addresses[addresses.len() - 1];
            match self.0.iter().find_map(|each| each.applied_to(last)) {
                Some(next) => addresses.push(next),
                None => break,
            }
        }
        addresses
    }

    /// Whether an instance is, or lies in, the resource or the module at an address with no index.
    pub fn is_named_by(&self, instance: &Instance, name: &str) -> bool {
        self.addresses_of(instance).iter().any(|address| {
            let steps = address_steps(address);
            let unindexed: Vec<&str> = steps.iter().map(|step| step.name).collect();
            rest_after(&unindexed.join("."), name).is_some()
        })
    }
}

impl Move {
    fn applied_to(&self, address: &str) -> Option<String> {
        let (modules, inner) = self.split_at_its_module(address)?;
        let rest = rest_after(inner, &self.from)?;
        // A block with a key on either side moves one instance, and not every one of a resource.
        let moves_one_instance = self.from.ends_with(']') || self.to.ends_with(']');
        if moves_one_instance && rest.starts_with('[') {
            return None;
        }
        Some(format!("{modules}{}{rest}", self.to))
    }

    /// Splits an address where the block's own module starts, if it lies in that module.
    fn split_at_its_module<'a>(&self, address: &'a str) -> Option<(&'a str, &'a str)> {
        let steps = address_steps(address);
        let (pairs, _) = steps.as_chunks();
        let mut length = 0;
        for (label, [kind, call]) in self.calls.iter().zip(pairs) {
            if kind.name != "module" || call.name != label {
                return None;
            }
            length += format!("module.{label}{}.", call.index).len();
        }
        address.split_at_checked(length)
    }
}

/// Returns what follows `outer` in an address that is it, or lies in it.
fn rest_after<'a>(address: &'a str, outer: &str) -> Option<&'a str> {
    let rest = address.strip_prefix(outer)?;
    (rest.is_empty() || rest.starts_with(['.', '['])).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_moves_what_it_names_in_every_instance_of_its_module() {
        #[rustfmt::skip]
        let cases = [
            // The call that has the block, its `from` and `to`, and an address before and after.
            (None, "t.a", "t.b", "t.a[1]", "t.b[1]"),
            (None, "t.a", "t.b", "t.ab", "t.ab"),
            (None, "t.a", "t.a[0]", "t.a", "t.a[0]"),
            (None, "t.a", "t.a[0]", "t.a[1]", "t.a[1]"),
            (None, "module.m", "module.n", "module.m[0].t.a", "module.n[0].t.a"),
            (Some("m"), "t.a", "t.b", "module.m[\"x.y\"].t.a", "module.m[\"x.y\"].t.b"),
            (Some("m"), "t.a", "t.b", "module.n.t.a", "module.n.t.a"),
            (Some("m"), "t.a", "t.b", "t.a", "t.a"),
        ];
        for (call, from, to, before, after) in cases {
            let moves = Moves(vec![Move {
                calls: call.into_iter().map(String::from).collect(),
                from: from.into(),
                to: to.into(),
            }]);
            let instance = Instance {
                address: before.into(),
                ..Instance::default()
            };
            assert_eq!(moves.addresses_of(&instance).last().unwrap(), after);
        }
    }
}
