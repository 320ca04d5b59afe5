//! States on S3 and on Azure, against moto, MinIO and Azurite.

mod across;
mod azure;
mod azure_sign_in;
mod everywhere;
mod mirror;
mod s3_listing;
mod s3_locks;
mod s3_sign_in;
mod s3_storage;

use crate::support::*;

/// Commits the live unit `keep` and the deleted unit `gone`, each with a state.
fn add_one_orphan(scene: &Scene) {
    scene.units(&["keep", "gone"]);
    scene.deployed(&["keep", "gone"]);
    scene.delete(&["gone"]);
}

/// Returns each of tgorphan's own requests as its operation and its object.
fn requests(scene: &Scene) -> Vec<String> {
    let own = crate::faults::injection::own_requests(scene).into_iter();
    own.map(|it| format!("{} {}", it.op, it.object)).collect()
}
