//! A scratch repository, a bucket, and the environment in which commands see only those.

use super::buckets::TestBucket;
use super::configs::{BUCKET, INCLUDE, root_config};
use super::files::BINARY;
use super::front::Front;
use super::gcs::Gcs;
use super::ran::{Ran, items};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use tempfile::TempDir;

/// Dummy credentials, dead ends for whatever would leave loopback, and an identity for git.
const FIXED_VARIABLES: [(&str, &str); 11] = [
    ("GOOGLE_OAUTH_ACCESS_TOKEN", "dummy"),
    ("GCE_METADATA_HOST", "127.0.0.1:9"),
    ("AWS_EC2_METADATA_DISABLED", "true"),
    ("HTTPS_PROXY", "http://127.0.0.1:9"),
    ("NO_PROXY", "127.0.0.1,localhost"),
    ("CHECKPOINT_DISABLE", "1"),
    ("GIT_CONFIG_NOSYSTEM", "1"),
    ("GIT_AUTHOR_NAME", "test"),
    ("GIT_COMMITTER_NAME", "test"),
    ("GIT_AUTHOR_EMAIL", "test@example.invalid"),
    ("GIT_COMMITTER_EMAIL", "test@example.invalid"),
];

/// All that one test works in. Dropping it stops the server and removes the files.
pub struct Scene {
    pub repo: PathBuf,
    /// Where commands start, as a path from the repository.
    pub cwd: String,
    /// The whole environment of each command. Only `PATH` comes from the test's own.
    pub env: BTreeMap<String, String>,
    pub gcs: Gcs,
    /// The bucket on S3 or Azure that takes the place of the one on GCS, if any.
    pub bucket: Option<Arc<dyn TestBucket>>,
    pub(super) front: Option<Front>,
    /// The folder that holds the repository, `HOME` and `TMPDIR`.
    pub scratch: TempDir,
    modules_used: AtomicUsize,
}

/// Setting the scene.
impl Scene {
    /// Starts with an empty repository on the branch `main`, and an empty bucket.
    pub fn bare() -> Self {
        let scratch = TempDir::new().unwrap();
        let home = new_folder(scratch.path(), "home");
        let temporary = new_folder(scratch.path(), "tmp");
        let gcs = Gcs::start();
        gcs.server().store.ensure_bucket(BUCKET);
        let url = gcs.url.clone();

        let mut scene = Self {
            repo: new_folder(scratch.path(), "repo"),
            cwd: String::new(),
            env: BTreeMap::new(),
            gcs,
            bucket: None,
            front: None,
            scratch,
            modules_used: AtomicUsize::new(0),
        };
        for (name, value) in FIXED_VARIABLES {
            scene.set(name, value);
        }
        scene.set("PATH", &std::env::var("PATH").unwrap());
        scene.set("HOME", home.to_str().unwrap());
        scene.set("TMPDIR", temporary.to_str().unwrap());
        scene.set("STORAGE_EMULATOR_HOST", &url);
        scene.git("init -q -b main");
        scene
    }

    /// Starts with an uncommitted `root.hcl` that keeps each unit's state under `live/`.
    pub fn new() -> Self {
        let scene = Self::bare();
        let root = root_config("live/${path_relative_to_include()}");
        scene.write("root.hcl", &root);
        let ignored = ".terragrunt-cache\n.terragrunt-stack\n.terraform*\nbackend.tf\n";
        scene.write(".gitignore", ignored);
        scene
    }

    /// Sets an environment variable for every later command.
    pub fn set(&mut self, name: &str, value: &str) {
        self.env.insert(name.into(), value.into());
    }

    /// Lets scripts and hooks run the program under test by its name.
    pub fn put_binary_on_path(&mut self) {
        let folder = Path::new(BINARY).parent().unwrap();
        let path = format!("{}:{}", folder.display(), self.env["PATH"]);
        self.set("PATH", &path);
    }

    /// Prepares a command with no stdin. `arguments` are split as a shell would split them.
    pub fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(shlex::split(arguments).unwrap())
            .current_dir(self.repo.join(&self.cwd))
            .env_clear()
            .envs(&self.env)
            .stdin(Stdio::null());
        command
    }
}

/// The repository. A method that commits takes in every change so far, and returns the commit's ID.
impl Scene {
    /// Runs git, asserts that it succeeds, and returns its trimmed output.
    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        let ran = Ran::of(&mut self.command("git", arguments)).exits(0);
        ran.out.trim().into()
    }

    /// Commits, even if nothing has changed.
    pub fn commit(&self) -> String {
        self.git("add -A");
        self.git("commit -q --allow-empty -m change");
        self.git("rev-parse HEAD")
    }

    /// Writes a file, with the folders that it needs, and does not commit it.
    pub fn write(&self, path: &str, text: &str) {
        let path = self.repo.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Writes a unit that includes `root.hcl` and then says `config`, and does not commit it.
    pub fn write_unit(&self, unit: &str, config: &str) {
        let path = format!("{unit}/terragrunt.hcl");
        self.write(&path, &format!("{INCLUDE}{config}"));
    }

    /// Commits new units. Each has a module of its own, so that none looks like another's rename.
    pub fn units(&self, paths: &[impl AsRef<str>]) -> String {
        for path in paths {
            let number = self.modules_used.fetch_add(1, Ordering::Relaxed);
            let module = format!("terraform {{\n  source = \"tfr:///acme/m{number}/x\"\n}}\n");
            self.write_unit(path.as_ref(), &module);
        }
        self.commit()
    }

    /// Removes a folder, and does not commit that.
    pub fn remove_folder(&self, path: &str) {
        fs::remove_dir_all(self.repo.join(path)).unwrap();
    }

    /// Commits the removal of these folders.
    pub fn delete(&self, paths: &[&str]) -> String {
        for path in paths {
            self.remove_folder(path);
        }
        self.commit()
    }

    /// Moves a folder, and does not commit that.
    pub fn move_folder(&self, old: &str, new: &str) {
        let new = self.repo.join(new);
        fs::create_dir_all(new.parent().unwrap()).unwrap();
        fs::rename(self.repo.join(old), new).unwrap();
    }

    /// Commits the move of a folder.
    pub fn rename(&self, old: &str, new: &str) -> String {
        self.move_folder(old, new);
        self.commit()
    }

    /// Clones the repository with these flags of `git clone`, and goes on in the clone.
    pub fn clone_with(&mut self, flags: &str) {
        let parent = uuid::Uuid::new_v4().to_string();
        let clone = self.scratch.path().join(parent).join("repo");
        let origin = format!("file://{}", self.repo.display());
        self.git(&format!(
            "clone -q {flags} '{origin}' '{}'",
            clone.display()
        ));
        self.repo = clone;
    }
}

/// Running tgorphan.
impl Scene {
    /// Runs it, whatever its exit code.
    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(BINARY, arguments))
    }

    /// Runs it, and asserts that it exits 0.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Ran {
        self.run(arguments).exits(0)
    }

    /// Runs it, and asserts that it exits 1 with this in its message.
    #[track_caller]
    pub fn fails(&self, arguments: &str, message: &str) -> Ran {
        self.run(arguments).exits(1).says(message)
    }

    /// Runs it, and asserts that just these guards refuse and that the bucket is as it was.
    #[track_caller]
    pub fn refused(&self, guards: &[&str], arguments: &str) -> Ran {
        let before = self.everything();
        let ran = self.run(arguments).refused_by(guards);
        assert_eq!(self.everything(), before);
        ran
    }

    /// Runs it with `--format json`, asserts that it exits 0, and returns what it printed.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        self.ok(&format!("{arguments} --format json")).json()
    }

    /// Runs `plan`, asserts that the scan is complete, and gives one line for each finding.
    ///
    /// A line has the state's name, without `live/` and the default workspace, and then the value
    /// of each of the JSON `fields`. For `"status action"` it might be `"db deleted destroy"`.
    #[track_caller]
    pub fn findings(&self, fields: &str) -> Vec<String> {
        let report = self.json("plan");
        assert_eq!(report["complete"], true, "{report:#}");
        self.finding_lines(&report, fields)
    }

    /// Is like [`Self::findings`], but asserts that the scan is incomplete, though nothing failed.
    #[track_caller]
    pub fn incomplete_findings(&self, fields: &str) -> Vec<String> {
        let report = self.json("plan");
        assert_eq!(report["complete"], false, "{report:#}");
        self.finding_lines(&report, fields)
    }

    fn finding_lines(&self, report: &Value, fields: &str) -> Vec<String> {
        let findings = items(&report["findings"]).iter();
        let line = |finding| finding_line(finding, &self.url(""), fields);
        findings.map(line).collect()
    }
}

/// Makes a folder, and returns its path with no links in it, as commands will report it.
fn new_folder(parent: &Path, name: &str) -> PathBuf {
    let folder = parent.join(name);
    fs::create_dir(&folder).unwrap();
    dunce::canonicalize(folder).unwrap()
}

fn finding_line(finding: &Value, bucket: &str, fields: &str) -> String {
    let address = finding["address"].as_str().unwrap();
    let name = address
        .trim_start_matches(bucket)
        .trim_start_matches("live/")
        .trim_end_matches("/default.tfstate");
    let mut words = vec![name.to_string()];
    for field in fields.split_whitespace() {
        match &finding[field] {
            Value::String(text) => words.push(text.clone()),
            other => words.push(other.to_string()),
        }
    }
    words.join(" ")
}
