//! Real Terragrunt, a real engine and real providers. `scripts/test` supplies them.
//!
//! The resources that these tests create are files in one scratch folder, the scene's "cloud".

use super::gke::Gke;
use super::ran::{NONE, Ran};
use super::scene::Scene;
use super::states::key;
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};

/// A `local_file` that creates a file of its own name. `more` is further lines of its block.
pub fn file(name: &str, more: &str) -> String {
    file_at(name, name, more)
}

/// Is like [`file`], but the file's name is `filename`, which is the inside of an HCL template.
pub fn file_at(name: &str, filename: &str, more: &str) -> String {
    format!(
        r#"
        resource "local_file" "{name}" {{
          filename = "CLOUD/{filename}"
          content  = "{name}"
          {more}
        }}
        "#
    )
}

/// A `terraform_data`, which needs no provider. `more` is the lines of its block.
pub fn data(name: &str, more: &str) -> String {
    format!("resource \"terraform_data\" \"{name}\" {{\n  {more}\n}}\n")
}

/// A provisioner that runs a shell command when its resource is destroyed.
pub fn on_destroy(command: &str) -> String {
    format!(
        r#"
        provisioner "local-exec" {{
          when    = destroy
          command = "{command}"
        }}
        "#
    )
}

impl Scene {
    /// Lets commands use Terragrunt, the engine in `TGORPHAN_TEST_ENGINE` and the local providers.
    pub fn with_engines(mut self) -> Self {
        let providers =
            std::env::var("TGORPHAN_TEST_PROVIDERS").expect("run these tests with scripts/test");
        let mirror = format!("filesystem_mirror {{ path = {providers:?} }}");
        let config = self.scratch.path().join("engine.tfrc");
        fs::write(&config, format!("provider_installation {{\n{mirror}\n}}\n")).unwrap();
        self.set("TF_CLI_CONFIG_FILE", config.to_str().unwrap());

        let engine = std::env::var("TGORPHAN_TEST_ENGINE").unwrap_or("tofu".into());
        let help = Ran::of(&mut self.command("terragrunt", "--help")).out;
        let knows_short_names = help.contains(" --non-interactive");
        if knows_short_names {
            self.set("TG_TF_PATH", &engine);
            self.set("TG_NON_INTERACTIVE", "true");
        } else {
            self.set("TERRAGRUNT_TFPATH", &engine);
            self.set("TERRAGRUNT_NON_INTERACTIVE", "true");
        }
        self
    }

    /// Whether the engine is Terraform, which has another registry than OpenTofu.
    pub fn uses_terraform(&self) -> bool {
        self.env.values().any(|value| value == "terraform")
    }

    /// Starts a mock GKE API, and points the google provider at it.
    pub fn start_gke(&mut self) -> Gke {
        let gke = Gke::start();
        let url = &gke.url;
        self.set("HTTPS_PROXY", url);
        self.set("GOOGLE_CONTAINER_CUSTOM_ENDPOINT", &format!("{url}/v1/"));
        self.set(
            "GOOGLE_COMPUTE_CUSTOM_ENDPOINT",
            &format!("{url}/compute/v1/"),
        );
        gke
    }

    /// Runs Terragrunt in a unit's folder, whatever its exit code.
    pub fn terragrunt(&self, unit: &str, arguments: &str) -> Ran {
        let mut command = self.command("terragrunt", arguments);
        Ran::of(command.current_dir(self.repo.join(unit)))
    }

    /// Applies a unit, and asserts that this succeeds.
    #[track_caller]
    pub fn apply(&self, unit: &str) {
        self.terragrunt(unit, "apply -auto-approve").exits(0);
    }

    /// The folder that holds the resources. It is not there until something creates it.
    pub fn cloud(&self) -> PathBuf {
        self.scratch.path().join("cloud")
    }

    /// Returns the text with the path of [`Self::cloud`] in place of each `CLOUD`.
    pub fn in_cloud(&self, text: &str) -> String {
        text.replace("CLOUD", self.cloud().to_str().unwrap())
    }

    /// Writes a file in which `CLOUD` stands for [`Self::cloud`].
    pub fn write_module(&self, path: &str, text: &str) {
        self.write(path, &self.in_cloud(text));
    }

    /// Commits and applies a unit whose `main.tf` is `module`. Both texts may use `CLOUD`.
    #[track_caller]
    pub fn deploy(&self, unit: &str, module: &str, config: &str) {
        self.write_unit(unit, &self.in_cloud(config));
        self.write_module(&format!("{unit}/main.tf"), module);
        self.commit();
        self.apply(unit);
    }

    /// Returns the sorted names of the files in [`Self::cloud`]: the resources that exist.
    pub fn files(&self) -> Vec<String> {
        names_in(&self.cloud())
    }

    /// Returns the instances that a unit's default state tracks, as a JSON array.
    #[track_caller]
    pub fn tracked(&self, unit: &str) -> Value {
        let shown = self.json(&format!("show --unit {}", self.url(&key(unit))));
        shown["states"][0]["resources"].clone()
    }

    /// Returns the names of all that is in the commands' `TMPDIR`.
    pub fn temporary_names(&self) -> Vec<String> {
        names_in(Path::new(&self.env["TMPDIR"]))
    }

    /// Asserts that no worktree, change to the checkout, lock or temporary folder of ours is left.
    #[track_caller]
    pub fn assert_nothing_left_behind(&self) {
        let worktrees = self.git("worktree list");
        assert_eq!(worktrees.lines().count(), 1, "{worktrees}");
        assert_eq!(self.git("status --porcelain"), "");

        assert_eq!(self.locks(), NONE);

        let mut ours = self.temporary_names();
        ours.retain(|name| name.starts_with("tgorphan") || name.starts_with(".tmp"));
        assert_eq!(ours, NONE);
    }
}

/// Lists a folder in order. One that is not there counts as empty.
fn names_in(folder: &Path) -> Vec<String> {
    if !folder.exists() {
        return Vec::new();
    }
    let mut names: Vec<String> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}
