//! Runs the real Terragrunt on one unit, in ways that its old and new versions both understand.

use super::checkout::Checkout;
use super::process::{Output, Runner};
use super::relay::{KnownVersions, Relay};
use super::session::Session;
use super::temporary::private_folder;
use super::tools::Tools;
use crate::base::{Environment, Result};
use miette::bail;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use tempfile::TempDir;
use uuid::Uuid;

const UPGRADE_HINT: &str = "Use 0.79 or later.";
/// The workspace for commands that touch no state.
const DEFAULT_WORKSPACE: &str = "default";

/// The caller's settings that are not passed on, each of which follows `TG_` or `TERRAGRUNT_`.
const UNWANTED_SETTINGS: [&str; 11] = [
    // These would widen a run to other units.
    "ALL",
    "GRAPH",
    "FILTER",
    // These would run something other than the unit.
    "WORKING_DIR",
    "CONFIG",
    "SOURCE",
    // This would create the backend's resources.
    "BACKEND_BOOTSTRAP",
    // This would hide the errors that we look for.
    "LOG_DISABLE",
    // This could give a unit the values that a shared file had for another.
    "USE_PARTIAL_PARSE_CONFIG_CACHE",
    // With these, Terragrunt would not ask the stand-in for a dependency's outputs.
    "DEPENDENCY_FETCH_OUTPUT_FROM_STATE",
    "FETCH_DEPENDENCY_OUTPUT_FROM_STATE",
];

/// The variable for one of Terragrunt's settings, before and after its command line was redesigned.
struct Setting {
    current: &'static str,
    legacy: &'static str,
}

const NON_INTERACTIVE: Setting = Setting {
    current: "TG_NON_INTERACTIVE",
    legacy: "TERRAGRUNT_NON_INTERACTIVE",
};
const NO_COLOR: Setting = Setting {
    current: "TG_NO_COLOR",
    legacy: "TERRAGRUNT_NO_COLOR",
};
/// Without this, Terragrunt wraps each line of the engine's output in a log message.
const FORWARD_STDOUT: Setting = Setting {
    current: "TG_TF_FORWARD_STDOUT",
    legacy: "TERRAGRUNT_FORWARD_TF_STDOUT",
};
/// Without this, an old commit could put the bucket's settings back to what they were then.
const DISABLE_BUCKET_UPDATE: Setting = Setting {
    current: "TG_DISABLE_BUCKET_UPDATE",
    legacy: "TERRAGRUNT_DISABLE_BUCKET_UPDATE",
};
const TF_PATH: Setting = Setting {
    current: "TG_TF_PATH",
    legacy: "TERRAGRUNT_TFPATH",
};
const CONFIG: Setting = Setting {
    current: "TG_CONFIG",
    legacy: "TERRAGRUNT_CONFIG",
};
const FEATURE: Setting = Setting {
    current: "TG_FEATURE",
    legacy: "TERRAGRUNT_FEATURE",
};
const SOURCE_MAP: Setting = Setting {
    current: "TG_SOURCE_MAP",
    legacy: "TERRAGRUNT_SOURCE_MAP",
};

/// The installed Terragrunt, and what it can do.
#[derive(Clone)]
pub struct Terragrunt<'a> {
    tools: Tools<'a>,
    program: PathBuf,
    /// Whether it predates the `TG_` variables, the short flags and `render`.
    has_legacy_cli: bool,
    has_stacks: bool,
    /// Holds the files of [`KnownVersions`].
    versions_folder: Arc<TempDir>,
}

/// The installed Terragrunt, which is looked for only once something needs it. Clones share it.
#[derive(Clone, Default)]
pub struct LazyTerragrunt<'a>(Arc<Mutex<Option<Terragrunt<'a>>>>);

impl<'a> LazyTerragrunt<'a> {
    /// Returns it, to be run with the variables and features of `tools`. Fails as
    /// [`Terragrunt::find`] does.
    pub fn with_tools(&self, tools: &Tools<'a>) -> Result<Terragrunt<'a>> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let found = match &*known {
            Some(found) => found,
            None => known.insert(Terragrunt::find(tools)?),
        };
        Ok(Terragrunt {
            tools: tools.clone(),
            ..found.clone()
        })
    }
}

impl<'a> Terragrunt<'a> {
    /// Finds Terragrunt and asks what it can do. Fails if it is not installed, or does not run.
    pub fn find(tools: &Tools<'a>) -> Result<Self> {
        let Some(program) = tools.find(&tools.terragrunt_path) else {
            bail!(
                help = "Put it on PATH, or name it with --terragrunt-path.",
                "cannot find Terragrunt as `{}`",
                tools.terragrunt_path.display()
            );
        };
        let runner = Runner {
            tools: tools.clone(),
            program: program.clone(),
            folder: tools.current_dir.clone(),
            environment: tools.environment.clone(),
            relay: None,
        };
        // Some builds do not know their own version, so the help is read instead.
        let help = runner.run_quietly(&["--help"])?;
        let lists_stack_command = |line: &str| line.trim_start().starts_with("stack ");
        Ok(Self {
            tools: tools.clone(),
            program,
            has_legacy_cli: !help.contains(" --non-interactive"),
            has_stacks: help.lines().any(lists_stack_command),
            versions_folder: Arc::new(private_folder()?),
        })
    }

    /// Generates the units of the stack in a folder. Fails if Terragrunt does, or is too old.
    pub fn generate_stack(&self, folder: &Path) -> Result<()> {
        if !self.has_stacks {
            bail!(
                help = UPGRADE_HINT,
                "this Terragrunt is too old to generate stacks"
            );
        }
        self.plain_runner(folder)?
            .run_quietly(&["stack", "generate"])?;
        Ok(())
    }

    /// Gets ready to run a unit in one workspace, with the stand-in in place of `engine`.
    ///
    /// Fails if the stand-in cannot be installed.
    pub fn session(
        &self,
        checkout: &Checkout,
        workspace: &str,
        engine: &Path,
    ) -> Result<Session<'a>> {
        let versions = self.known_versions_for(checkout);
        let relay = Arc::new(Relay::new(&self.tools, engine, workspace, versions)?);
        let mut runner = self.runner(&checkout.folder, workspace);
        self.set(&mut runner.environment, &TF_PATH, relay.program());
        relay.add_to(&mut runner.environment);
        runner.relay = Some(relay.clone());

        let mut session = Session::new(runner, relay, self.has_legacy_cli);
        if checkout.unit_config.hooks.select_workspace {
            session.let_hooks_select_workspace();
        }
        Ok(session)
    }

    /// A version manager may choose another engine for each unit. That matters only to a unit which
    /// has Terragrunt check the version, so all others share one answer, as under `run --all`.
    fn known_versions_for(&self, checkout: &Checkout) -> KnownVersions {
        let name = if checkout.unit_config.accepts_any_engine_version {
            "shared".into()
        } else {
            Uuid::new_v4().to_string()
        };
        KnownVersions {
            file: self.versions_folder.path().join(name),
            unit_folder: checkout.folder.clone(),
        }
    }

    /// Fails if this Terragrunt is too old for [`Self::render`].
    pub(super) fn check_can_render(&self) -> Result<()> {
        if self.has_legacy_cli {
            bail!(
                help = UPGRADE_HINT,
                "this Terragrunt is too old to have `render`"
            );
        }
        Ok(())
    }

    /// Returns a unit's merged configuration as JSON. This runs the tree's own commands.
    ///
    /// Fails if Terragrunt logs any error. It can log a failed expression, put an empty string in
    /// its place and still succeed, and that would give a wrong address.
    pub(super) fn render(&self, folder: &Path) -> Result<String> {
        let runner = self.plain_runner(folder)?;
        let finished = runner.run(&["render", "--json"], Output::Hidden)?;
        if let Some(line) = finished.stderr.lines().find(|line| logs_an_error(line)) {
            let complaint = line.split_once("ERROR").map_or(line, |(_, rest)| rest);
            bail!("`terragrunt render` says: {}", complaint.trim());
        }
        finished.into_stdout()
    }

    /// Returns a runner with no stand-in. Terragrunt chooses the engine, unless `--tf-path` does.
    fn plain_runner(&self, folder: &Path) -> Result<Runner<'a>> {
        let mut runner = self.runner(folder, DEFAULT_WORKSPACE);
        if self.tools.tf_path.is_some() {
            self.set(&mut runner.environment, &TF_PATH, self.tools.engine(None)?);
        }
        Ok(runner)
    }

    /// Returns a runner that works on just the unit in `folder`, and asks no questions.
    fn runner(&self, folder: &Path, workspace: &str) -> Runner<'a> {
        let mut environment = self.tools.engine_environment(workspace);
        let custom_unit_file = custom_unit_file(&environment, folder);
        environment.remove_if(is_unwanted_setting);

        for switch in [
            NON_INTERACTIVE,
            NO_COLOR,
            FORWARD_STDOUT,
            DISABLE_BUCKET_UPDATE,
        ] {
            self.set(&mut environment, &switch, "true");
        }
        if let Some(file) = custom_unit_file {
            self.set(&mut environment, &CONFIG, file);
        }
        if !self.tools.features.is_empty() {
            let features = self.tools.features.iter();
            let pairs: Vec<String> = features
                .map(|(name, value)| format!("{name}={value}"))
                .collect();
            self.set(&mut environment, &FEATURE, pairs.join(","));
        }
        if let Some(source_map) = self.tools.environment.first(&[SOURCE_MAP.current]) {
            self.set(&mut environment, &SOURCE_MAP, source_map);
        }

        Runner {
            tools: self.tools.clone(),
            program: self.program.clone(),
            folder: folder.into(),
            environment,
            relay: None,
        }
    }

    fn set(&self, environment: &mut Environment, setting: &Setting, value: impl Into<OsString>) {
        let name = if self.has_legacy_cli {
            setting.legacy
        } else {
            setting.current
        };
        environment.set(name, value);
    }
}

/// Returns the file in `folder` that has the name which the caller's `TG_CONFIG` gives unit files.
///
/// Only the name is taken, because the rest of that path may lead to another unit.
fn custom_unit_file(environment: &Environment, folder: &Path) -> Option<PathBuf> {
    let configured = environment.first(&[CONFIG.current, CONFIG.legacy])?;
    let file = folder.join(Path::new(configured).file_name()?);
    file.is_file().then_some(file)
}

fn is_unwanted_setting(variable: &str) -> bool {
    let setting = variable
        .strip_prefix("TG_")
        .or(variable.strip_prefix("TERRAGRUNT_"));
    setting.is_some_and(|setting| UNWANTED_SETTINGS.contains(&setting))
}

/// Whether a line of Terragrunt's log is an error, in any of its log formats.
fn logs_an_error(line: &str) -> bool {
    let mut words = line.split(|c: char| !c.is_alphabetic());
    let in_pretty_format = words.any(|word| word == "ERROR");
    let in_json_format = line.contains(r#""level":"error""#);
    let in_key_value_format = line.contains("level=error");
    in_pretty_format || in_json_format || in_key_value_format
}
