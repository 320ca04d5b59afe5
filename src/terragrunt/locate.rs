//! Evaluates one unit's address once.

use super::evaluation::{Choices, Configuration, Observed, Run};
use super::stack::Member;
use super::trace::Level;
use super::uncertain::name_in_keys;
use super::unit_backend::{DeclaredBackend, find_backend};
use crate::backend::{BackendSettings, Foundation, Location, Scheme, s3};
use crate::base::paths::relative_name;
use crate::hcl::{Gap, Value, limits};
use path_clean::PathClean;
use std::path::Path;

/// What one evaluation says of where a unit keeps its state.
pub struct Located<'a> {
    pub location: Location,
    pub backend: BackendSettings,
    pub foundations: Vec<Foundation>,
    /// What the address depends on. The trace is empty, since it has gone to the site's record.
    pub observed: Observed,
    /// The run, for further questions, or `None` if the unit has no file that parses. What it reads
    /// from here on is no part of the address, and so is in no trace.
    pub run: Option<Run<'a>>,
}

/// Works out a member's address, and adds what that depends on to the record of its site.
///
/// It never fails: a unit whose address cannot be worked out has an unresolved location.
pub fn locate<'a>(
    root: &Path,
    member: &Member<'a>,
    choices: Choices,
    site_record: &mut Observed,
) -> Located<'a> {
    let run = match member.start(choices) {
        Ok(run) => run,
        Err(gap) => {
            return Located {
                location: unresolved(&gap),
                backend: BackendSettings::default(),
                foundations: Vec::new(),
                observed: Observed::default(),
                run: None,
            };
        }
    };
    let declared = find_backend(Configuration::of(&run));
    let foundations = declared
        .iter()
        .flatten()
        .flat_map(DeclaredBackend::foundations)
        .collect();
    let (mut location, mut backend) = match declared.and_then(locate_backend) {
        Ok(located) => located,
        Err(gap) => (unresolved(&gap), BackendSettings::default()),
    };
    add_terragrunts_role(Configuration::of(&run), &location, &mut backend);
    anchor_local_state(&mut location, root, member.folder);
    let mut observed = run.take_observed();
    observed.may_read_checkout_name |= spells_checkout_name(root, &location, &observed);
    site_record.absorb(&mut observed);
    Located {
        location,
        backend,
        foundations,
        observed,
        run: Some(run),
    }
}

fn locate_backend(declared: Option<DeclaredBackend>) -> Result<(Location, BackendSettings), Gap> {
    let Some(declared) = declared else {
        return Ok((Location::NoBackend, BackendSettings::default()));
    };
    let (location, settings) = declared.locate();
    if let Some(address) = location.known_part() {
        limits::check_name("the bucket's name", &address.bucket.name)?;
        limits::check_name("the key", &address.object)?;
    }
    Ok((location, settings))
}

/// On S3, the role that Terragrunt assumes for a unit is a part of its way to its bucket.
fn add_terragrunts_role(
    unit: Configuration<'_>,
    location: &Location,
    backend: &mut BackendSettings,
) {
    let address = location.known_part();
    if address.is_some_and(|address| address.bucket.scheme == Scheme::S3) {
        let attribute = |name: &str| Some(Value::deferred(unit.attribute(Level::Top, name)));
        backend.read(s3::TERRAGRUNT_ROLE_ATTRIBUTES, attribute);
    }
}

/// Returns the location of a unit of which not even the kind of backend is known.
pub fn unresolved(gap: &Gap) -> Location {
    Location::Unresolved(gap.problem().clone(), None)
}

/// Whether the key or a path on the way to it has a folder of the checkout's name. That happens
/// with no function's help where the key holds an absolute path, or starts above the checkout.
fn spells_checkout_name(root: &Path, location: &Location, observed: &Observed) -> bool {
    let key = match location {
        Location::Known(state) => &state.group.key,
        Location::Unresolved(_, Some(pattern)) => pattern.key(),
        _ => return false,
    };
    let name = name_in_keys(root);
    let has_name = |path: &str| path.split('/').any(|segment| segment == &*name);
    has_name(key) || observed.relative_paths.iter().any(|path| has_name(path))
}

/// The `local` backend's path starts at the unit's folder. It is respelled from the tree's root, so
/// that two units have the same address only if they have the same file.
fn anchor_local_state(location: &mut Location, root: &Path, unit_folder: &Path) {
    if let Location::Known(state) = location
        && state.group.bucket.scheme == Scheme::File
    {
        let file = unit_folder.join(&state.group.key).clean();
        state.group.key = relative_name(root, &file);
        *state = state.group.workspace(&state.workspace);
    }
}
