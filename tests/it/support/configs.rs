//! Pieces of Terragrunt configuration.
//!
//! The snapshots hold commit IDs, so a change to any byte of these texts changes them too.

/// The bucket that every scene starts with.
pub const BUCKET: &str = "acme-state";

/// The block with which a unit includes `root.hcl`.
pub const INCLUDE: &str = r#"include "root" {
  path = find_in_parent_folders("root.hcl")
}
"#;

/// A `remote_state` block for GCS. `more` is further lines of its `config`.
pub fn backend(bucket: &str, prefix: &str, more: &str) -> String {
    format!(
        r#"remote_state {{
  backend = "gcs"
  generate = {{ path = "backend.tf", if_exists = "overwrite" }}
  config = {{
    bucket = "{bucket}"
    prefix = "{prefix}"
    {more}
  }}
}}
"#
    )
}

/// A `remote_state` block for [`BUCKET`]. The prefix is the inside of an HCL template.
pub fn root_config(prefix: &str) -> String {
    backend(BUCKET, prefix, "")
}

/// A root configuration whose prefix starts with the variable `STAGE`, which is `dev` unless set.
pub fn staged_root() -> String {
    root_config(r#"${get_env("STAGE", "dev")}/${path_relative_to_include()}"#)
}

/// A `dependencies` block with one path, which starts from the unit's own folder.
pub fn depends_on(path: &str) -> String {
    format!("dependencies {{\n  paths = [\"{path}\"]\n}}\n")
}
