//! Makes one commit's change to a tree.

use super::catalog::{
    GROUPS, MODULES, Module, NETWORK, PLAIN_NAMES, PREFIXES, PURPOSES, SERVICES, Size,
};
use super::model::{Environment, Resource, Source, Tree, Unit, folder_in};
use super::operations::{Change, Destination, Edit, NewUnit, Pick, Split};
use std::collections::BTreeSet;

/// Changes trees, and sees to it that no resource is given a name that another ever had.
#[derive(Default)]
pub struct Author {
    named: BTreeSet<Resource>,
}

impl Author {
    /// Returns the changed tree, or `None` if the change has nothing to work on, changes nothing
    /// or would put two units in one folder.
    pub fn changed(&mut self, before: &Tree, change: &Change) -> Option<Tree> {
        let mut tree = before.clone();
        self.change(&mut tree, change)?;
        let paths: BTreeSet<String> = tree.units.iter().map(Unit::path).collect();
        (paths.len() == tree.units.len() && tree != *before).then_some(tree)
    }

    /// Returns a new unit, or `None` if its service has had one of that module.
    pub fn new_unit(&mut self, new: &NewUnit) -> Option<Unit> {
        let module = &MODULES[new.module.0 % MODULES.len()];
        let mut settings = Vec::new();
        let mut digits = new.settings.0;
        for (_, values) in module.settings {
            settings.push(values[digits % values.len()]);
            digits /= values.len();
        }
        let unnamed = Unit {
            environment: new.environment,
            folder: folder_in(new.group.among(&GROUPS)?, "unnamed"),
            module,
            source: new.source,
            version: new.settings.0 % 3,
            service: new.service.among(&SERVICES)?,
            label: String::new(),
            settings,
            resources: Vec::new(),
            is_leaving: false,
        };
        self.named_afresh(unnamed, 2 + new.settings.0 % 2)
    }

    /// Names a unit after its service, and gives it resources that nothing has declared before.
    fn named_afresh(&mut self, mut unit: Unit, count: usize) -> Option<Unit> {
        let name = format!("{}-{}", unit.service, unit.module.suffix);
        let own_resource = self.new_resource(&unit, name.clone())?;
        unit.folder = folder_in(unit.group(), &name);
        unit.label = name;
        unit.resources.clear();
        match unit.module.size {
            Size::One => unit.resources.push(own_resource),
            Size::Many => {
                for _ in 0..count {
                    self.add_resource(&mut unit)?;
                }
            }
        }
        Some(unit)
    }

    fn new_resource(&mut self, unit: &Unit, name: String) -> Option<Resource> {
        let resource = Resource {
            environment: unit.environment,
            kind: unit.module.resource_type,
            name,
        };
        self.named.insert(resource.clone()).then_some(resource)
    }

    fn add_resource(&mut self, unit: &mut Unit) -> Option<()> {
        let mut names = PURPOSES
            .iter()
            .map(|purpose| format!("{}-{purpose}", unit.service));
        let resource = names.find_map(|name| self.new_resource(unit, name))?;
        unit.resources.push(resource);
        Some(())
    }

    fn change(&mut self, tree: &mut Tree, change: &Change) -> Option<()> {
        let units = &mut tree.units;
        match change {
            Change::Delete(pick) => {
                units.remove(any_unit(units, *pick)?);
            }
            Change::Add(new) => units.push(self.new_unit(new)?),
            Change::Edit(pick, edit) => {
                let unit = any_unit(units, *pick)?;
                self.edit(&mut units[unit], edit)?;
            }
            Change::Rename(pick, destination, edit) => {
                let unit = any_unit(units, *pick)?;
                move_to(&mut units[unit], destination)?;
                if let Some(edit) = edit {
                    self.edit(&mut units[unit], edit)?;
                }
            }
            Change::RenameGroup(pick, group) => rename_group(units, *pick, *group)?,
            Change::StartMove(pick, destination) => {
                let original = any_unit(units, *pick)?;
                let mut copy = units[original].clone();
                move_to(&mut copy, destination)?;
                units[original].is_leaving = true;
                units.push(copy);
            }
            Change::FinishMoves => units.retain(|unit| !unit.is_leaving),
            Change::CopyToOtherEnvironment(pick) => {
                let mut copy = units[any_unit(units, *pick)?].clone();
                copy.environment = copy.environment.other();
                let count = copy.resources.len();
                units.push(self.named_afresh(copy, count)?);
            }
            Change::CopyForService(pick, service) => {
                let mut copy = units[any_unit(units, *pick)?].clone();
                copy.service = service.among(&SERVICES)?;
                let count = copy.resources.len();
                units.push(self.named_afresh(copy, count)?);
            }
            Change::Split(pick, how) => split(units, *pick, *how)?,
            Change::Merge(pick, into, destination) => {
                merge(units, *pick, *into, destination.as_ref())?;
            }
            Change::Swap(one, other) => {
                let one = any_unit(units, *one)?;
                let other = neighbour(units, one, *other)?;
                let folder = units[one].folder.clone();
                units[one].folder = std::mem::replace(&mut units[other].folder, folder);
            }
            Change::Shift(leader, follower, destination) => {
                let leader = any_unit(units, *leader)?;
                let follower = neighbour(units, leader, *follower)?;
                units[follower].folder = units[leader].folder.clone();
                move_to(&mut units[leader], destination)?;
            }
            Change::Rekey(prefix) => tree.prefix = prefix.among(&PREFIXES)?,
            Change::Restack(pick) => {
                let unit = unit_where(units, *pick, |unit| unit.source != Source::Inline)?;
                units[unit].source = match units[unit].source {
                    Source::Stack => Source::Remote,
                    _ => Source::Stack,
                };
            }
            Change::MoveModules => {
                tree.modules_folder = match tree.modules_folder {
                    "modules" => "terraform/modules",
                    _ => "modules",
                };
            }
        }
        Some(())
    }

    /// An edit that does not fit the unit leaves it as it is.
    fn edit(&mut self, unit: &mut Unit, edit: &Edit) -> Option<()> {
        match edit {
            Edit::BumpVersion => unit.version += 1,
            Edit::Tune(setting, value) => {
                let setting = setting.0 % unit.settings.len();
                let (_, values) = unit.module.settings[setting];
                unit.settings[setting] = value.among(values)?;
            }
            Edit::Relabel => unit.label = unit.name().into(),
            Edit::AddResource if unit.module.size == Size::Many => self.add_resource(unit)?,
            Edit::Share if unit.source == Source::Remote => unit.source = Source::SharedFile,
            Edit::AddResource | Edit::Share => {}
        }
        Some(())
    }
}

/// Returns the unit that an environment's other units depend on.
pub fn network(environment: Environment) -> Unit {
    let module: &Module = &NETWORK;
    Unit {
        environment,
        folder: "network".into(),
        module,
        source: Source::Remote,
        version: 0,
        service: "shared",
        label: "network".into(),
        settings: module
            .settings
            .iter()
            .map(|(_, values)| values[0])
            .collect(),
        resources: vec![Resource {
            environment,
            kind: module.resource_type,
            name: "shared-vpc".into(),
        }],
        is_leaving: false,
    }
}

/// Nobody works on a network, nor on a folder that only waits to be removed.
fn is_open_to_change(unit: &Unit) -> bool {
    *unit.module != NETWORK && !unit.is_leaving
}

fn unit_where(units: &[Unit], pick: Pick, fits: impl Fn(&Unit) -> bool) -> Option<usize> {
    let positions: Vec<usize> = (0..units.len())
        .filter(|&position| is_open_to_change(&units[position]) && fits(&units[position]))
        .collect();
    pick.among(&positions)
}

fn any_unit(units: &[Unit], pick: Pick) -> Option<usize> {
    unit_where(units, pick, |_| true)
}

/// Picks another unit of the same environment.
fn neighbour(units: &[Unit], of: usize, pick: Pick) -> Option<usize> {
    let own = &units[of];
    unit_where(units, pick, |unit| {
        unit.environment == own.environment && unit != own
    })
}

fn move_to(unit: &mut Unit, destination: &Destination) -> Option<()> {
    unit.folder = match destination {
        Destination::Suffixed => format!("{}-v2", unit.folder),
        Destination::OtherGroup(group) => folder_in(group.among(&GROUPS)?, unit.name()),
        Destination::PlainName(name) => folder_in(unit.group(), name.among(&PLAIN_NAMES)?),
    };
    Some(())
}

fn rename_group(units: &mut [Unit], member: Pick, group: Pick) -> Option<()> {
    let member = units[any_unit(units, member)?].clone();
    for unit in units {
        let is_member = unit.environment == member.environment && unit.group() == member.group();
        if is_member && is_open_to_change(unit) {
            move_to(unit, &Destination::OtherGroup(group))?;
        }
    }
    Some(())
}

/// Each half that moves is named after its first resource.
fn split(units: &mut Vec<Unit>, pick: Pick, how: Split) -> Option<()> {
    let whole = units.remove(unit_where(units, pick, |unit| unit.resources.len() > 1)?);
    let (first, second) = whole.resources.split_at(whole.resources.len() / 2);
    let half_in = |group: &str, resources: &[Resource]| Unit {
        folder: folder_in(group, &resources[0].name),
        label: resources[0].name.clone(),
        resources: resources.to_vec(),
        ..whole.clone()
    };
    let group = match how {
        Split::Off | Split::Beside => whole.group(),
        Split::Beneath => &whole.folder,
    };
    units.push(match how {
        Split::Off => Unit {
            resources: first.to_vec(),
            ..whole.clone()
        },
        Split::Beside | Split::Beneath => half_in(group, first),
    });
    units.push(half_in(group, second));
    Some(())
}

fn merge(units: &mut Vec<Unit>, pick: Pick, into: Pick, to: Option<&Destination>) -> Option<()> {
    let can_merge = |one: &Unit, other: &Unit| {
        let is_alike = one.environment == other.environment && one.module == other.module;
        is_alike && one.module.size == Size::Many && one != other && is_open_to_change(other)
    };
    let has_partner = |unit: &Unit| units.iter().any(|other| can_merge(unit, other));
    let absorbed = units.remove(unit_where(units, pick, has_partner)?);
    let heir = unit_where(units, into, |unit| can_merge(&absorbed, unit))?;
    units[heir].resources.extend(absorbed.resources);
    if let Some(destination) = to {
        move_to(&mut units[heir], destination)?;
    }
    Some(())
}
