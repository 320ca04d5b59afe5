//! A block that is yet to be written.

use crate::base::paths::relative_name;
use crate::config::{SETTINGS_FILE, Source};
use crate::hcl::quote;
use crate::terragrunt::{Tree, is_within};
use jiff::civil::Date;
use path_clean::PathClean;
use std::path::Path;

/// A block's text, and the file that it belongs in.
#[derive(Debug, PartialEq, Eq)]
pub struct Draft {
    /// The file's path from the tree's root. It need not exist yet.
    pub file: String,
    /// Each line ends in a line feed.
    pub text: String,
}

impl Draft {
    /// Spells a `moved` block for the file in `folder`. Every path is given from the tree's root.
    pub(super) fn moved(folder: &str, from: &Source, to: &str) -> Self {
        let fields = [("from", source(folder, from)), ("to", path(folder, to))];
        Self::new(folder, "moved", &fields)
    }

    /// Spells a `removed` block for the file in `folder`.
    pub(super) fn removed(folder: &str, from: &Source, destroy: bool) -> Self {
        let fields = [
            ("from", source(folder, from)),
            ("destroy", destroy.to_string()),
        ];
        Self::new(folder, "removed", &fields)
    }

    /// Spells an `acknowledged` block that matches just one address, whatever is in that.
    pub(super) fn acknowledged(folder: &str, address: &str, reason: &str, until: Date) -> Self {
        let pieces: Vec<String> = address.split('\\').map(globset::escape).collect();
        let fields = [
            ("state", quote(&pieces.join(r"\\"))),
            ("reason", quote(reason)),
            ("until", quote(&until.to_string())),
        ];
        Self::new(folder, "acknowledged", &fields)
    }

    /// Aligns the `=` signs, as `terragrunt hcl fmt` does.
    fn new(folder: &str, kind: &str, fields: &[(&str, String)]) -> Self {
        let width = fields.iter().map(|(key, _)| key.len()).max().unwrap_or(0);
        let mut text = format!("{kind} {{\n");
        for (key, value) in fields {
            text += &format!("  {key:width$} = {value}\n");
        }
        Self {
            file: file_in(folder),
            text: text + "}\n",
        }
    }
}

/// Returns the path of a folder's configuration file.
pub(super) fn file_in(folder: &str) -> String {
    match folder {
        "." => SETTINGS_FILE.into(),
        _ => format!("{folder}/{SETTINGS_FILE}"),
    }
}

/// Returns the folder of the nearest configuration file at or above a path, or else the root. That
/// file's owners are the ones who should review a block about the path.
pub fn home_of(tree: &Tree, path: &str) -> String {
    let folders = tree.settings.folders();
    let names = folders.map(|folder| relative_name(&tree.root, folder));
    let nearest = names.filter(|folder| is_within(path, folder)).last();
    nearest.unwrap_or_else(|| ".".into())
}

/// Returns the lowest path that is or holds each of some paths. That of none is the root.
pub fn common_folder<'a>(paths: impl IntoIterator<Item = &'a str>) -> &'a str {
    let widen = |mut folder: &'a str, path: &'a str| {
        while !is_within(path, folder) {
            folder = folder.rsplit_once('/').map_or(".", |(above, _)| above);
        }
        folder
    };
    paths.into_iter().reduce(widen).unwrap_or(".")
}

fn source(folder: &str, from: &Source) -> String {
    match from {
        Source::Path(from) => path(folder, from),
        Source::Address(address) => quote(&address.url()),
    }
}

fn path(folder: &str, path: &str) -> String {
    let rooted = |path: &str| Path::new("/").join(path).clean();
    quote(&relative_name(&rooted(folder), &rooted(path)))
}
