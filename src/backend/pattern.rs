//! The states that a unit might own, where parts of its address are not known.

use super::address::{Address, Bucket, Scheme};
use super::holes::fits;
use super::layout::Layout;
use super::naming::DEFAULT_WORKSPACE;
use super::state::{StateGroup, StateRef};
use crate::hcl::{ANY_SEGMENT, ANY_TEXT, has_holes};
use rustc_hash::FxHashMap;

/// The default workspace of a group whose bucket or key may have holes in it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pattern(StateRef);

impl Pattern {
    /// Takes the holes in a state's address as wildcards.
    pub fn new(state: StateRef) -> Self {
        Self(state)
    }

    /// Returns patterns for every key that has a folder's name as a segment. They lie in `bucket`,
    /// or with none, in any bucket of any cloud.
    pub fn naming(folder_name: &str, bucket: Option<&Bucket>) -> Vec<Self> {
        Self::with_keys(bucket, |layout| layout.keys_naming(folder_name))
    }

    /// Returns patterns for every key in a folder, whose name may have holes. They lie in `bucket`,
    /// or with none, in any bucket of any cloud.
    pub fn below(folder: &str, bucket: Option<&Bucket>) -> Vec<Self> {
        Self::with_keys(bucket, |layout| vec![layout.key_below(folder)])
    }

    fn with_keys(bucket: Option<&Bucket>, keys: impl Fn(&Layout) -> Vec<String>) -> Vec<Self> {
        let any_bucket = |scheme: Scheme| Bucket {
            scheme,
            name: ANY_TEXT.into(),
        };
        let buckets = match bucket {
            Some(bucket) => vec![bucket.clone()],
            None => Scheme::remote().map(any_bucket).collect(),
        };
        let mut patterns = Vec::new();
        for bucket in buckets {
            let layout = Layout::usual_for(bucket.scheme);
            for key in keys(&layout) {
                let state = StateRef::new(bucket.clone(), layout.clone(), &key, DEFAULT_WORKSPACE);
                patterns.push(Self(state));
            }
        }
        patterns
    }

    /// Returns the address, with its holes.
    pub fn address(&self) -> &Address {
        &self.0.address
    }

    /// Returns the group, with its holes.
    pub fn group(&self) -> &StateGroup {
        &self.0.group
    }

    /// Returns the key in its usual spelling, with its holes.
    pub fn key(&self) -> &str {
        &self.0.group.key
    }

    /// Returns the key as far as its first hole.
    pub fn known_start(&self) -> &str {
        let mut parts = self.key().split([ANY_TEXT, ANY_SEGMENT]);
        parts.next().unwrap_or_default()
    }

    /// Returns the bucket, if its name has no holes.
    pub fn known_bucket(&self) -> Option<&Bucket> {
        let bucket = &self.0.group.bucket;
        (!has_holes(&bucket.name)).then_some(bucket)
    }

    /// Whether the pattern says nothing at all of the folder.
    pub fn is_blind(&self) -> bool {
        self.address().unit_folder().contains(ANY_TEXT) && !self.names_a_folder()
    }

    /// Whether any of the folder is known, beyond its slashes.
    pub fn names_a_folder(&self) -> bool {
        let folder = self.address().unit_folder();
        // An ending such as `.tfstate` says nothing of the unit.
        let before_ending = match folder.rsplit_once('.') {
            Some((before, ending)) if self.is_file_ending(ending) => before,
            _ => &folder,
        };
        let is_known = |character: char| !matches!(character, ANY_TEXT | ANY_SEGMENT | '/' | '\\');
        !has_holes(&folder) || before_ending.contains(is_known)
    }

    fn is_file_ending(&self, text: &str) -> bool {
        let file = self.address().object.rsplit('/').next().unwrap_or_default();
        let ending = file.rsplit_once('.').map(|(_, ending)| ending);
        !self.0.group.bucket.scheme.has_one_suffix() && ending == text.strip_suffix('/')
    }

    /// Whether the key has any hole.
    pub fn has_open_key(&self) -> bool {
        has_holes(self.key())
    }

    /// Whether a hole in the key may stand for several folders.
    pub fn crosses_folders(&self) -> bool {
        self.key().contains(ANY_TEXT)
    }

    /// Returns the pattern with every hole in its key allowed to cross folders.
    pub fn widened(&self) -> Self {
        let StateGroup { bucket, layout, .. } = self.0.group.clone();
        let key = self.0.spelled_key();
        let key = key.replace(ANY_SEGMENT, &ANY_TEXT.to_string());
        Self(StateRef::new(bucket, layout, &key, DEFAULT_WORKSPACE))
    }

    /// Returns the pattern with a hole wherever its bucket or its key has a certain name.
    pub fn with_hole_for(&self, name: &str) -> Self {
        let StateGroup {
            mut bucket, layout, ..
        } = self.0.group.clone();
        let hole = ANY_SEGMENT.to_string();
        bucket.name = bucket.name.replace(name, &hole);
        let key = self.0.spelled_key().replace(name, &hole);
        Self(StateRef::new(bucket, layout, &key, DEFAULT_WORKSPACE))
    }

    /// Whether some values for the holes would give this bucket.
    pub fn fits_bucket(&self, bucket: &Bucket) -> bool {
        let own = &self.0.group.bucket;
        own.scheme == bucket.scheme && fits(&own.name, &bucket.name)
    }

    /// Whether some values for the holes would give this group.
    pub fn fits(&self, group: &StateGroup) -> bool {
        self.fits_bucket(&group.bucket) && fits(self.key(), &group.key)
    }

    /// Spells the pattern with `*` for a hole within one name, and `**` for one that may cross
    /// folders.
    pub fn url(&self) -> String {
        let Address { bucket, object } = self.address();
        let bucket = Bucket {
            scheme: bucket.scheme,
            name: bucket.name.replace([ANY_TEXT, ANY_SEGMENT], "*"),
        };
        let object = object.replace(ANY_TEXT, "**").replace(ANY_SEGMENT, "*");
        bucket.object(object).url()
    }

    fn literal_segments(&self) -> impl Iterator<Item = &str> {
        let segments = self.key().split('/');
        segments.filter(|segment| !segment.is_empty() && !has_holes(segment))
    }
}

/// Finds the patterns that fit a group without trying them all. Each has a value of type `T`.
pub struct PatternIndex<'a, T> {
    entries: Vec<(&'a Pattern, T)>,
    /// Positions in `entries`. Each pattern is filed under the rarest of its literal segments, or
    /// under `None` if it has none.
    by_segment: FxHashMap<Option<&'a str>, Vec<usize>>,
}

impl<'a, T> FromIterator<(&'a Pattern, T)> for PatternIndex<'a, T> {
    fn from_iter<I: IntoIterator<Item = (&'a Pattern, T)>>(entries: I) -> Self {
        let entries: Vec<(&Pattern, T)> = entries.into_iter().collect();
        let mut uses = FxHashMap::<&str, usize>::default();
        for (pattern, _) in &entries {
            for segment in pattern.literal_segments() {
                *uses.entry(segment).or_default() += 1;
            }
        }
        let mut by_segment = FxHashMap::<Option<&str>, Vec<usize>>::default();
        for (position, (pattern, _)) in entries.iter().enumerate() {
            let segments = pattern.literal_segments();
            let rarest = segments.min_by_key(|segment| uses[segment]);
            by_segment.entry(rarest).or_default().push(position);
        }
        Self {
            entries,
            by_segment,
        }
    }
}

impl<T> PatternIndex<'_, T> {
    /// Returns the value of the first pattern that was given and that fits.
    pub fn find(&self, group: &StateGroup) -> Option<&T> {
        let segments = group.key.split('/').map(Some).chain([None]);
        let is_fit = |position: &&usize| self.entries[**position].0.fits(group);
        let first = segments
            .filter_map(|segment| self.by_segment.get(&segment))
            .filter_map(|positions| positions.iter().find(is_fit))
            .min()?;
        Some(&self.entries[*first].1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn group(scheme: Scheme, key: &str) -> StateGroup {
        let bucket = Bucket {
            scheme,
            name: "b".into(),
        };
        StateGroup::at(&bucket.object(key))
    }

    fn any_fits(patterns: &[Pattern], group: &StateGroup) -> bool {
        let index: PatternIndex<'_, ()> = patterns.iter().map(|pattern| (pattern, ())).collect();
        index.find(group).is_some()
    }

    #[test]
    fn holes_fit_within_a_folder_or_across_folders() {
        #[rustfmt::skip]
        let cases: [(&str, &[&str], &[&str]); 4] = [
            // The pattern, in which # crosses folders; prefixes that fit; and others.
            ("*/app", &["dev/app", "app", r"dev\app"], &["a/b/app", "dev/app/x", "dev/myapp"]),
            ("env-*/app", &["env-a/app", "env-/app"], &["app", "env-a/b/app"]),
            ("#/app/#", &["app", "a/b/app", "app/x/y"], &["apps", "myapp", ""]),
            ("a/*/*/b", &["a/b", "a/x/b", "a/x/y/b"], &["ab", "a/xb", "a/x/y/z/b"]),
        ];
        for (text, fitting, others) in cases {
            let holed = text
                .replace('*', &ANY_SEGMENT.to_string())
                .replace('#', &ANY_TEXT.to_string());
            let patterns = [Pattern::new(group(Scheme::Gs, &holed).workspace("default"))];
            for prefix in fitting.iter().chain(others) {
                let fits = any_fits(&patterns, &group(Scheme::Gs, prefix));
                assert_eq!(fits, fitting.contains(prefix), "{text} and {prefix}");
            }
        }
    }

    #[test]
    fn a_key_names_its_unit_in_a_folder_or_in_a_file_of_its_own() {
        let cases = [
            ("#/app/terraform.tfstate", false),
            ("#/app.tfstate", false),
            ("#/app", false),
            ("#/terraform.tfstate", true),
            ("#.tfstate", true),
            ("#", true),
        ];
        for (text, is_blind) in cases {
            let key = text.replace('#', &ANY_TEXT.to_string());
            let pattern = Pattern::new(group(Scheme::S3, &key).workspace("default"));
            assert_eq!(pattern.is_blind(), is_blind, "{text}");
        }
    }

    #[test]
    fn a_unit_of_unknown_address_might_own_its_name_in_any_cloud() {
        let patterns = Pattern::naming("app", None);
        let cases = [
            ("live/app", true),
            ("app.tfstate", true),
            ("live/app/terraform.tfstate", true),
            ("live/apps/terraform.tfstate", false),
            ("live/my-app.tfstate", false),
        ];
        for scheme in Scheme::remote() {
            for (key, expected) in cases {
                let fits = any_fits(&patterns, &group(scheme, key));
                assert_eq!(fits, expected, "{key} on {scheme:?}");
            }
        }
    }
}
