//! Tables of where the blocks send each orphan, and of what is wrong with them.

use super::declaration::Fate;
use super::mistake::Mistake;
use super::routes::Routes;
use super::ruling::{Dates, Orphan, Ruler};
use super::validate::Validator;
use crate::base::Error;
use crate::config::{Origin, SETTINGS_FILE, Settings};
use crate::files::Disk;
use crate::scan::doubt::Doubt;
use crate::scan::inventory::Inventory;
use crate::scan::testing::*;
use jiff::civil::{Date, date};
use std::fs;
use tempfile::TempDir;

/// Every block is merged, and none came before a removal.
struct AllInTime;

impl Dates for AllInTime {
    fn covers(&self, _: &Origin, _: Orphan<'_>) -> bool {
        true
    }

    fn unmerged(&self, _: &Origin) -> Option<Doubt> {
        None
    }

    fn today(&self) -> Date {
        date(2027, 3, 1)
    }
}

/// Spells out `a > b`, `a > b x.y` with `only`, `destroy a`, `forget a` and `until DAY GLOB`.
fn block(short: &str) -> String {
    match short.split(' ').collect::<Vec<_>>()[..] {
        [from, ">", to] => format!("moved {{\nfrom = {from:?}\nto = {to:?}\n}}\n"),
        [from, ">", to, only] => {
            format!("moved {{\nfrom = {from:?}\nto = {to:?}\nonly = [{only:?}]\n}}\n")
        }
        ["until", day, glob] => {
            format!("acknowledged {{\nstate = {glob:?}\nreason = \"r\"\nuntil = {day:?}\n}}\n")
        }
        [verb, from] => {
            let destroy = verb == "destroy";
            format!("removed {{\nfrom = {from:?}\ndestroy = {destroy}\n}}\n")
        }
        _ => panic!("{short}"),
    }
}

/// Applies the blocks of one file to a tree with the live units `x`, `y`, `new/a` and `keyed`.
/// Returns the first mistake, or else what becomes of each former unit that a block names.
fn outcome(folder: &str, blocks: &str) -> String {
    let root = TempDir::new().unwrap();
    let folder = root.path().join(folder);
    fs::create_dir_all(&folder).unwrap();
    let text: String = blocks.split(", ").map(block).collect();
    fs::write(folder.join(SETTINGS_FILE), text).unwrap();
    let settings = Settings::of_tree(&Disk::default(), root.path(), &[&folder], root.path());
    let settings = settings.unwrap();

    let at = |path: &str| unit(path, &format!("live/{path}"));
    let mut formers: Vec<_> = ["a", "b", "old/a", "old/b"].map(at).map(deleted).into();
    formers.push(renamed(unit("keyed", "before/keyed"), "keyed"));
    let example = Example::new(["x", "y", "new/a", "keyed"].map(at).into(), formers, &[]);
    let result = example.with_inventory(|inventory| {
        fates(&Inventory {
            settings: &settings,
            owners: inventory.owners.clone(),
            ..*inventory
        })
    });
    result.unwrap_or_else(|mistake| Error::from(mistake).to_string())
}

fn fates(inventory: &Inventory<'_>) -> Result<String, Mistake> {
    let routes = Routes::new(
        &inventory.settings.blocks,
        inventory.units,
        inventory.formers,
    );
    if let Some(mistake) = Validator::new(inventory, &routes).mistakes().first() {
        return Err(mistake.clone());
    }
    let ruler = Ruler {
        inventory,
        routes: &routes,
        dates: &AllInTime,
    };
    let mut lines = Vec::new();
    for former in inventory.formers {
        let path = &former.unit.path;
        let ruling = ruler.rule_on(Orphan {
            state: former.unit.state(),
            former: Some(former),
        })?;
        for transfer in &ruling.transfers {
            lines.push(format!("part of {path} > {}", transfer.to));
        }
        match ruling.fate() {
            Some(Fate::Move { to, .. }) => lines.push(format!("{path} > {to}")),
            Some(Fate::Destroy { .. }) => lines.push(format!("destroy {path}")),
            Some(Fate::Forget) => lines.push(format!("forget {path}")),
            Some(Fate::Split) | None => {}
        }
        if ruling.acknowledgement.is_some() {
            lines.push(format!("{path} waits"));
        }
    }
    Ok(lines.join(", "))
}

#[test]
fn blocks_lead_each_orphan_to_its_fate() {
    #[rustfmt::skip]
    let cases = [
        ("a > x", "a > x"),
        ("a > x, a > x", "a > x"),
        ("forget old", "forget old/a, forget old/b"),
        ("gs://b/live/a > x, destroy gs://b/live/b/default.tfstate", "a > x, destroy b"),
        // A folder passes over a unit with no counterpart, which may then have a block of its own.
        ("old > new", "old/a > new/a"),
        ("old > new, destroy old/b", "old/a > new/a, destroy old/b"),
        // Blocks chain, also through a name that history never had.
        ("a > b, b > x", "a > x, b > x"),
        ("never > x, a > never", "a > x"),
        ("old > never, never > new", "old/a > new/a"),
        ("a > never, forget never", "forget a"),
        // The removal of a folder does not reach a unit that was never in it.
        ("old > never, destroy never", ""),
        ("keyed > keyed", "keyed > keyed"),
        (". > .", "keyed > keyed"),
        ("a > x r.one, a > y r.two, destroy a", "part of a > x, part of a > y, destroy a"),
        ("a > b r.one, b > x", "part of a > x, b > x"),
        ("a > x, x > y r.one", "part of a > y, a > x"),
        ("until 2027-03-02 gs://b/live/old/**, forget old/a", "forget old/a, old/b waits"),
        ("until 2027-03-02 gs://b/live/a", "a waits"),
        ("until 2027-03-01 **", ""),
    ];
    for (blocks, expected) in cases {
        assert_eq!(outcome(".", blocks), expected, "{blocks}");
    }
}

#[test]
fn a_subfolders_blocks_take_only_the_orphans_beneath_it() {
    let cases = [
        ("a > ../x", "old/a > x"),
        (
            "destroy gs://b/live/old/a, destroy gs://b/live/a",
            "destroy old/a",
        ),
        ("gs://b/live/a > ../x r.one", ""),
        ("until 2999-01-01 **", "old/a waits, old/b waits"),
    ];
    for (blocks, expected) in cases {
        assert_eq!(outcome("old", blocks), expected, "{blocks}");
    }
}

#[test]
fn a_block_that_the_tree_or_another_block_contradicts_is_a_mistake() {
    #[rustfmt::skip]
    let cases = [
        ("destroy x", ":1: x is a live unit"),
        ("destroy keyed", "keyed is a live unit"),
        ("forget new", "new holds the live unit new/a"),
        ("forget .", "holds the live unit"),
        ("forget gs://b/live/x", "is the state of the live unit x"),
        ("x > y, y > x", "x is a live unit"),
        ("a > typo", "typo is no live unit"),
        ("old > typo", "typo is no live unit"),
        ("x > typo r.one", "typo is no live unit"),
        ("a > b", "b is no live unit"),
        ("a > new", "new is no live unit"),
        ("a > b, b > a", "go round"),
        ("old > old/deeper", "go round"),
        ("a > x, a > y", ":5: this block and the one at .tgorphan.hcl:1 disagree about a"),
        ("destroy a, forget a", "disagree about a"),
        ("a > x, forget gs://b/live/a", "disagree about a"),
        ("destroy old, old/a > x", "disagree about old/a"),
        ("old > new, forget old/a", "disagree about old/a"),
        ("a > x module.db, a > y module.db.r.one", "disagree about module.db.r.one"),
        ("old > x r.one", "`only` needs one unit"),
    ];
    for (blocks, expected) in cases {
        let found = outcome(".", blocks);
        assert!(found.contains(expected), "{blocks}: {found}");
    }
}
