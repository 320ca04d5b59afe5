//! How the actions get the program. Stand-ins for the release and for cargo say which one ran.

use super::forge::Forge;
use super::runner::Runner;
use super::*;
use serde_json::json;
use sha2::{Digest, Sha256};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

const TAG: &str = concat!("v", env!("CARGO_PKG_VERSION"));
const RELEASED: &str = "1111111111111111111111111111111111111111";
const LATER: &str = "2222222222222222222222222222222222222222";
const TAG_OBJECT: &str = "3333333333333333333333333333333333333333";

/// It takes the folder to install into from its last argument.
const CARGO: &str = r#"for root; do :; done
mkdir -p "$root/bin"
printf '#!/bin/sh\necho compiled\n' >"$root/bin/tgorphan"
chmod +x "$root/bin/tgorphan""#;

fn write_program(file: &Path, script: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
}

/// Returns the path of one of the release's files.
fn asset(name: &str) -> String {
    format!("/acme/tgorphan/releases/download/{TAG}/{name}")
}

fn folder_in_archive() -> String {
    format!("tgorphan-x86_64-unknown-linux-gnu-{TAG}")
}

/// Publishes a release as `release.yml` would, under an annotated tag.
fn release() -> (Scene, Forge) {
    let (mut scene, forge) = (Scene::bare(), Forge::start());
    write_program(&scene.repo.join("tools/cargo"), CARGO);
    let has_none_of_ours = |folder: &&str| !Path::new(folder).join("tgorphan").exists();
    let path: Vec<&str> = scene.env["PATH"]
        .split(':')
        .filter(has_none_of_ours)
        .collect();
    let path = format!("{}/tools:{}", scene.repo.display(), path.join(":"));
    scene.set("PATH", &path);

    let name = folder_in_archive();
    write_program(&scene.repo.join(&name).join("tgorphan"), "echo released");
    Ran::of(&mut scene.command("tar", &format!("-czf archive {name}"))).exits(0);
    let archive = fs::read(scene.repo.join("archive")).unwrap();
    let sums = format!("{}  {name}.tar.gz\n", hex::encode(Sha256::digest(&archive)));
    let references = format!("{TAG_OBJECT}\trefs/tags/{TAG}\n{RELEASED}\trefs/tags/{TAG}^{{}}\n");
    forge.content().files.extend([
        (asset(&format!("{name}.tar.gz")), archive),
        (asset("SHA256SUMS"), sums.into()),
        ("/acme/tgorphan/info/refs".into(), references.into()),
    ]);
    (scene, forge)
}

/// Sets the program up as `uses:` with this reference would, and runs it in the next step.
fn install(scene: &Scene, forge: &Forge, reference: &str) -> Ran {
    let mut runner = Runner::new(scene, forge);
    let context = &mut runner.context;
    context.insert("github.action_ref".into(), reference.into());
    runner.run_steps(&json!([
        {"uses": "OWNER/tgorphan/.github/actions/setup@COMMIT"},
        {"run": "echo \"ran: $(tgorphan)\""},
    ]))
}

#[test]
#[ignore = "needs curl"]
fn only_the_commit_of_a_release_gets_its_archive() {
    let (scene, forge) = release();
    let cases = [
        (TAG, "ran: released"),
        (RELEASED, "ran: released"),
        (LATER, "ran: compiled"),
        ("main", "ran: compiled"),
    ];
    for (reference, expected) in cases {
        install(&scene, &forge, reference).exits(0).says(expected);
    }
}

#[test]
#[ignore = "needs curl"]
fn an_archive_is_never_run_unchecked() {
    let (scene, forge) = release();
    let archive = asset(&format!("{}.tar.gz", folder_in_archive()));
    forge.content().files.get_mut(&archive).unwrap().push(0);
    let ran = install(&scene, &forge, TAG).exits(1);
    assert!(!ran.out.contains("released"), "{ran}");
    ran.says("does not have the checksum");

    forge.content().files.remove(&asset("SHA256SUMS"));
    install(&scene, &forge, TAG).exits(0).says("ran: compiled");
}
