//! The addresses that a unit might own, where parts of its own are not known.

use super::{Address, Bucket, Home};
use crate::hcl::{ANY_SEGMENT, ANY_TEXT, has_holes};
use rustc_hash::FxHashMap;

/// An address with holes in it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pattern {
    address: Address,
    home: Home,
}

impl Pattern {
    pub fn new(address: Address) -> Self {
        Self {
            home: address.home(),
            address,
        }
    }

    pub fn address(&self) -> &Address {
        &self.address
    }

    pub fn known_bucket(&self) -> Option<&Bucket> {
        (!has_holes(&self.address.bucket.name)).then_some(&self.address.bucket)
    }

    /// Whether the pattern says nothing at all of the folder.
    pub fn is_blind(&self) -> bool {
        self.home.folder.contains(ANY_TEXT) && !self.names_a_folder()
    }

    /// The pattern with every hole allowed to cross folders.
    pub fn widened(&self) -> Self {
        Self::new(
            self.address.bucket.object(
                self.address
                    .object
                    .replace(ANY_SEGMENT, &ANY_TEXT.to_string()),
            ),
        )
    }

    pub fn fits_bucket(&self, bucket: &Bucket) -> bool {
        self.home.bucket.scheme == bucket.scheme && fits(&self.home.bucket.name, &bucket.name)
    }

    pub fn fits(&self, home: &Home) -> bool {
        self.fits_bucket(&home.bucket) && fits(&self.home.folder, &home.folder)
    }

    /// With `*` for a hole within one folder name, and `**` for one that may cross folders.
    pub fn url(&self) -> String {
        let bucket = self
            .address
            .bucket
            .name
            .replace([ANY_TEXT, ANY_SEGMENT], "*");
        let object = self
            .address
            .object
            .replace(ANY_TEXT, "**")
            .replace(ANY_SEGMENT, "*");
        Bucket {
            name: bucket,
            ..self.address.bucket
        }
        .object(object)
        .url()
    }

    pub fn has_open_folder(&self) -> bool {
        has_holes(&self.address.object)
    }

    /// Whether any of the folder is known, beyond its slashes.
    pub fn names_a_folder(&self) -> bool {
        !has_holes(&self.home.folder)
            || self
                .home
                .folder
                .contains(|c| !matches!(c, ANY_TEXT | ANY_SEGMENT | '/'))
    }

    fn literal_segments(&self) -> impl Iterator<Item = &str> {
        self.home
            .folder
            .split('/')
            .filter(|segment| !segment.is_empty() && !has_holes(segment))
    }
}

/// Follows every way through the pattern at once, so that no name can make it slow.
fn fits(pattern: &str, text: &str) -> bool {
    if !has_holes(pattern) {
        return pattern == text;
    }
    let pattern: Vec<char> = pattern.chars().collect();
    let skip_empty_holes = |reached: &mut [bool], after_slash: bool| {
        // An empty value leaves a doubled slash, which the backend removes.
        let mut segment_is_empty = false;
        for (at, &c) in pattern.iter().enumerate() {
            let hole = matches!(c, ANY_TEXT | ANY_SEGMENT);
            let starts_segment = at == 0 || pattern[at - 1] == '/';
            reached[at + 1] |= (hole && reached[at]) || (c == '/' && segment_is_empty);
            segment_is_empty = hole
                && if starts_segment {
                    reached[at] && after_slash
                } else {
                    segment_is_empty
                };
        }
    };
    let mut reached = vec![false; pattern.len() + 1];
    reached[0] = true;
    skip_empty_holes(&mut reached, true);
    let mut next = reached.clone();
    for c in text.chars() {
        next.fill(false);
        for (at, &wanted) in pattern.iter().enumerate().filter(|(at, _)| reached[*at]) {
            match wanted {
                ANY_TEXT => next[at] = true,
                ANY_SEGMENT => next[at] |= c != '/',
                _ => next[at + 1] |= c == wanted,
            }
        }
        if !next.contains(&true) {
            return false;
        }
        skip_empty_holes(&mut next, c == '/');
        std::mem::swap(&mut reached, &mut next);
    }
    reached[pattern.len()]
}

/// Finds the patterns that fit a home without trying them all: each is filed under its rarest folder name.
pub struct PatternIndex<'a, T> {
    entries: Vec<(&'a Pattern, T)>,
    by_segment: FxHashMap<&'a str, Vec<usize>>,
}

impl<'a, T> FromIterator<(&'a Pattern, T)> for PatternIndex<'a, T> {
    fn from_iter<I: IntoIterator<Item = (&'a Pattern, T)>>(entries: I) -> Self {
        let entries: Vec<_> = entries.into_iter().collect();
        let mut uses = FxHashMap::<&str, usize>::default();
        for segment in entries
            .iter()
            .flat_map(|(pattern, _)| pattern.literal_segments())
        {
            *uses.entry(segment).or_default() += 1;
        }
        let mut by_segment = FxHashMap::<&str, Vec<usize>>::default();
        for (index, (pattern, _)) in entries.iter().enumerate() {
            let rarest = pattern
                .literal_segments()
                .min_by_key(|segment| uses[segment]);
            by_segment
                .entry(rarest.unwrap_or(""))
                .or_default()
                .push(index);
        }
        Self {
            entries,
            by_segment,
        }
    }
}

impl<T> PatternIndex<'_, T> {
    /// Of those that fit, the one that was given first.
    pub fn find(&self, home: &Home) -> Option<&T> {
        // A folder is empty or ends in a slash, so the empty segment is always among these.
        let candidates = home
            .folder
            .split('/')
            .filter_map(|segment| self.by_segment.get(segment));
        let fitting = candidates.filter_map(|indexes| {
            indexes
                .iter()
                .find(|&&index| self.entries[index].0.fits(home))
        });
        fitting.min().map(|&index| &self.entries[index].1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_fit_folders() {
        let address =
            |folder: &str| Address::parse_gs(&format!("gs://b/{folder}default.tfstate")).unwrap();
        for (pattern, fitting, others) in [
            (
                "*/app/",
                &["dev/app/", "app/", "dev\\app/"][..],
                &["a/b/app/", "dev/app/x/", "dev/myapp/"][..],
            ),
            (
                "env-*/app/",
                &["env-a/app/", "env-/app/"],
                &["app/", "env-a/b/app/"],
            ),
            (
                "#/app/#/",
                &["app/", "a/b/app/", "app/x/y/"],
                &["apps/", "myapp/", ""],
            ),
            (
                "a/*/*/b/",
                &["a/b/", "a/x/b/", "a/x/y/b/"],
                &["ab/", "a/xb/", "a/x/y/z/b/"],
            ),
        ] {
            let holed = Pattern::new(address(
                &pattern
                    .replace('*', &ANY_SEGMENT.to_string())
                    .replace('#', &ANY_TEXT.to_string()),
            ));
            let index: PatternIndex<'_, ()> = [(&holed, ())].into_iter().collect();
            for folder in fitting.iter().chain(others) {
                assert_eq!(
                    index.find(&address(folder).home()).is_some(),
                    fitting.contains(folder),
                    "{pattern} and {folder}"
                );
            }
        }
    }
}
