//! `units` for people.

use super::Page;
use super::page::{BOLD, DIM, PLAIN, YELLOW};
use crate::backend::Location;
use crate::base::text::count;
use crate::terragrunt::{Role, Tree};

/// A longer path pushes its own address along, not everybody's.
const WIDEST_COLUMN: usize = 48;

pub fn render(tree: &Tree, mut page: Page) -> String {
    let column = tree
        .shown_units()
        .map(|unit| unit.path.chars().count())
        .filter(|width| *width <= WIDEST_COLUMN)
        .max()
        .unwrap_or(0);
    for unit in tree.shown_units() {
        let (style, address) = match &unit.location {
            Location::Known(address) => (PLAIN, address.address.url()),
            Location::NoBackend => (DIM, "no backend".into()),
            Location::Unsupported(kind) => (DIM, format!("{kind} backend")),
            Location::Unresolved(..) if unit.role == Role::Unit => (YELLOW, "unresolved".into()),
            Location::Unresolved(..) => (DIM, "no address".into()),
        };
        let role = if unit.role == Role::Unit {
            String::new()
        } else {
            format!("  ({})", unit.role.name())
        };
        page.line(
            0,
            &[
                (PLAIN, &format!("{:column$}  ", unit.path)),
                (style, &address),
                (DIM, &role),
            ],
        );
        for (name, address) in &unit.environments {
            page.line(
                0,
                &[
                    (DIM, &format!("{:column$}  ", format!("  in {name}"))),
                    (PLAIN, &address.address.url()),
                ],
            );
        }
    }
    let units = tree
        .shown_units()
        .filter(|unit| unit.role == Role::Unit)
        .count();
    let unresolved = tree
        .shown_units()
        .filter(|unit| unit.problem().is_some())
        .count();
    page.gap();
    page.line(
        0,
        &[(
            BOLD,
            &format!(
                "{}{}.",
                count(units, "unit"),
                if unresolved > 0 {
                    format!(", {unresolved} unresolved")
                } else {
                    String::new()
                }
            ),
        )],
    );
    page.finish()
}
