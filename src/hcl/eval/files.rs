//! The functions that look at files, through the host.

use super::Evaluator;
use crate::hcl::functions::{digests, paths};
use crate::hcl::parse::parse_template;
use crate::hcl::{ANY_SEGMENT, ANY_TEXT, Gap, Outcome, Source, Value, convert};
use base64::prelude::{BASE64_STANDARD, Engine};
use path_clean::PathClean;
use std::path::{Path, PathBuf};
use std::sync::Arc;

impl Evaluator<'_> {
    pub(super) fn call_file_function(&mut self, name: &str, args: &[Value]) -> Option<Outcome> {
        Some(match (name, args) {
            ("file", [path]) => self.read_text(path).map(|(_, text)| text.into()),
            ("filebase64", [path]) => self
                .read(path)
                .map(|(_, bytes)| BASE64_STANDARD.encode(bytes).into()),
            ("fileexists", [path]) => self
                .locate(path)
                .and_then(|path| self.host.is_file(&path))
                .map(Value::from),
            ("fileset", [folder, pattern]) => self.file_set(folder, pattern),
            ("templatefile", [path, variables]) => self.template_file(path, variables),
            ("pathexpand", [path]) => self.expand_home(path).map(Value::from),
            ("abspath", [path]) => self.absolute(path),
            (_, [path]) => {
                let digest = digests::by_name(name.strip_prefix("file")?)?;
                self.read(path).map(|(_, bytes)| digest(&bytes).into())
            }
            _ => return None,
        })
    }

    fn expand_home(&self, path: &Value) -> Result<String, Gap> {
        let path = path.to_text().map_err(Gap::opaque)?;
        match (path.strip_prefix('~'), self.host.home()) {
            (None, _) => Ok(path.to_string()),
            (Some(rest), Some(home)) if rest.is_empty() || rest.starts_with('/') => {
                Ok(paths::clean(&format!("{}/{rest}", home.display())))
            }
            _ => Err(Gap::unknown("the home folder is not known")),
        }
    }

    fn absolute(&self, path: &Value) -> Outcome {
        let path = path.to_text().map_err(Gap::opaque)?;
        if !Path::new(&*path).has_root() {
            return Err(Gap::unknown(
                "abspath() of a relative path depends on where the program is started",
            ));
        }
        Ok(paths::clean(&path).into())
    }

    fn locate(&self, path: &Value) -> Result<PathBuf, Gap> {
        if let Value::Gap(gap) = path {
            // The slashes in a file's name say nothing of its content.
            let hole = if gap.shape().contains(ANY_TEXT) {
                ANY_TEXT
            } else {
                ANY_SEGMENT
            };
            return Err(gap.clone().opaque().shaped(hole));
        }
        Ok(self
            .host
            .base_folder()
            .join(self.expand_home(path)?)
            .clean())
    }

    fn read(&self, path: &Value) -> Result<(PathBuf, Arc<[u8]>), Gap> {
        let path = self.locate(path)?;
        let bytes = self.host.read_file(&path)?;
        self.spend_bytes(bytes.len())?;
        Ok((path, bytes))
    }

    fn read_text(&self, path: &Value) -> Result<(PathBuf, String), Gap> {
        let (path, bytes) = self.read(path)?;
        let text = str::from_utf8(&bytes).map_err(|_| Gap::error("the file is not UTF-8 text"))?;
        Ok((path, text.into()))
    }

    fn file_set(&self, folder: &Value, pattern: &Value) -> Outcome {
        let pattern = paths::clean(&pattern.to_text().map_err(Gap::opaque)?);
        // Only the part of the tree that the pattern can reach is listed.
        let fixed = pattern[..pattern
            .find(['*', '?', '[', '{', '\\'])
            .unwrap_or(pattern.len())]
            .rfind('/');
        let (start, rest) = pattern.split_at(fixed.map_or(0, |slash| slash + 1));
        let glob = globset::GlobBuilder::new(rest)
            .literal_separator(true)
            .empty_alternates(true)
            .build();
        let matcher = glob
            .map_err(|error| Gap::unknown(error.to_string()))?
            .compile_matcher();
        let start = start.trim_start_matches('/');
        let files = self
            .host
            .files_below(&self.locate(folder)?.join(start).clean())?;
        self.host.budget().spend(files.len())?;
        let names = files.iter().filter(|file| matcher.is_match(file));
        convert::set(
            names
                .map(|file| format!("{start}{}", file.to_string_lossy().replace('\\', "/")).into())
                .collect(),
        )
    }

    fn template_file(&mut self, path: &Value, variables: &Value) -> Outcome {
        if self.sealed {
            return Err(Gap::error("a template cannot call templatefile()"));
        }
        let (path, text) = self.read_text(path)?;
        let mark = if text.starts_with('\u{feff}') {
            "\u{feff}"
        } else {
            ""
        };
        // A template's byte order mark is part of its text, so it gets a spare one to lose.
        let source = Source::new(path, format!("{mark}{text}"));
        let template = parse_template(&source)?;
        let variables = self.open(variables.clone()).map_err(Gap::opaque)?;
        let variables = variables.fields()?;
        let mut references = Vec::new();
        template.references(&mut references);
        if let Some(path) = references
            .iter()
            .find(|path| !variables.contains_key(path[0].as_str()))
        {
            return Err(Gap::error(format!(
                "the template needs the variable `{}`",
                path[0]
            )));
        }
        let bindings = variables
            .iter()
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect();
        Evaluator {
            bindings,
            sealed: true,
            guarded: self.guarded,
            ..Evaluator::new(self.host, &source)
        }
        .evaluate(&template)
    }
}
