//! `units` for people.

use super::page::{BOLD, DIM, PLAIN, Page, YELLOW};
use crate::base::text::count;
use crate::report::model::{UnitAddress, UnitsReport};

/// A path that is longer than this pushes its own address along, and not everybody's.
const WIDEST_COLUMN: usize = 48;

/// Draws one line for each unit, and one for each of its other environments.
pub fn units(report: &UnitsReport, mut page: Page) -> String {
    let widths = report.units.iter().map(|unit| unit.path.chars().count());
    let column = widths
        .filter(|width| *width <= WIDEST_COLUMN)
        .max()
        .unwrap_or(0);
    let padded = |text: &str| format!("{text:column$}  ");

    for unit in &report.units {
        let (style, address) = match &unit.address {
            UnitAddress::Known(address) => (PLAIN, address.clone()),
            UnitAddress::NoBackend => (DIM, "no backend".into()),
            UnitAddress::OtherBackend(kind) => (DIM, format!("{kind} backend")),
            UnitAddress::Unknown if unit.unresolved.is_some() => (YELLOW, "unresolved".into()),
            UnitAddress::Unknown => (DIM, "no address".into()),
        };
        let role = if unit.is_deployed {
            String::new()
        } else {
            format!("  ({})", unit.role)
        };
        page.line(
            0,
            &[
                (PLAIN, &padded(&unit.path)),
                (style, &address),
                (DIM, &role),
            ],
        );
        for environment in unit.environments.iter().filter(|each| each.is_specific) {
            let label = padded(&format!("  in {}", environment.name));
            page.line(0, &[(DIM, &label), (PLAIN, &environment.address)]);
        }
    }

    let deployed = report.units.iter().filter(|unit| unit.is_deployed).count();
    let unresolved = report
        .units
        .iter()
        .filter(|unit| unit.unresolved.is_some())
        .count();
    let total = match unresolved {
        0 => format!("{}.", count(deployed, "unit")),
        _ => format!("{}, {unresolved} unresolved.", count(deployed, "unit")),
    };
    page.gap();
    page.line(0, &[(BOLD, &total)]);
    page.finish()
}
