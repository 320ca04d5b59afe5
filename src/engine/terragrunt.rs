//! Real Terragrunt, through only the commands that every version has.

use super::process::Runner;
use super::relay::{Order, Relay};
use super::{Captured, Checkout, PlanError, SavedPlan, Tools};
use crate::base::{Error, ErrorExt, Result};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Settings of the caller's that would widen a run to other units, or move it elsewhere.
const UNWANTED: [&str; 9] = [
    "ALL",
    "GRAPH",
    "FILTER",
    "WORKING_DIR",
    "CONFIG",
    "SOURCE",
    "BACKEND_BOOTSTRAP",
    "LOG_DISABLE",
    "USE_PARTIAL_PARSE_CONFIG_CACHE",
];

#[derive(Clone)]
pub struct Terragrunt<'a> {
    pub(super) tools: &'a Tools<'a>,
    program: PathBuf,
    /// It predates the `TG_` variables and the short flags.
    pub(super) is_old: bool,
    has_stacks: bool,
}

impl<'a> Terragrunt<'a> {
    pub fn find(tools: &'a Tools<'a>) -> Result<Self> {
        let program = tools.find(&tools.terragrunt_path).ok_or_else(|| {
            Error::msg(format!(
                "cannot find Terragrunt as `{}`",
                tools.terragrunt_path.display()
            ))
            .with_hint("Put it on PATH, or name it with --terragrunt-path.")
        })?;
        // Some builds do not know their own version, so what it can do is read from its help.
        let runner = Runner {
            tools,
            program: program.clone(),
            folder: tools.current_dir.clone(),
            environment: tools.environment.clone(),
            relay: None,
        };
        let help = runner.quietly(&["--help"])?;
        let has_stacks = help
            .lines()
            .any(|line| line.trim_start().starts_with("stack "));
        Ok(Self {
            tools,
            program,
            is_old: !help.contains(" --non-interactive"),
            has_stacks,
        })
    }

    /// `engine` overrides Terragrunt's own choice.
    pub(super) fn runner(
        &self,
        folder: &Path,
        workspace: &str,
        engine: Option<&Path>,
    ) -> Runner<'a> {
        let mut environment = self.tools.engine_environment(workspace);
        let own_file = environment
            .first(&["TG_CONFIG", "TERRAGRUNT_CONFIG"])
            .and_then(|path| Some(folder.join(Path::new(path).file_name()?)));
        environment.remove_if(|name| {
            name.strip_prefix("TG_")
                .or(name.strip_prefix("TERRAGRUNT_"))
                .is_some_and(|name| UNWANTED.contains(&name))
        });
        let mut set = |new: &str, old: &str, value: &std::ffi::OsStr| {
            environment.set(if self.is_old { old } else { new }, value)
        };
        set(
            "TG_NON_INTERACTIVE",
            "TERRAGRUNT_NON_INTERACTIVE",
            "true".as_ref(),
        );
        set("TG_NO_COLOR", "TERRAGRUNT_NO_COLOR", "true".as_ref());
        set(
            "TG_TF_FORWARD_STDOUT",
            "TERRAGRUNT_FORWARD_TF_STDOUT",
            "true".as_ref(),
        );
        set(
            "TG_DISABLE_BUCKET_UPDATE",
            "TERRAGRUNT_DISABLE_BUCKET_UPDATE",
            "true".as_ref(),
        );
        if let Some(engine) = engine {
            set("TG_TF_PATH", "TERRAGRUNT_TFPATH", engine.as_os_str());
        }
        if let Some(file) = own_file.filter(|file| file.is_file()) {
            set("TG_CONFIG", "TERRAGRUNT_CONFIG", file.as_os_str());
        }
        if !self.tools.features.is_empty() {
            let pairs: Vec<String> = self
                .tools
                .features
                .iter()
                .map(|(name, value)| format!("{name}={value}"))
                .collect();
            set("TG_FEATURE", "TERRAGRUNT_FEATURE", pairs.join(",").as_ref());
        }
        Runner {
            tools: self.tools,
            program: self.program.clone(),
            folder: folder.into(),
            environment,
            relay: None,
        }
    }

    pub(super) fn chosen_engine(&self) -> Result<Option<PathBuf>> {
        self.tools
            .tf_path
            .as_ref()
            .map(|_| self.tools.engine(None))
            .transpose()
    }

    pub fn generate_stack(&self, folder: &Path) -> Result<()> {
        if !self.has_stacks {
            return Err(Error::msg("this Terragrunt is too old to generate stacks")
                .with_hint("Use 0.79 or later."));
        }
        self.runner(folder, "default", self.chosen_engine()?.as_deref())
            .quietly(&["stack", "generate"])
            .map(drop)
    }

    /// Runs `init` with the stand-in as the engine.
    fn initialised(
        &self,
        folder: &Path,
        workspace: &str,
        engine: &Path,
        order: Order,
    ) -> Result<(Runner<'a>, Arc<Relay>)> {
        let relay = Arc::new(Relay::new(&self.tools.own_path, engine, order)?);
        let mut runner = Runner {
            relay: Some(relay.clone()),
            ..self.runner(folder, workspace, Some(&relay.program()))
        };
        relay.add_to(&mut runner.environment);
        // A folder that was last used for another environment must not offer to migrate its state.
        runner.quietly(&[
            "init",
            "-input=false",
            "-lock=false",
            "-reconfigure",
            "-no-color",
        ])?;
        Ok((runner, relay))
    }

    /// What Terragrunt would hand to the engine for a plan.
    pub fn capture(&self, folder: &Path, workspace: &str, engine: &Path) -> Result<Captured> {
        let (runner, relay) = self.initialised(folder, workspace, engine, Order::Capture)?;
        runner.quietly(&["plan"])?;
        relay.captured()
    }

    /// `unprotected` passes `-destroy` where Terragrunt's own `prevent_destroy` does not see it.
    pub fn plan_destroy(
        &self,
        checkout: &Checkout,
        workspace: &str,
        engine: &Path,
        unprotected: bool,
    ) -> Result<SavedPlan<'a>, PlanError> {
        let (mut runner, _) = self.initialised(&checkout.folder, workspace, engine, Order::Plan)?;
        if unprotected {
            runner.environment.set("TF_CLI_ARGS_plan", "-destroy");
            return SavedPlan::make(runner, &["-refresh=true"]);
        }
        let mut saved = SavedPlan::make(runner, &["-destroy", "-refresh=true"])?;
        saved.as_destroy = !checkout.unit_config.destroy_hooks.is_empty();
        Ok(saved)
    }

    /// The merged configuration as JSON. It runs the tree's own commands.
    pub(super) fn render(&self, folder: &Path) -> Result<String> {
        let finished = self
            .runner(folder, "default", self.chosen_engine()?.as_deref())
            .attempt(&["render", "--json"], false)?;
        // It can log a failed expression, put an empty string in its place, and still exit 0.
        match finished.errors.lines().find(|line| {
            line.split(|c: char| !c.is_alphabetic())
                .any(|word| word == "ERROR")
                || line.contains("\"level\":\"error\"")
                || line.contains("level=error")
        }) {
            Some(complaint) => Err(Error::msg(format!(
                "`terragrunt render` says: {}",
                complaint
                    .split_once("ERROR")
                    .map_or(complaint, |(_, rest)| rest)
                    .trim()
            ))),
            None => finished.output(),
        }
    }
}
