//! The globs of `ignore_states`, `ignore_units` and `branches`.

use crate::backend::StateRef;
use crate::base::text;
use crate::hcl::Gap;
use globset::GlobMatcher;

/// A glob in which `*` stays within one folder and `**` crosses folders.
#[derive(Debug)]
pub struct Glob {
    matcher: GlobMatcher,
    /// For a glob that ends in `/**`, this matches the folder itself, which the glob does not.
    folder_matcher: Option<GlobMatcher>,
}

impl Glob {
    /// Compiles a glob, and fails if it is malformed. A leading `./` is dropped, and a trailing `/`
    /// means `/**`.
    pub fn new(written: &str) -> Result<Self, Gap> {
        let mut glob = written.strip_prefix("./").unwrap_or(written).to_string();
        if glob.ends_with('/') {
            glob.push_str("**");
        }
        Ok(Self {
            matcher: compile(&glob)?,
            folder_matcher: glob.strip_suffix("/**").map(compile).transpose()?,
        })
    }

    /// Returns the glob as it is matched, without a leading `./` and with `/**` for a trailing `/`.
    pub fn text(&self) -> &str {
        self.matcher.glob().glob()
    }

    /// Whether the glob matches the whole of a name.
    pub fn matches(&self, name: &str) -> bool {
        self.matcher.is_match(name)
    }

    /// Whether the glob matches a state's address, or spells out its unit's key.
    pub fn names_state(&self, state: &StateRef) -> bool {
        // A unit's key stands for all its workspaces, as it does for `--unit`.
        let key = state.spelled_key();
        let group = state.address.bucket.object(key.trim_end_matches('/'));
        // On S3 a named workspace lies apart from its key, so a glob for the key's folder would
        // otherwise miss it.
        let lies_apart = state.group.layout.workspace_folder().is_some();
        let is_in_named_folder =
            lies_apart && self.folder_matcher.is_some() && self.matches(&group.url());
        self.matches(&state.address.url()) || self.text() == group.url() || is_in_named_folder
    }

    /// Returns the one name that it matches, if it has no wildcard.
    pub fn only_name(&self) -> Option<&str> {
        let text = self.text();
        (globset::escape(text) == text).then_some(text)
    }

    /// Whether the glob starts above the folder that it is relative to.
    pub fn leaves_its_folder(&self) -> bool {
        self.text().starts_with("../")
    }

    /// Whether the glob names all that is in a folder, as `templates/**` does for `templates`.
    pub fn covers_folder(&self, folder: &str) -> bool {
        let folder_matcher = self.folder_matcher.as_ref();
        folder_matcher.is_some_and(|matcher| matcher.is_match(folder))
    }
}

fn compile(glob: &str) -> Result<GlobMatcher, Gap> {
    text::glob(glob).map_err(|error| Gap::error(error.to_string()))
}
