//! A scratch git repository and a GCS server, for tests that drive the binary. Nothing here can leave loopback.

pub mod engines;
pub mod gcs;
pub mod gke;
#[cfg(unix)]
pub mod terminal;
pub mod transcript;

use gcs::Gcs;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_tgorphan");
pub const BUCKET: &str = "acme-state";
pub const INCLUDE: &str = "include \"root\" {\n  path = find_in_parent_folders(\"root.hcl\")\n}\n";
pub const LOCK: &str = r#"{"ID": "x", "Operation": "OperationTypeApply", "Who": "ci@runner", "Created": "2020-01-01T00:00:00Z"}"#;

pub fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn root_config(prefix: &str) -> String {
    backend(BUCKET, prefix, "")
}

pub fn backend(bucket: &str, prefix: &str, more: &str) -> String {
    let generate = "generate = { path = \"backend.tf\", if_exists = \"overwrite\" }";
    format!(
        "remote_state {{\n  backend = \"gcs\"\n  {generate}\n  config = {{\n    bucket = \"{bucket}\"\n    prefix = \"{prefix}\"\n    {more}\n  }}\n}}\n"
    )
}

pub fn key(unit: &str) -> String {
    format!("live/{unit}/default.tfstate")
}

pub fn lock_key(unit: &str) -> String {
    format!("live/{unit}/default.tflock")
}

/// A state with one resource of each type and attributes.
pub fn state_of(resources: &[(&str, Value)]) -> String {
    let resource = |(index, (kind, attributes)): (usize, &(&str, Value))| {
        let provider = "provider[\"registry.opentofu.org/hashicorp/google\"]";
        json!({"mode": "managed", "type": kind, "name": format!("r{index}"), "provider": provider, "instances": [{"attributes": attributes}]})
    };
    let resources: Vec<Value> = resources.iter().enumerate().map(resource).collect();
    json!({"version": 4, "serial": 3, "lineage": uuid::Uuid::new_v4().to_string(), "outputs": {}, "resources": resources}).to_string()
}

/// A state with one node pool for each name.
pub fn state(pools: &[&str]) -> String {
    let pool = |name| {
        (
            "google_container_node_pool",
            json!({"id": format!("projects/p/clusters/c/nodePools/{name}"), "token": "s3cr3t"}),
        )
    };
    state_of(&pools.iter().map(pool).collect::<Vec<_>>())
}

pub fn copy_folder(from: &Path, to: &Path) {
    for entry in walkdir::WalkDir::new(from)
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file())
    {
        let copy = to.join(entry.relative_path());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(entry.path(), copy).unwrap();
    }
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(
            started.elapsed() < Duration::from_secs(120),
            "it never happened"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.out, self.err);
        self
    }

    /// On either stream, however the lines were wrapped.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let all = format!("{} {}", self.out, self.err)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        assert!(
            all.contains(text),
            "no {text:?} in\n{}\n{}",
            self.out,
            self.err
        );
        self
    }

    /// Every JSON output of every test is held to the published schema.
    #[track_caller]
    pub fn json(&self) -> Value {
        static SCHEMA: LazyLock<jsonschema::Validator> = LazyLock::new(|| {
            jsonschema::validator_for(
                &serde_json::from_slice(&fs::read(project_file("docs/schema.json")).unwrap())
                    .unwrap(),
            )
            .unwrap()
        });
        let json = serde_json::from_str(&self.out)
            .unwrap_or_else(|_| panic!("not JSON:\n{}\n{}", self.out, self.err));
        assert!(SCHEMA.is_valid(&json), "the schema does not allow {json:#}");
        json
    }
}

pub struct Scene {
    pub repo: PathBuf,
    /// Where commands start, from the repository.
    pub cwd: String,
    pub env: BTreeMap<String, String>,
    pub gcs: Gcs,
    pub scratch: TempDir,
    modules_used: AtomicUsize,
}

impl Scene {
    /// An empty repository and an empty bucket.
    pub fn bare() -> Self {
        let (scratch, gcs) = (TempDir::new().unwrap(), Gcs::start());
        let folder = |name: &str| {
            fs::create_dir(scratch.path().join(name)).unwrap();
            dunce::canonicalize(scratch.path().join(name))
                .unwrap()
                .display()
                .to_string()
        };
        let fixed = [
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
        let own = [
            ("PATH", std::env::var("PATH").unwrap()),
            ("HOME", folder("home")),
            ("TMPDIR", folder("tmp")),
            ("STORAGE_EMULATOR_HOST", gcs.url.clone()),
        ];
        let env = fixed
            .map(|(name, value)| (name, value.to_string()))
            .into_iter()
            .chain(own)
            .map(|(name, value)| (name.into(), value))
            .collect();
        gcs.server().store.create_bucket(BUCKET, true).unwrap();
        let scene = Self {
            repo: folder("repo").into(),
            cwd: String::new(),
            env,
            gcs,
            scratch,
            modules_used: AtomicUsize::new(0),
        };
        scene.git("init -q -b main");
        scene
    }

    /// With a root.hcl that keeps each unit's state under `live/`.
    pub fn new() -> Self {
        let scene = Self::bare();
        scene.write(
            "root.hcl",
            &root_config("live/${path_relative_to_include()}"),
        );
        scene.write(
            ".gitignore",
            ".terragrunt-cache\n.terragrunt-stack\n.terraform*\nbackend.tf\n",
        );
        scene
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.env.insert(name.into(), value.into());
    }

    /// `arguments` are split as a shell would split them.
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

    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        Ran::of(&mut self.command("git", arguments))
            .exits(0)
            .out
            .trim()
            .into()
    }

    pub fn commit(&self) -> String {
        self.git("add -A");
        self.git("commit -q --allow-empty -m change");
        self.git("rev-parse HEAD")
    }

    pub fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.repo.join(path).parent().unwrap()).unwrap();
        fs::write(self.repo.join(path), text).unwrap();
    }

    /// Commits units, each with a module of its own.
    pub fn units(&self, paths: &[&str]) -> String {
        for path in paths {
            let number = self.modules_used.fetch_add(1, Ordering::Relaxed);
            let module = format!("terraform {{\n  source = \"tfr:///acme/m{number}/x\"\n}}\n");
            self.write(
                &format!("{path}/terragrunt.hcl"),
                &format!("{INCLUDE}{module}"),
            );
        }
        self.commit()
    }

    pub fn delete(&self, paths: &[&str]) -> String {
        paths
            .iter()
            .for_each(|path| fs::remove_dir_all(self.repo.join(path)).unwrap());
        self.commit()
    }

    pub fn rename(&self, old: &str, new: &str) -> String {
        fs::create_dir_all(self.repo.join(new).parent().unwrap()).unwrap();
        fs::rename(self.repo.join(old), self.repo.join(new)).unwrap();
        self.commit()
    }

    /// Goes on in a clone of the repository.
    pub fn clone_with(&mut self, flags: &str) {
        let clone = self
            .scratch
            .path()
            .join(uuid::Uuid::new_v4().to_string())
            .join("repo");
        self.git(&format!(
            "clone -q {flags} 'file://{}' '{}'",
            self.repo.display(),
            clone.display()
        ));
        self.repo = clone;
    }

    pub fn put(&self, name: &str, text: &str) -> gcs::Object {
        self.gcs.put(BUCKET, name, text)
    }

    /// Gives each unit a state with one resource of its own.
    pub fn deployed(&self, units: &[&str]) {
        units
            .iter()
            .for_each(|unit| drop(self.put(&key(unit), &state(&[unit]))));
    }

    pub fn everything(&self) -> BTreeMap<String, String> {
        self.gcs
            .objects(BUCKET)
            .into_iter()
            .map(|(name, object)| (name, String::from_utf8_lossy(&object.data).into()))
            .collect()
    }

    /// The names of all objects but the backups.
    pub fn names(&self) -> Vec<String> {
        self.everything()
            .into_keys()
            .filter(|name| !name.ends_with(".backup"))
            .collect()
    }

    pub fn run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(BINARY, arguments))
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Ran {
        self.run(arguments).exits(0)
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        self.run(&format!("{arguments} --format json")).json()
    }

    /// One line for each finding: its object, without `live/` and the default workspace, then the named fields.
    #[track_caller]
    pub fn findings(&self, fields: &str) -> Vec<String> {
        let line = |finding: &Value| {
            let name = finding["address"]
                .as_str()
                .unwrap()
                .trim_start_matches("gs://acme-state/")
                .trim_start_matches("live/");
            let values = fields.split_whitespace().map(|field| {
                finding[field]
                    .as_str()
                    .map_or(finding[field].to_string(), String::from)
            });
            [name.trim_end_matches("/default.tfstate").to_string()]
                .into_iter()
                .chain(values)
                .collect::<Vec<_>>()
                .join(" ")
        };
        self.json("plan")["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(line)
            .collect()
    }

    /// Asserts that this guard refuses, and that the bucket is as it was.
    #[track_caller]
    pub fn refused(&self, guard: &str, arguments: &str) -> Ran {
        let before = self.everything();
        let ran = self.run(arguments).exits(3);
        assert!(
            ran.out.is_empty() && ran.err.lines().any(|line| line.trim() == guard),
            "not refused by {guard}:\n{}",
            ran.err
        );
        assert_eq!(self.everything(), before);
        ran
    }
}
