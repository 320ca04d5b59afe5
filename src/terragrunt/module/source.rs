//! Where a unit's module comes from.

use crate::hcl::Gap;
use crate::terragrunt::evaluation::Configuration;
use crate::terragrunt::trace::Level;
use path_clean::PathClean;
use std::path::{Path, PathBuf};

/// What `source` in a unit's `terraform` block names.
pub enum ModuleSource {
    /// There is no source, so the unit's folder is the module.
    UnitFolder,
    /// The module is in this folder, which may or may not be there.
    Local(PathBuf),
    /// The module has to be downloaded, so nothing is known of its files.
    Remote,
}

impl ModuleSource {
    /// Reads a unit's source. It fails if that is not known and may be a local folder.
    pub fn of(unit: Configuration<'_>) -> Result<Self, Gap> {
        let source = match unit.attribute(Level::Terraform, "source") {
            Ok(value) if value.is_null() => return Ok(Self::UnitFolder),
            outcome => outcome.and_then(|value| value.to_text()),
        };
        match source {
            Ok(source) if source.is_empty() => Ok(Self::UnitFolder),
            Ok(source) => match local_source(unit.folder(), &source) {
                Some(folder) => Ok(Self::Local(folder)),
                None => Ok(Self::Remote),
            },
            // A source that starts with a host is remote, even if its `?ref=` is not known.
            Err(gap) if local_source(unit.folder(), gap.shape()).is_none() => Ok(Self::Remote),
            Err(gap) => Err(gap.opaque()),
        }
    }

    /// Returns the module's folder, if it is a local one apart from the unit's.
    pub fn local_folder(&self) -> Option<&Path> {
        match self {
            Self::Local(folder) => Some(folder),
            Self::UnitFolder | Self::Remote => None,
        }
    }
}

/// Returns the folder that a source names, or `None` if it has to be downloaded. A relative source
/// starts at `base`.
pub fn local_source(base: &Path, source: &str) -> Option<PathBuf> {
    let source = source.strip_prefix("file://").unwrap_or(source);
    let path = source.split_once('?').map_or(source, |(path, _query)| path);
    if starts_with_host(path) {
        return None;
    }
    Some(base.join(path).clean())
}

/// Whether a source starts as `github.com/`, `git::https:` or `git@host:` do.
fn starts_with_host(path: &str) -> bool {
    let first_segment = path.split('/').next().unwrap_or_default();
    let is_plainly_local = path.starts_with('.') || Path::new(path).is_absolute();
    first_segment.contains(['.', ':', '@']) && !is_plainly_local
}

#[cfg(test)]
mod tests {
    use super::local_source;
    use std::path::{Path, PathBuf};

    #[test]
    fn a_source_is_local_unless_it_starts_with_a_host() {
        let cases = [
            ("../modules//vpc", Some("/tree/modules/vpc")),
            ("modules/vpc?ref=v1.2", Some("/tree/app/modules/vpc")),
            ("file://../vpc", Some("/tree/vpc")),
            ("example.com/acme/modules//vpc", None),
            ("git::https://example.com/modules.git", None),
            ("git@example.com:acme/modules.git", None),
            ("tfr:///acme/vpc/any?version=1.0.0", None),
        ];
        for (source, expected) in cases {
            let folder = local_source(Path::new("/tree/app"), source);
            assert_eq!(folder, expected.map(PathBuf::from), "{source}");
        }
    }
}
