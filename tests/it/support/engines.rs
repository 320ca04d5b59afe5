//! Real Terragrunt, a real engine and real providers. `scripts/test` supplies them.

use super::gke::Gke;
use super::{INCLUDE, Ran, Scene, key};
use serde_json::Value;
use std::fs;

/// A resource that is a real file in the test's own folder.
pub fn file(name: &str, more: &str) -> String {
    format!(
        "resource \"local_file\" \"{name}\" {{\n  filename = \"CLOUD/{name}\"\n  content = \"{name}\"\n  {more}\n}}\n"
    )
}

pub fn on_destroy(command: &str) -> String {
    format!("provisioner \"local-exec\" {{\n    when = destroy\n    command = \"{command}\"\n  }}")
}

impl Scene {
    pub fn with_engines(mut self) -> Self {
        let providers =
            std::env::var("TGORPHAN_TEST_PROVIDERS").expect("run these tests with scripts/test");
        let config = self.scratch.path().join("engine.tfrc");
        fs::write(
            &config,
            format!(
                "provider_installation {{\n  filesystem_mirror {{ path = {providers:?} }}\n}}\n"
            ),
        )
        .unwrap();
        self.set("TF_CLI_CONFIG_FILE", &config.to_string_lossy());
        let engine = std::env::var("TGORPHAN_TEST_ENGINE").unwrap_or("tofu".into());
        // Older versions of Terragrunt know only the longer names.
        let is_old = !Ran::of(&mut self.command("terragrunt", "--help"))
            .out
            .contains(" --non-interactive");
        self.set(
            if is_old {
                "TERRAGRUNT_TFPATH"
            } else {
                "TG_TF_PATH"
            },
            &engine,
        );
        self.set(
            if is_old {
                "TERRAGRUNT_NON_INTERACTIVE"
            } else {
                "TG_NON_INTERACTIVE"
            },
            "true",
        );
        self
    }

    pub fn start_gke(&mut self) -> Gke {
        let gke = Gke::start();
        self.set("HTTPS_PROXY", &gke.url);
        self.set(
            "GOOGLE_CONTAINER_CUSTOM_ENDPOINT",
            &format!("{}/v1/", gke.url),
        );
        self.set(
            "GOOGLE_COMPUTE_CUSTOM_ENDPOINT",
            &format!("{}/compute/v1/", gke.url),
        );
        gke
    }

    pub fn terragrunt(&self, unit: &str, arguments: &str) -> Ran {
        Ran::of(
            self.command("terragrunt", arguments)
                .current_dir(self.repo.join(unit)),
        )
    }

    #[track_caller]
    pub fn apply(&self, unit: &str) {
        self.terragrunt(unit, "apply -auto-approve").exits(0);
    }

    /// `CLOUD` in a module stands for the folder that [`Self::files`] lists.
    pub fn write_module(&self, path: &str, text: &str) {
        self.write(
            path,
            &text.replace(
                "CLOUD",
                &self.scratch.path().join("cloud").to_string_lossy(),
            ),
        );
    }

    /// Commits and applies a unit that holds its own module.
    #[track_caller]
    pub fn deploy(&self, unit: &str, module: &str, config: &str) {
        self.write(
            &format!("{unit}/terragrunt.hcl"),
            &format!("{INCLUDE}{config}"),
        );
        self.write_module(&format!("{unit}/main.tf"), module);
        self.commit();
        self.apply(unit);
    }

    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.scratch.path().join("cloud"))
            .into_iter()
            .flatten();
        let mut names: Vec<String> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// The instances that a unit's state tracks.
    pub fn tracked(&self, unit: &str) -> Value {
        self.json(&format!("show --unit gs://acme-state/{}", key(unit)))["states"][0]["resources"]
            .clone()
    }

    #[track_caller]
    pub fn assert_nothing_left_behind(&self) {
        assert_eq!(self.git("worktree list").lines().count(), 1);
        assert_eq!(self.git("status --porcelain"), "");
        assert!(!self.names().iter().any(|name| name.ends_with(".tflock")));
        let temporary = fs::read_dir(&self.env["TMPDIR"])
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap());
        assert_eq!(
            temporary
                .filter(|name| name.starts_with("tgorphan") || name.starts_with(".tmp"))
                .collect::<Vec<_>>(),
            [""; 0]
        );
    }
}
