//! Runs the steps of a workflow much as GitHub would. Other people's actions are left out.

use super::forge::{Forge, TOKEN};
use super::yaml::{entries, read_yaml, text};
use crate::support::*;
use regex::{Captures, Regex};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

/// One job's run. It is the pull request 7 of `acme/live`.
pub struct Runner<'a> {
    scene: &'a Scene,
    /// The value of each expression, such as `github.base_ref`.
    pub context: BTreeMap<String, String>,
    /// The variables that the runner adds to the scene's.
    pub env: BTreeMap<&'static str, String>,
    /// What the steps have printed, and the exit code of the first that failed.
    log: Ran,
    folder: PathBuf,
}

impl<'a> Runner<'a> {
    pub fn new(scene: &'a Scene, forge: &Forge) -> Self {
        let folder = scene.scratch.path().join(uuid::Uuid::new_v4().to_string());
        fs::create_dir(&folder).unwrap();
        let file = |name: &str| folder.join(name).display().to_string();
        let context = [
            ("github.action_repository", "acme/tgorphan"),
            ("github.action_ref", "main"),
            ("github.base_ref", "main"),
            ("github.token", TOKEN),
            ("github.event.pull_request.number", "7"),
            ("github.event.pull_request.head.sha", "abc1234"),
        ];
        let env = [
            ("PATH", scene.env["PATH"].clone()),
            ("GITHUB_API_URL", forge.url.clone()),
            ("GITHUB_SERVER_URL", forge.url.clone()),
            ("GITHUB_REPOSITORY", "acme/live".into()),
            ("GITHUB_RUN_ID", "99".into()),
            ("GITHUB_BASE_REF", "main".into()),
            ("GITHUB_REF_NAME", "main".into()),
            ("GITHUB_STEP_SUMMARY", file("summary")),
            ("GITHUB_OUTPUT", file("output")),
            ("GITHUB_PATH", file("path")),
            ("RUNNER_TEMP", file("")),
            ("RUNNER_OS", "Linux".into()),
            ("RUNNER_ARCH", "X64".into()),
        ];
        Self {
            scene,
            context: BTreeMap::from(context.map(|(name, value)| (name.into(), value.into()))),
            env: BTreeMap::from(env),
            log: empty_log(),
            folder,
        }
    }

    /// Runs a job of a file in `docs/workflows`.
    pub fn run_job(&mut self, workflow: &str, job: &str) -> Ran {
        let workflow = read_yaml(&format!("docs/workflows/{workflow}"));
        self.run_steps(&workflow["jobs"][job]["steps"])
    }

    /// Runs some steps, and returns all that they printed.
    pub fn run_steps(&mut self, steps: &Value) -> Ran {
        for step in items(steps) {
            self.run_step(step);
        }
        std::mem::replace(&mut self.log, empty_log())
    }

    /// Returns the job summary.
    pub fn summary(&self) -> String {
        fs::read_to_string(self.folder.join("summary")).unwrap()
    }

    fn run_step(&mut self, step: &Value) {
        if !self.is_due(step) {
            return;
        }
        let Some(uses) = step["uses"].as_str() else {
            return self.run_script(step);
        };
        if let Some(own) = uses.strip_prefix("OWNER/tgorphan/") {
            self.run_action(own.trim_end_matches("@COMMIT"), &step["with"]);
        }
    }

    /// It knows only conditions that are joined by `&&`.
    fn is_due(&self, step: &Value) -> bool {
        let condition = step["if"].as_str().unwrap_or("success()");
        let condition = condition.trim_start_matches("${{").trim_end_matches("}}");
        condition.split("&&").map(str::trim).all(|term| match term {
            "success()" => self.log.code == Some(0),
            "!cancelled()" => true,
            _ => match term.split_once(" == ") {
                Some((name, value)) => self.value_of(name) == value.trim_matches('\''),
                None => !self.value_of(term).is_empty(),
            },
        })
    }

    fn run_action(&mut self, folder: &str, with: &Value) {
        let action = read_yaml(&format!("{folder}/action.yml"));
        for (name, _) in entries(with) {
            assert!(action["inputs"].get(name).is_some(), "no input {name}");
        }
        for (name, input) in entries(&action["inputs"]) {
            let value = self.expand(with.get(name).unwrap_or(&input["default"]));
            self.context.insert(format!("inputs.{name}"), value);
        }
        let path = project_file(folder).display().to_string();
        self.env.insert("GITHUB_ACTION_PATH", path);
        for step in items(&action["runs"]["steps"]) {
            self.run_step(step);
        }
        for (name, output) in entries(&action["outputs"]) {
            let value = self.expand(&output["value"]);
            self.context.insert(format!("outputs.{name}"), value);
        }
    }

    fn run_script(&mut self, step: &Value) {
        let script = text(&step["run"]);
        assert!(
            !script.contains("${{"),
            "text would be run as code: {script}"
        );
        let mut command = self.scene.command("bash", "-eo pipefail -c");
        command.arg(script).envs(&self.env);
        for (name, value) in entries(&step["env"]) {
            command.env(name, self.expand(value));
        }
        let ran = Ran::of(&mut command);
        self.log.out += &ran.out;
        self.log.err += &ran.err;
        if self.log.code == Some(0) {
            self.log.code = ran.code;
        }

        for line in self.take_file("output").lines() {
            let (name, value) = line.split_once('=').unwrap();
            let name = format!("steps.{}.outputs.{name}", text(&step["id"]));
            self.context.insert(name, value.into());
        }
        for folder in self.take_file("path").lines() {
            let path = format!("{folder}:{}", self.env["PATH"]);
            self.env.insert("PATH", path);
        }
    }

    fn take_file(&self, name: &str) -> String {
        let file = self.folder.join(name);
        let content = fs::read_to_string(&file).unwrap_or_default();
        fs::write(file, "").unwrap();
        content
    }

    fn expand(&self, template: &Value) -> String {
        let expression = Regex::new(r"\$\{\{ (\S+) \}\}").unwrap();
        let value = |found: &Captures<'_>| self.value_of(&found[1]);
        expression.replace_all(text(template), value).into()
    }

    fn value_of(&self, name: &str) -> &str {
        self.context.get(name).map_or("", String::as_str)
    }
}

fn empty_log() -> Ran {
    Ran {
        code: Some(0),
        out: String::new(),
        err: String::new(),
    }
}
