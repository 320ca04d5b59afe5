//! The marks by which the units on one side of a commit are looked up from the other.

use super::module::{Mark, mark};
use super::profile::Profile;

/// Returns marks for each way in which a path ends: `c`, `b/c` and `a/b/c`. Where many units are
/// alike, these lead to the one that is nearest.
fn path_ends(path: &str) -> impl Iterator<Item = &str> {
    let ends = path
        .rmatch_indices('/')
        .map(|(slash, _)| &path[slash + 1..]);
    ends.chain([path])
}

/// Returns the marks that lead to a unit with the same text.
pub fn text_marks(profile: &Profile) -> Vec<Mark> {
    let with_path = path_ends(&profile.path).map(|end| mark((profile.text, end)));
    with_path.chain([profile.text]).collect()
}

/// Returns the marks that lead to a unit with a like module, settings or path.
pub fn search_marks(profile: &Profile) -> Vec<Mark> {
    let marks = profile.marks().chain(profile.module.identity());
    marks.chain(path_ends(&profile.path).map(mark)).collect()
}

/// Returns marks for what a split would share out: resource blocks, and the elements of inputs.
pub fn parts(profile: &Profile) -> Vec<Mark> {
    let elements = profile
        .settings
        .iter()
        .filter(|setting| setting.is_element());
    let resources = profile.module.contents.resources.iter();
    let resources = resources.map(|resource| resource.by_name);
    elements.map(|it| it.mark).chain(resources).collect()
}
