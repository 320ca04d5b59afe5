//! Reads a CODEOWNERS file as GitHub or GitLab does.

use crate::base::text::glob;
use crate::files::Files;
use globset::GlobMatcher;
use regex::Regex;
use std::path::Path;
use std::sync::LazyLock;

/// The first of these that exists counts. Each forge ignores the other's folder.
const PLACES: [&str; 4] = [
    ".github/CODEOWNERS",
    "CODEOWNERS",
    "docs/CODEOWNERS",
    GITLAB_PLACE,
];
const GITLAB_PLACE: &str = ".gitlab/CODEOWNERS";

/// A heading of GitLab's, such as `^[Name][2] @default-owner`.
static SECTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\^?\[([^\]]+)\](?:\[\d+\])?(\s.*|)$").expect("the pattern is valid")
});
/// A pattern, in which a backslash escapes a space, and then the rest of the line.
static ENTRY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^((?:\\.|\S)+)(.*)$").expect("the pattern is valid"));

#[derive(Clone, Copy, PartialEq, Eq)]
enum Forge {
    GitHub,
    GitLab,
}

/// The text of a repository's CODEOWNERS file.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct CodeOwnersFile {
    text: String,
    is_gitlabs: bool,
}

impl CodeOwnersFile {
    /// Reads the file of the repository at `root`. With none, the text is empty.
    pub fn find(files: &dyn Files, root: &Path) -> Self {
        let read = |place: &'static str| Some((place, files.read(&root.join(place)).ok()?));
        let (place, bytes) = PLACES.into_iter().find_map(read).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        Self {
            text: text.trim_start_matches('\u{feff}').into(),
            is_gitlabs: place == GITLAB_PLACE || files.is_file(&root.join(".gitlab-ci.yml")),
        }
    }
}

/// The entries of one file. A line that cannot be read is skipped, as the forges do.
pub struct CodeOwners {
    /// Each name in small letters, with its entries. GitHub's files are one section with no name.
    sections: Vec<(String, Vec<Entry>)>,
}

/// One line that gives some paths their owners.
pub struct Entry {
    pub pattern: String,
    pub owners: Vec<String>,
    globs: Vec<GlobMatcher>,
    /// Whether it is one of GitLab's `!path`, which no other entry of its section can undo.
    is_exclusion: bool,
}

impl CodeOwners {
    /// Parses a file. One with sections is GitLab's, wherever it lies.
    pub fn parse(file: &CodeOwnersFile) -> Self {
        let lines = file.text.lines().map(str::trim);
        let lines = lines.filter(|line| !line.starts_with('#'));
        let is_gitlabs = file.is_gitlabs || lines.clone().any(|line| SECTION.is_match(line));
        let forge = if is_gitlabs {
            Forge::GitLab
        } else {
            Forge::GitHub
        };

        let mut sections = vec![(String::new(), Vec::new())];
        let mut current = 0;
        let mut default_owners = Vec::new();
        for line in lines {
            let Some(heading) = SECTION.captures(line) else {
                sections[current]
                    .1
                    .extend(Entry::read(line, forge, &default_owners));
                continue;
            };
            let name = heading[1].to_lowercase();
            default_owners = owners_in(&heading[2]);
            current = sections
                .iter()
                .position(|(other, _)| *other == name)
                .unwrap_or_else(|| {
                    sections.push((name, Vec::new()));
                    sections.len() - 1
                });
        }
        Self { sections }
    }

    /// Returns the entries that count for a file: the last that matches in each section.
    pub fn entries_for(&self, file: &str) -> Vec<&Entry> {
        let mut counting = Vec::new();
        for (_, entries) in &self.sections {
            let matching: Vec<&Entry> = entries.iter().filter(|it| it.matches(file)).collect();
            if !matching.iter().any(|entry| entry.is_exclusion) {
                counting.extend(matching.last());
            }
        }
        counting
    }

    /// Whether some entry has just this pattern.
    pub fn has_pattern(&self, pattern: &str) -> bool {
        let mut entries = self.sections.iter().flat_map(|(_, entries)| entries);
        entries.any(|entry| entry.pattern == pattern)
    }
}

impl Entry {
    fn read(line: &str, forge: Forge, default_owners: &[String]) -> Option<Self> {
        let parts = ENTRY.captures(line)?;
        let excluded = parts[1].strip_prefix('!');
        if excluded.is_some() && forge == Forge::GitHub {
            return None;
        }
        let mut owners = owners_in(&parts[2]);
        if owners.is_empty() {
            owners = default_owners.into();
        }
        let globs = globs_for(excluded.unwrap_or(&parts[1]), forge);
        Some(Self {
            pattern: parts[1].into(),
            owners,
            globs: globs
                .iter()
                .map(|text| glob(text).ok())
                .collect::<Option<_>>()?,
            is_exclusion: excluded.is_some(),
        })
    }

    fn matches(&self, file: &str) -> bool {
        self.globs.iter().any(|glob| glob.is_match(file))
    }
}

/// Returns the users, teams and addresses before any comment.
fn owners_in(text: &str) -> Vec<String> {
    let words = text
        .split_whitespace()
        .take_while(|word| !word.starts_with('#'));
    words
        .filter(|word| word.contains('@'))
        .map(String::from)
        .collect()
}

/// Returns the globs of the files that a pattern covers.
fn globs_for(pattern: &str, forge: Forge) -> Vec<String> {
    let path = pattern.trim_matches('/');
    if path.is_empty() {
        return vec!["**".into()];
    }
    let starts_at_root = pattern.starts_with('/') || (forge == Forge::GitHub && path.contains('/'));
    let named = if starts_at_root {
        path.into()
    } else {
        format!("**/{path}")
    };
    let inside = format!("{named}/**");
    // On GitHub a folder needs no slash at its end, but `docs/*` does not reach into subfolders.
    let may_be_folder = forge == Forge::GitHub && !path.ends_with("/*");
    if pattern.ends_with('/') {
        vec![inside]
    } else if may_be_folder {
        vec![named, inside]
    } else {
        vec![named]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_forge_is_read_by_its_own_rules() {
        // A file, and the owners that it gives to `live/my ml/gpu/terragrunt.hcl`.
        let cases = [
            (
                "* @a\n/live/ @b c@example.invalid # @not",
                "@b c@example.invalid",
            ),
            ("/live/ @b\r\n* @a\r\n", "@a"),
            ("* @a\n/live", ""),
            ("* @a\n/live/* @b", "@a"),
            ("gpu @b", "@b"),
            ("gpu/ @b", "@b"),
            ("/gpu/ @b", ""),
            ("my\\ ml/gpu/ @b", ""),
            ("/live/my\\ ml @b", "@b"),
            ("**/gpu @b", "@b"),
            ("/live/**/*.hcl @b", "@b"),
            ("/Live/ @b", ""),
            ("* @a\n!/live/ @b\n# * @c", "@a"),
            (
                "* @a\n[Infra][2] @b\n/live/\n^[Data] @c\ngpu/ @d",
                "@a @b @d",
            ),
            ("[Infra]\n* @a\n[Docs]\n[infra]\nmy\\ ml/gpu/ @b", "@b"),
            ("[Infra]\n!/live/\n* @a", ""),
            ("[Infra]\n/live @a", ""),
        ];
        for (text, expected) in cases {
            let file = CodeOwnersFile {
                text: text.into(),
                is_gitlabs: false,
            };
            let parsed = CodeOwners::parse(&file);
            let entries = parsed.entries_for("live/my ml/gpu/terragrunt.hcl");
            let owners = Vec::from_iter(entries.iter().flat_map(|it| it.owners.clone()));
            assert_eq!(owners.join(" "), expected, "{text}");
        }
    }
}
