//! Terragrunt's built-in functions. None runs a command or leaves the machine.

use super::VALUES_FILE;
use super::names::{Frame, Lazy, any_value};
use crate::base::paths::{folder_of, relative_name, slashed};
use crate::files::Entry;
use crate::hcl::{self, ANY_SEGMENT, ANY_TEXT, Cause, Fields, Gap, Kind, Outcome, Value};
use crate::terragrunt::site::JSON_UNIT_FILE;
use crate::terragrunt::{UNIT_FILE, trace};
use path_clean::PathClean;
use std::path::{Path, PathBuf};
use std::rc::Rc;

fn impure(name: &str, why: &str) -> Outcome {
    Err(Gap::unknown(format!("{name}() {why}")).because(Cause::Impure))
}

fn text(value: &Value) -> Result<Rc<str>, Gap> {
    value.to_text().map_err(|gap| {
        // The slashes in a name say nothing of what is found under it.
        let hole = if gap.shape().contains(ANY_TEXT) {
            ANY_TEXT
        } else {
            ANY_SEGMENT
        };
        gap.opaque().shaped(hole)
    })
}

impl Frame<'_> {
    pub(super) fn call_built_in(
        &self,
        name: &str,
        args: &[Value],
        guarded: bool,
    ) -> Option<Outcome> {
        let folder = &self.scope.folder;
        let words = |text: &str| Value::string_list(text.split(' '));
        Some(match (name, args) {
            ("find_in_parent_folders", [] | [_] | [_, _]) => {
                self.find_in_parents(args.first(), args.get(1))
            }
            ("path_relative_to_include", _) => self.include_folder(args).map(|parent| {
                let relative = relative_name(&parent, folder);
                self.run
                    .observed
                    .borrow_mut()
                    .relative_paths
                    .push(relative.clone());
                relative.into()
            }),
            ("path_relative_from_include", _) => self
                .include_folder(args)
                .map(|parent| relative_name(folder, &parent).into()),
            ("get_parent_terragrunt_dir", _) => self
                .include_folder(args)
                .map(|parent| slashed(&parent).into()),
            ("get_terragrunt_dir", []) => Ok(slashed(folder).into()),
            ("get_original_terragrunt_dir", []) => Ok(slashed(&self.run.scope(0).folder).into()),
            ("get_repo_root", []) => self.repository_root().map(|root| slashed(root).into()),
            ("get_path_from_repo_root", []) => self
                .repository_root()
                .map(|root| relative_name(root, folder).into()),
            ("get_path_to_repo_root", []) => self
                .repository_root()
                .map(|root| relative_name(folder, root).into()),
            ("get_env", [name] | [name, _]) => self.environment_variable(name, args.get(1)),
            ("read_terragrunt_config", [path] | [path, _]) => {
                self.read_config(path, args.get(1), guarded)
            }
            ("read_tfvars_file", [path]) => self.read_tfvars(path),
            ("mark_as_read", [path]) => path.known(),
            ("get_platform", []) if self.run.around.open => Err(any_value("the platform")),
            ("get_platform", []) => {
                self.run
                    .observed
                    .borrow_mut()
                    .variables
                    .insert("the platform".into());
                Ok(std::env::consts::OS.replace("macos", "darwin").into())
            }
            ("get_terragrunt_source_cli_flag", []) => Ok(self
                .run
                .around
                .variables
                .environment
                .first(&["TG_SOURCE", "TERRAGRUNT_SOURCE"])
                .unwrap_or("")
                .into()),
            ("get_terraform_commands_that_need_vars", []) => {
                words("apply console destroy import plan push refresh")
            }
            ("get_terraform_commands_that_need_locking", []) => {
                words("apply destroy import plan refresh taint untaint")
            }
            ("get_terraform_commands_that_need_input", []) => {
                words("apply import init plan refresh")
            }
            ("get_terraform_commands_that_need_parallelism", []) => words("apply plan destroy"),
            ("get_terraform_command" | "get_terraform_cli_args" | "get_working_dir", _) => {
                impure(name, "depends on the run")
            }
            ("run_cmd", _) => impure(name, "would run a command"),
            ("sops_decrypt_file", _) => impure(name, "needs a secret"),
            _ if name.starts_with("get_aws_") => impure(name, "needs a call to AWS"),
            _ => return None,
        })
    }

    fn find_in_parents(&self, name: Option<&Value>, fallback: Option<&Value>) -> Outcome {
        let name = name.map(text).transpose()?.filter(|name| !name.is_empty());
        let names = name
            .as_deref()
            .map_or(vec![JSON_UNIT_FILE, UNIT_FILE], |name| {
                vec![name.trim_start_matches('/')]
            });
        for folder in self.scope.folder.ancestors().skip(1) {
            for name in &names {
                let candidate = if name.contains('/') || matches!(*name, "." | "..") {
                    folder.join(name).clean()
                } else {
                    folder.join(name)
                };
                if self.run.entry(&candidate).is_some() {
                    return Ok(slashed(&candidate).into());
                }
            }
        }
        let wanted = names[names.len() - 1];
        let absent = || {
            Gap::error(format!("no parent folder holds {wanted}"))
                .because(Cause::MissingFile(wanted.into()))
        };
        Ok(Value::String(fallback.ok_or_else(absent)?.to_text()?))
    }

    /// The folder of the included file that the three include functions measure against.
    fn include_folder(&self, args: &[Value]) -> Result<PathBuf, Gap> {
        if self.scope.includer.is_some() {
            return Ok(folder_of(&self.scope.file).into());
        }
        let includes = self.run.includes(self.scope)?;
        let include = match (&includes[..], args) {
            ([], _) => return Ok(self.scope.folder.clone()),
            ([only], _) => only,
            (_, [label]) => {
                let label = text(label)?;
                let named = includes.iter().find(|include| *include.label == *label);
                named.ok_or_else(|| Gap::error(format!("no include is named `{label}`")))?
            }
            _ => {
                return Err(Gap::error(
                    "with several includes, this function needs the name of one",
                ));
            }
        };
        Ok(folder_of(&include.scope.file).into())
    }

    fn repository_root(&self) -> Result<&Path, Gap> {
        let root = self
            .scope
            .folder
            .ancestors()
            .find(|folder| self.run.around.files.entry(&folder.join(".git")).is_some());
        // Where the tree is deployed it is in a repository, so no `try` may take its fallback here.
        root.ok_or_else(|| Gap::unknown("this folder is not in a git repository"))
    }

    fn environment_variable(&self, name: &Value, default: Option<&Value>) -> Outcome {
        let (name, around) = (text(name)?, &self.run.around);
        self.run
            .observed
            .borrow_mut()
            .variables
            .insert(name.to_string());
        if around.open && !around.environments.listed_variables.contains(&*name) {
            return Err(any_value(&name));
        }
        match (around.variables.environment.get(&name), default) {
            (Some(value), _) => Ok(value.into()),
            (None, Some(default)) => default.to_text().map(Value::String),
            (None, None) => Err(Gap::error(format!("{name} is not set"))
                .because(Cause::UnsetVariable(name.to_string()))),
        }
    }

    fn read_config(&self, path: &Value, default: Option<&Value>, guarded: bool) -> Outcome {
        let run = self.run;
        let mut file = self.scope.folder.join(&*text(path)?).clean();
        if run.entry(&file) == Some(Entry::Folder) {
            file.push(if run.entry(&file.join(JSON_UNIT_FILE)).is_some() {
                JSON_UNIT_FILE
            } else {
                UNIT_FILE
            });
        }
        if run.entry(&file).is_none() {
            return default.map_or_else(|| Err(crate::hcl::file::missing(&file)), Value::known);
        }
        if file.ends_with(VALUES_FILE) {
            return run.values(&file);
        }
        let scope = run.open(&file, None)?;
        // Terragrunt evaluates the whole file. Only where a `try` would turn its failure into a value must we too.
        for section in ["locals", "inputs"].into_iter().filter(|_| guarded) {
            let value = run
                .section(&scope, section)
                .unwrap_or(Ok(Value::Null))
                .and_then(|value| run.detach(&value));
            let gaps = value.unwrap_or_else(Value::Gap).gaps();
            if let Some(gap) = gaps.into_iter().find(|gap| gap.kind() != Kind::Unknown) {
                return Err(gap.opaque().catchable());
            }
        }
        Ok(Lazy::Config.of(&scope))
    }

    fn read_tfvars(&self, path: &Value) -> Outcome {
        let file = self.scope.folder.join(&*text(path)?).clean();
        self.run.note_path(&file, trace::BYTES);
        if file
            .extension()
            .is_some_and(|extension| extension == "json")
        {
            let value = hcl::decode_json(&String::from_utf8_lossy(&self.run.bytes(&file)?))?;
            return hcl::encode_json(&value).map(Value::from);
        }
        let document = self
            .run
            .around
            .file_cache
            .document(self.run.around.files, &file)?;
        let attributes = document.body.attributes.iter();
        let fields = attributes.map(|a| {
            Ok((
                a.name.as_str().into(),
                hcl::evaluate_constant(&document.source, &a.value)?,
            ))
        });
        hcl::encode_json(&Value::object(fields.collect::<Result<Fields, Gap>>()?)?).map(Value::from)
    }
}
