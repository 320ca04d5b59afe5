//! Finds a unit's backend: in `remote_state`, in a generated or written file, and in `-backend-config`.

use super::config::{Run, Scope, field};
use super::module::{ModuleSource, WorkingFile, is_engine_file, is_override};
use super::parse_file;
use crate::backend::Layout;
use crate::backend::{BackendSettings, Location};
use crate::hcl::syntax::{Block, Body, Document};
use crate::hcl::{self, ANY_TEXT, Gap, Value, has_holes};
use path_clean::PathClean;
use std::path::Path;
use std::rc::Rc;

/// A kind of backend, and objects of arguments of which later ones win.
pub struct Declared {
    pub kind: Rc<str>,
    pub layers: Vec<Value>,
}

impl Declared {
    pub fn argument(&self, name: &str) -> Option<Value> {
        self.layers
            .iter()
            .rev()
            .find_map(|layer| field(layer, name))
    }

    pub fn locate(&self) -> (Location, BackendSettings) {
        Location::of(&self.kind, |name| self.argument(name))
    }

    /// Returns the name of the argument that gives the unit its place in the bucket.
    pub fn key_argument(&self) -> &'static str {
        Layout::of_kind(&self.kind).map_or("key", |layout| layout.key_argument())
    }

    /// The backend in one of the engine's files. `holes` says why its text has any.
    pub fn in_document(document: &Document, holes: Option<&Gap>) -> Result<Option<Self>, Gap> {
        let mut blocks = document
            .body
            .blocks_of("terraform")
            .flat_map(|terraform| &terraform.body.blocks);
        let Some(block) = blocks.find(|block| matches!(block.kind.as_str(), "backend" | "cloud"))
        else {
            return Ok(None);
        };
        let kind = if block.kind == "cloud" {
            "cloud"
        } else {
            block.label()
        };
        match holes.filter(|_| has_holes(kind)) {
            Some(gap) => Err(gap.clone().opaque()),
            None => Ok(Some(Self {
                kind: kind.into(),
                layers: vec![constants(document, &block.body, holes)?],
            })),
        }
    }
}

fn constants(document: &Document, body: &Body, holes: Option<&Gap>) -> Result<Value, Gap> {
    let fields = body.attributes.iter().map(|attribute| {
        let value = match (
            hcl::evaluate_constant(&document.source, &attribute.value),
            holes,
        ) {
            (Ok(Value::String(text)), Some(gap)) if has_holes(&text) => {
                Value::Gap(gap.clone().opaque().shaped(&*text))
            }
            (Ok(value), _) => value,
            // OpenTofu allows variables and locals here.
            (Err(gap), _) => {
                let unknown =
                    Gap::unknown("the backend block refers to a variable or a local of the module");
                Value::Gap(
                    gap.problem()
                        .place
                        .iter()
                        .fold(unknown.shaped(gap.shape()), |gap, place| {
                            gap.at(|| place.clone())
                        }),
                )
            }
        };
        (attribute.name.as_str().into(), value)
    });
    Value::object(fields.collect())
}

fn mentions_backend(text: &str) -> bool {
    text.contains("backend") || text.contains("cloud {")
}

impl Run<'_> {
    pub fn backend(&self, unit: &Scope) -> Result<Option<Declared>, Gap> {
        let declared = self.declared_backend(unit)?;
        let Some(mut declared) = declared else {
            return Ok(None);
        };
        let mut failure = None;
        self.each_block(unit, "terraform", "extra_arguments", |scope, block| {
            if let Err(gap) = self.add_init_arguments(unit, scope, block, &mut declared) {
                failure = Some(
                    gap.opaque()
                        .shaped(ANY_TEXT)
                        .at(|| scope.place(&block.span)),
                );
            }
        })?;
        failure.map_or(Ok(Some(declared)), Err)
    }

    fn declared_backend(&self, unit: &Scope) -> Result<Option<Declared>, Gap> {
        let remote_state = self.remote_state(unit).map_err(Gap::opaque)?;
        if remote_state.is_null() {
            return self.backend_in_files(unit, &self.module_source(unit)?, is_engine_file);
        }
        let kind = field(&remote_state, "backend")
            .ok_or_else(|| Gap::error("remote_state has no `backend`"))?;
        let config = field(&remote_state, "config").unwrap_or(Value::Null);
        let own = Declared {
            kind: kind.to_text().map_err(Gap::opaque)?,
            layers: vec![config.clone()],
        };

        if let Some(generate) = field(&remote_state, "generate") {
            let text = |name: &str| {
                field(&generate, name)
                    .and_then(|value| value.to_text().ok())
                    .unwrap_or_default()
            };
            let (file, skips) = (
                hcl::clean_slash_path(&text("path")),
                &*text("if_exists") == "skip",
            );
            let source = if skips {
                self.module_source(unit)?
            } else {
                ModuleSource::Own
            };
            let wins = |name: &str| {
                if name == file {
                    skips
                } else {
                    is_override(name)
                }
            };
            return Ok(Some(
                self.backend_in_files(unit, &source, wins)?.unwrap_or(own),
            ));
        }

        // Without `generate` the settings are passed as flags, and a backend block supplies the rest.
        let place = own.key_argument();
        if own.argument(place).is_some() && !matches!(own.locate().0, Location::Unresolved(..)) {
            return Ok(Some(own));
        }
        let source = self.module_source(unit)?;
        match self.backend_in_files(unit, &source, is_engine_file)? {
            Some(mut written) => {
                written.layers.push(config);
                Ok(Some(written))
            }
            None if matches!(source, ModuleSource::Remote) && own.argument(place).is_none() => {
                let gap = Gap::unknown(format!(
                    "the backend's `{place}` may be set in the remote module"
                ));
                let rest = Value::object([(place.into(), Value::Gap(gap))].into())?;
                Ok(Some(Declared {
                    layers: vec![rest, config],
                    ..own
                }))
            }
            None => Ok(Some(own)),
        }
    }

    fn backend_in_files(
        &self,
        unit: &Scope,
        source: &ModuleSource,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<Option<Declared>, Gap> {
        let mut files: Vec<_> = self
            .working_files(unit, source, wanted)?
            .into_iter()
            .collect();
        // An override beats the others, as OpenTofu's own file beats the one that it shares with Terraform.
        files.sort_by_key(|(name, file)| {
            (
                is_override(name),
                name.contains(".tofu"),
                matches!(file, WorkingFile::Generated(_)),
            )
        });
        let mut doubt = None;
        for (name, file) in files.iter().rev() {
            match self.backend_in_file(&unit.folder.join(name), file) {
                Ok(None) => {}
                Ok(found) => return Ok(found),
                Err(gap) if is_override(name) => return Err(gap),
                // A module has one backend, so a file that we cannot read matters only if no other has it.
                Err(gap) => doubt = Some(gap),
            }
        }
        doubt.map_or(Ok(None), Err)
    }

    fn backend_in_file(&self, path: &Path, file: &WorkingFile) -> Result<Option<Declared>, Gap> {
        let generated = match file {
            WorkingFile::Generated(generated) => generated,
            WorkingFile::Written(path)
                if mentions_backend(&String::from_utf8_lossy(&self.bytes(path)?)) =>
            {
                return Declared::in_document(
                    &*self.around.file_cache.document(self.around.files, path)?,
                    None,
                );
            }
            WorkingFile::Written(_) => return Ok(None),
        };
        let contents = self
            .generated_argument(generated, "contents")
            .unwrap_or(Ok("".into()))
            .and_then(|c| c.to_text());
        let (text, holes) = match &contents {
            Ok(text) => (&**text, None),
            Err(gap) => (gap.shape(), Some(gap)),
        };
        let is_all_hole = holes.is_some() && text.trim().chars().count() == 1;
        if !mentions_backend(text) && !is_all_hole {
            return Ok(None);
        }
        match (parse_file(path, text.as_bytes()), holes) {
            (Ok(document), _) => Declared::in_document(&document, holes),
            (Err(_), Some(gap)) => Err(gap.clone().opaque()),
            (Err(gap), None) => Err(gap),
        }
    }

    /// Adds what one `extra_arguments` block passes to `init`.
    fn add_init_arguments(
        &self,
        unit: &Scope,
        scope: &Scope,
        block: &Block,
        declared: &mut Declared,
    ) -> Result<(), Gap> {
        let argument = |name: &str| self.argument(scope, &block.body, name).map(Value::deferred);
        let for_init = argument("commands").map_or(Ok(Vec::new()), |commands| commands.texts());
        let for_init = for_init.map(|commands| commands.iter().any(|command| &**command == "init"));
        if matches!(for_init, Ok(false)) {
            return Ok(());
        }
        let mut words = Vec::new();
        let variables = argument("env_vars").filter(|variables| variables.fields().is_ok());
        if let Some(value) = variables.and_then(|variables| field(&variables, "TF_CLI_ARGS_init")) {
            words.extend(
                shlex::split(&value.to_text()?)
                    .unwrap_or_default()
                    .into_iter()
                    .map(Value::from),
            );
        }
        if let Some(arguments) = argument("arguments") {
            words.extend_from_slice(arguments.items()?);
        }
        let mut words = words.iter().map(|word| {
            word.to_text()
                .map_or_else(|gap| (gap.shape().into(), Some(gap)), |text| (text, None))
        });
        while let Some((word, gap)) = words.next() {
            let (setting, gap) = match word.trim_start_matches('-').strip_prefix("backend-config") {
                Some("") => words.next().unwrap_or_default(),
                Some(rest) => (rest.trim_start_matches('=').into(), gap),
                None => match gap.filter(|_| word.starts_with(ANY_TEXT)) {
                    Some(gap) => return Err(gap),
                    None => continue,
                },
            };
            for_init.clone()?;
            declared
                .layers
                .push(self.backend_config(unit, &setting, gap)?);
        }
        Ok(())
    }

    /// `key=value`, or the name of a file of settings.
    fn backend_config(
        &self,
        unit: &Scope,
        setting: &str,
        holes: Option<Gap>,
    ) -> Result<Value, Gap> {
        match (
            setting.split_once('=').filter(|(name, _)| !has_holes(name)),
            holes,
        ) {
            (Some((name, value)), holes) => {
                let value =
                    holes.map_or(value.into(), |gap| Value::Gap(gap.opaque().shaped(value)));
                Value::object([(name.into(), value)].into())
            }
            (None, Some(gap)) => Err(gap),
            (None, None) => {
                let mut file = unit.folder.join(setting).clean();
                if let (None, ModuleSource::Local(module)) =
                    (self.entry(&file), self.module_source(unit)?)
                {
                    file = module.join(setting).clean();
                }
                let document = parse_file(&file, &self.bytes(&file)?)?;
                constants(&document, &document.body, None)
            }
        }
    }
}
