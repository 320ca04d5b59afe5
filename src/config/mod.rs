//! `.tgorphan.hcl`.

use crate::backend::{Address, Bucket};
use crate::backend::{Scheme, StateRef};
use crate::base::Notice;
use crate::base::paths::{folder_of, relative_name};
use crate::base::text::glob;
use crate::base::{Error, Result};
use crate::files::{Disk, Files};
use crate::hcl::file::{source_of, unreadable};
use crate::hcl::syntax::{Attribute, Block, Document};
use crate::hcl::{self, Gap, Place, Value};
use crate::tfstate::Selector;
use globset::GlobMatcher;
use path_clean::PathClean;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const FILE_NAME: &str = ".tgorphan.hcl";
const KEYS: &str = "The keys are ignore_states, ignore_units, other_trees, buckets, keep and backups. \
                    `environment \"NAME\"` blocks take env and features.";

#[derive(Default)]
pub struct Settings {
    /// The folder of the file, if there is one.
    pub folder: Option<PathBuf>,
    ignore_states: Vec<Glob>,
    ignore_units: Vec<Glob>,
    pub other_trees: Vec<PathBuf>,
    pub buckets: Vec<Bucket>,
    pub keep: Vec<Selector>,
    pub backups: Option<Address>,
    pub environments: Vec<NamedEnvironment>,
}

#[derive(Default)]
pub struct NamedEnvironment {
    pub name: String,
    pub env: BTreeMap<String, String>,
    pub features: BTreeMap<String, String>,
}

/// Matches a name, and everything below what it matches where it ends in `/**` or `/`.
struct Glob {
    whole: GlobMatcher,
    folder: Option<GlobMatcher>,
}

impl Glob {
    fn new(text: &str) -> Result<Self, Gap> {
        let compile = |text: &str| glob(text).map_err(|error| Gap::error(error.to_string()));
        let text = text.strip_prefix("./").unwrap_or(text);
        let text = if text.ends_with('/') {
            format!("{text}**")
        } else {
            text.into()
        };
        Ok(Self {
            whole: compile(&text)?,
            folder: text.strip_suffix("/**").map(compile).transpose()?,
        })
    }

    fn names_exactly(&self, name: &str) -> bool {
        self.whole.glob().glob() == name
    }

    fn is_whole_folder(&self, name: &str) -> bool {
        self.folder
            .as_ref()
            .is_some_and(|folder| folder.is_match(name))
    }
}

impl Settings {
    /// Reads the nearest file at or above a folder.
    pub fn find(start: &Path) -> Result<Self> {
        let Some(path) = start
            .ancestors()
            .map(|folder| folder.join(FILE_NAME))
            .find(|path| path.exists())
        else {
            return Ok(Self::default());
        };
        let settings = parse(&path).and_then(|document| Self::read(&document, folder_of(&path)));
        settings.map_err(|gap| {
            let notice = Notice::error(format!("{FILE_NAME}: {}", gap.problem().reason));
            Error::new(match &gap.problem().place {
                Some(place) => notice.at(
                    &relative_name(start, &path),
                    &place.source.text,
                    place.span.clone(),
                ),
                None => notice,
            })
        })
    }

    fn read(document: &Document, folder: &Path) -> Result<Self, Gap> {
        let mut settings = Self {
            folder: Some(folder.into()),
            ..Self::default()
        };
        for attribute in &document.body.attributes {
            with_value(document, attribute, |value| {
                settings.set(&attribute.name, value, folder)
            })?;
        }
        for block in &document.body.blocks {
            let at_block = |gap: Gap| gap.at(|| Place::new(&document.source, &block.span));
            let environment = read_environment(document, block).map_err(at_block)?;
            if settings
                .environments
                .iter()
                .any(|other| other.name == environment.name)
            {
                return Err(at_block(Gap::error(format!(
                    "there are two environments named `{}`",
                    environment.name
                ))));
            }
            settings.environments.push(environment);
        }
        Ok(settings)
    }

    fn set(&mut self, key: &str, value: &Value, folder: &Path) -> Result<(), Gap> {
        fn each<T>(list: &Value, read: impl Fn(&str) -> Result<T, Gap>) -> Result<Vec<T>, Gap> {
            list.texts()?.iter().map(|text| read(text)).collect()
        }
        let gs = |url: &str| {
            Address::parse(url.trim_end_matches('/')).ok_or_else(|| {
                Gap::error(format!(
                    "`{url}` does not start with {}",
                    Scheme::scanned_prefixes()
                ))
            })
        };
        match key {
            "ignore_states" => {
                self.ignore_states = each(value, |glob| match glob.split_once("://") {
                    Some((_, rest)) if !rest.contains('/') && rest != "**" => {
                        Glob::new(&format!("{glob}/**"))
                    }
                    None if !glob.starts_with("**") => {
                        Err(Gap::error(format!("`{glob}` has no scheme, such as gs://")))
                    }
                    _ => Glob::new(glob),
                })?;
            }
            "ignore_units" => self.ignore_units = each(value, Glob::new)?,
            "other_trees" => {
                self.other_trees = each(value, |path| {
                    dunce::canonicalize(folder.join(path).clean()).map_err(|error| {
                        Gap::error(format!("cannot open the other tree `{path}`: {error}"))
                    })
                })?;
            }
            "buckets" => {
                self.buckets = each(value, |url| match gs(url)? {
                    address if address.object.is_empty() => Ok(address.bucket),
                    _ => Err(Gap::error(format!("`{url}` names more than a bucket"))),
                })?;
            }
            "keep" => {
                self.keep = each(value, |text| {
                    Selector::policy(text).map_err(|e| Gap::error(e.to_string()))
                })?
            }
            "backups" => self.backups = Some(gs(&value.to_text()?)?),
            _ => return Err(unknown_key(key)),
        }
        Ok(())
    }

    pub fn ignores_folder(&self, unit_folder: &Path) -> bool {
        let Some(folder) = self
            .folder
            .as_ref()
            .filter(|_| !self.ignore_units.is_empty())
        else {
            return false;
        };
        let name = relative_name(folder, unit_folder);
        self.ignore_units
            .iter()
            .any(|glob| glob.whole.is_match(&name) || glob.is_whole_folder(&name))
    }

    pub fn ignores_state(&self, state: &StateRef) -> bool {
        let address = &state.address;
        // A unit's folder stands for its workspaces, as it does for `--unit`.
        let folder = address
            .bucket
            .object(state.spelled_key().trim_end_matches('/'));
        self.ignore_states
            .iter()
            .any(|glob| glob.whole.is_match(address.url()) || glob.names_exactly(&folder.url()))
    }

    pub fn ignores_bucket(&self, bucket: &Bucket) -> bool {
        // A glob that covers the scheme's folder, as `s3://**` does, covers each bucket in it.
        let (url, scheme) = (bucket.url(), format!("{}:/", bucket.scheme.name()));
        self.ignore_states
            .iter()
            .any(|glob| glob.is_whole_folder(&url) || glob.is_whole_folder(&scheme))
    }
}

fn parse(path: &Path) -> Result<Document, Gap> {
    let disk = Disk::default();
    let bytes = disk.read(path).map_err(|error| unreadable(path, &error))?;
    Ok(hcl::parse(source_of(&disk.origin(path), &bytes)?)?)
}

fn unknown_key(key: &str) -> Gap {
    Gap::error(format!("`{key}` is not a known key. {KEYS}"))
}

fn with_value(
    document: &Document,
    attribute: &Attribute,
    use_value: impl FnOnce(&Value) -> Result<(), Gap>,
) -> Result<(), Gap> {
    let value = hcl::evaluate_constant(&document.source, &attribute.value)?;
    use_value(&value).map_err(|gap| gap.at(|| Place::new(&document.source, &attribute.value.span)))
}

fn read_environment(document: &Document, block: &Block) -> Result<NamedEnvironment, Gap> {
    if block.kind != "environment" {
        return Err(unknown_key(&block.kind));
    }
    if block.labels.len() != 1 || !block.body.blocks.is_empty() {
        return Err(Gap::error(
            "an environment block takes one name, and holds no blocks",
        ));
    }
    let mut environment = NamedEnvironment {
        name: block.label().into(),
        ..NamedEnvironment::default()
    };
    for attribute in &block.body.attributes {
        with_value(document, attribute, |value| {
            let target = match attribute.name.as_str() {
                "env" => &mut environment.env,
                "features" => &mut environment.features,
                other => return Err(unknown_key(other)),
            };
            for (name, value) in value.fields()? {
                target.insert(name.to_string(), value.to_text()?.to_string());
            }
            Ok(())
        })?;
    }
    Ok(environment)
}
