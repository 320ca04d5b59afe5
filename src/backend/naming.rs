//! What each backend's file must say about itself.

/// The workspace that a unit uses unless it selects another.
pub const DEFAULT_WORKSPACE: &str = "default";

/// The names that a backend has in a configuration.
pub struct Arguments {
    /// The label of its `backend` block.
    pub kind: &'static str,
    /// The arguments that name the bucket. Their values are joined with slashes.
    pub bucket: &'static [&'static str],
    /// The argument that names the unit's place in the bucket.
    pub key: &'static str,
    /// The value of `key` where it is not set, or `None` if it is required.
    pub default_key: Option<&'static str>,
    /// The lists of arguments that say how to reach the bucket, and how to keep a state there.
    pub access: &'static [&'static [&'static str]],
}

/// One way to read an object's name as a state.
#[derive(Debug, PartialEq, Eq)]
pub struct Reading<'a> {
    /// The key, spelled as it is in the name.
    pub key: &'a str,
    pub workspace: &'a str,
}

impl<'a> Reading<'a> {
    /// Reads the whole name as the key of a default workspace.
    pub fn whole(name: &'a str) -> Self {
        Self {
            key: name,
            workspace: DEFAULT_WORKSPACE,
        }
    }
}
