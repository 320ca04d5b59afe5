//! Terragrunt's `--source-map`, which puts a local checkout in the place of a remote repository.

use std::collections::BTreeMap;

/// The variables that stand for `--source-map`. The second is the older spelling.
pub const SOURCE_MAP_VARIABLES: [&str; 2] = ["TG_SOURCE_MAP", "TERRAGRUNT_SOURCE_MAP"];

/// What replaces each repository, by its URL without a query.
#[derive(Clone, Default)]
pub struct SourceMap(BTreeMap<String, String>);

impl SourceMap {
    /// Reads `SOURCE=DEST` entries with commas between them. One with no `=` is left out.
    pub fn parse(entries: &str) -> Self {
        let pairs = entries.split(',').filter_map(split_entry);
        Self(pairs.map(|(from, to)| (from.into(), to.into())).collect())
    }

    /// Returns the source that Terragrunt would use in the place of this one, if the map has any.
    ///
    /// The query goes, and with it the `ref`. The folder after `//` stays. Where there is none,
    /// Terragrunt takes the repository's own name for it.
    pub fn replacement_for(&self, source: &str) -> Option<String> {
        let location = source.split('?').next()?;
        let after_scheme = location.find("://").map_or(0, |start| start + "://".len());
        let (repository, folder) = match location[after_scheme..].find("//") {
            Some(length) => location.split_at(after_scheme + length),
            None => (location, ""),
        };
        let checkout = self.0.get(repository)?.trim_end_matches(['/', '\\']);
        let folder = match folder.trim_start_matches('/') {
            "" => repository.rsplit('/').next()?.split('.').next()?,
            folder => folder,
        };
        Some(format!("{checkout}//{folder}"))
    }
}

/// Splits an entry at its first `=` that is not that of a `?ref=`.
fn split_entry(entry: &str) -> Option<(&str, &str)> {
    let mut signs = entry.match_indices('=').map(|(position, _)| position);
    let position = signs.find(|&position| !entry[..position].ends_with("?ref"))?;
    Some((entry[..position].trim(), entry[position + 1..].trim()))
}

#[cfg(test)]
mod tests {
    use super::SourceMap;

    #[test]
    fn a_repository_is_replaced_only_under_its_exact_url() {
        let map = SourceMap::parse("git::https://example.com/c.git=/work/c/,example.com/a/b=../b");
        let cases = [
            (
                "git::https://example.com/c.git//units/db?ref=v1",
                Some("/work/c//units/db"),
            ),
            ("git::https://example.com/c.git?ref=v1", Some("/work/c//c")),
            ("example.com/a/b//x", Some("../b//x")),
            ("git::ssh://example.com/c.git//units/db", None),
            ("example.com/a/b/x", None),
            ("../units/db", None),
        ];
        for (source, expected) in cases {
            assert_eq!(map.replacement_for(source).as_deref(), expected, "{source}");
        }
    }
}
