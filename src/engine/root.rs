//! A generated root with no resources. A plain `plan` of it destroys whatever is not moved aside and `removed`.
//!
//! It never uses `plan -destroy` for that, which would destroy what is `removed` too, and widen `-target`.

use super::process::Runner;
use super::relay::link;
use super::{Captured, Lifted, PlanError, SavedPlan, Tools, private_folder};
use crate::backend::BackendBlock;
use crate::base::{Error, ErrorExt, Result};

use crate::terragrunt::{LOCK_FILE, is_engine_file};
use crate::tfstate::Instance;
use miette::{IntoDiagnostic, WrapErr};
use regex::Regex;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;
use tempfile::TempDir;

pub struct Request<'a> {
    pub engine: &'a Path,
    pub workspace: &'a str,
    pub backend: BackendBlock,
    pub lifted: &'a Lifted,
    pub variables: BTreeMap<String, String>,
    pub lock_file: Option<&'a [u8]>,
    pub captured: Option<&'a Captured>,
    pub forget: Vec<&'a Instance>,
    /// `None` where every other instance goes.
    pub destroy_only: Option<Vec<&'a Instance>>,
}

pub struct GeneratedRoot<'a> {
    runner: Runner<'a>,
    variable_files: Vec<String>,
    targets: Vec<String>,
    refresh: bool,
    _folder: TempDir,
}

/// A state may come from anyone who can write to the bucket, and its addresses go into a file that the engine obeys.
fn checked(address: &str) -> Result<&str> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^([\w-]+(\[([0-9]+|"([^"\\\n]|\\[^\n])*")\])?\.?)+$"#)
            .expect("the pattern is valid")
    });
    let bare = address.replace("$${", "").replace("%%{", "");
    if ADDRESS.is_match(address) && !bare.contains("${") && !bare.contains("%{") {
        return Ok(address);
    }
    Err(Error::msg(format!(
        "the state holds an instance with the malformed address {address:?}"
    )))
}

impl<'a> GeneratedRoot<'a> {
    pub fn new(tools: &'a Tools<'a>, request: &Request<'_>) -> Result<Self> {
        let folder = private_folder()?;
        let mut environment = tools.engine_environment(request.workspace);
        let mut variables = request.variables.clone();
        let mut variable_files = Vec::new();
        if let Some(captured) = request.captured {
            let kept = captured.environment.iter().filter(|(name, _)| {
                !name.starts_with("TF_CLI_ARGS")
                    && !matches!(name.as_str(), "TF_DATA_DIR" | "TF_WORKSPACE")
            });
            variables.extend(kept.map(|(name, value)| (name.clone(), value.clone())));
            // Values go through the environment, since anyone on the machine can read arguments.
            let given = captured
                .flag_values("var")
                .into_iter()
                .filter_map(|pair| pair.split_once('='));
            variables.extend(given.map(|(name, value)| (format!("TF_VAR_{name}"), value.into())));
            let files = captured.flag_values("var-file").into_iter();
            variable_files.extend(
                files.map(|file| format!("-var-file={}", captured.folder.join(file).display())),
            );
        }
        variables
            .iter()
            .for_each(|(name, value)| environment.set(name, value));
        // The backend block has the key that this state is really under, or none.
        environment.remove_if(|name| request.backend.replaced_variables.contains(&name));
        let runner = Runner {
            tools,
            program: request.engine.into(),
            folder: folder.path().into(),
            environment,
            relay: None,
        };

        let (removals, mut targets) = removals(&runner, &request.forget)?;
        match &request.destroy_only {
            Some(instances) => instances.iter().try_for_each(|each| {
                checked(&each.address).map(|address| targets.push(address.into()))
            })?,
            None => targets.clear(),
        }
        write_files(folder.path(), request, &removals)
            .into_diagnostic()
            .wrap_err("cannot write the generated root")?;
        runner.quietly(&["init", "-input=false", "-lock=false", "-no-color"])?;
        let refresh = request
            .destroy_only
            .as_ref()
            .is_none_or(|instances| !instances.is_empty());
        Ok(Self {
            runner,
            variable_files,
            targets,
            refresh,
            _folder: folder,
        })
    }

    fn run_plan(
        &self,
        arguments: impl Iterator<Item = String>,
    ) -> Result<SavedPlan<'a>, PlanError> {
        let arguments: Vec<String> = arguments
            .chain(self.variable_files.iter().cloned())
            .collect();
        SavedPlan::make(
            self.runner.clone(),
            &arguments.iter().map(String::as_str).collect::<Vec<_>>(),
        )
    }

    pub fn plan(&self) -> Result<SavedPlan<'a>, PlanError> {
        let flags = [
            format!("-refresh={}", self.refresh),
            "-compact-warnings".into(),
        ];
        self.run_plan(
            self.targets
                .iter()
                .map(|address| format!("-target={address}"))
                .chain(flags),
        )
    }

    /// Drops the data sources that the lifted providers read. It is for a state with no resource left.
    pub fn plan_dropping_data(&self) -> Result<SavedPlan<'a>, PlanError> {
        self.run_plan(["-destroy".into(), "-refresh=false".into()].into_iter())
    }
}

/// The blocks that forget some instances, and the addresses that a targeted plan must name for them.
fn removals(runner: &Runner<'_>, instances: &[&Instance]) -> Result<(String, Vec<String>)> {
    let (mut text, mut targets) = (String::new(), Vec::new());
    if instances.is_empty() {
        return Ok((text, targets));
    }
    let banner = runner.quietly(&["version"])?;
    let mut numbers = banner
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|number| number.parse::<u32>().ok());
    let version = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
    if version < (1, 7) {
        let message = format!(
            "{} is too old to forget a resource",
            banner.lines().next().unwrap_or("the engine")
        );
        return Err(Error::msg(message)
            .with_hint("Use OpenTofu or Terraform 1.7 or later, with --tf-path."));
    }
    // Until 1.10, OpenTofu's `removed` always forgets, and takes no setting.
    let lifecycle = if banner.starts_with("OpenTofu") && version < (1, 10) {
        ""
    } else {
        "lifecycle {\ndestroy = false\n}\n"
    };
    for (number, instance) in instances
        .iter()
        .filter(|instance| !instance.deposed)
        .enumerate()
    {
        // `removed` takes no index, so each instance first gets a resource of its own.
        let (from, to) = (
            checked(&instance.address)?,
            format!("{}.tgorphan_keep_{number}", checked(&instance.kind)?),
        );
        text += &format!(
            "moved {{\nfrom = {from}\nto = {to}\n}}\nremoved {{\nfrom = {to}\n{lifecycle}}}\n"
        );
        targets.extend([from.into(), to]);
    }
    Ok((text, targets))
}

fn write_files(folder: &Path, request: &Request<'_>, removals: &str) -> std::io::Result<()> {
    let backend = request.backend.to_hcl();
    fs::write(
        folder.join("state.tf"),
        format!("terraform {{\n{backend}}}\n{removals}"),
    )?;
    for (path, text) in request.lifted.modules() {
        let module = path.iter().fold(folder.to_path_buf(), |folder, name| {
            folder.join(format!("module.{name}"))
        });
        fs::create_dir_all(&module)?;
        fs::write(module.join("providers.tf"), text)?;
    }
    let captured_lock = request
        .captured
        .and_then(|captured| fs::read(captured.folder.join(LOCK_FILE)).ok());
    if let Some(lock) = captured_lock.as_deref().or(request.lock_file) {
        fs::write(folder.join(LOCK_FILE), lock)?;
    }
    // Providers may read the module's other files, and the engine loads its tfvars by itself.
    for entry in request
        .captured
        .iter()
        .flat_map(|captured| fs::read_dir(&captured.folder))
        .flatten()
    {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if !is_engine_file(&name)
            && !name.starts_with(".terra")
            && !name.contains(".tfstate")
            && !folder.join(&name).exists()
        {
            link(&entry.path(), &folder.join(name))?;
        }
    }
    Ok(())
}
