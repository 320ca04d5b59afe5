//! Remembers the files that are parsed again and again.
//!
//! History meets one version of a file in many commits, and a unit that reads a variable is
//! evaluated once for each environment.

use crate::hcl::Gap;
use crate::hcl::syntax::Document;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::cell::RefCell;
use std::hash::BuildHasher;
use std::path::Path;
use std::sync::Arc;

/// Once a thread has parsed this much new text, it forgets it all, so that memory stays bounded.
const MOST_REMEMBERED_BYTES: usize = 1 << 20;

/// What one thread has parsed.
#[derive(Default)]
struct Recent {
    /// By the hash of a path with its bytes. Most files of a large tree are parsed only once, so a
    /// document is kept only the second time.
    documents: FxHashMap<u64, Option<Arc<Document>>>,
    bytes: usize,
}

thread_local! {
    static RECENT: RefCell<Recent> = RefCell::default();
}

/// Returns what `parse` makes of a file, or what it has lately made of the same path and bytes.
pub fn recall_or(
    path: &Path,
    bytes: &[u8],
    parse: impl FnOnce() -> Result<Arc<Document>, Gap>,
) -> Result<Arc<Document>, Gap> {
    let hash = FxBuildHasher.hash_one((path.as_os_str(), bytes));
    let earlier = RECENT.with_borrow(|recent| recent.documents.get(&hash).cloned());
    if let Some(Some(document)) = &earlier
        && document.source.path == path
        && document.source.text.as_bytes() == bytes
    {
        return Ok(document.clone());
    }

    let document = parse()?;
    RECENT.with_borrow_mut(|recent| {
        if recent.bytes > MOST_REMEMBERED_BYTES {
            *recent = Recent::default();
        }
        let is_repeated = earlier.is_some();
        if !is_repeated {
            recent.bytes += bytes.len();
        }
        let kept = is_repeated.then(|| document.clone());
        recent.documents.insert(hash, kept);
    });
    Ok(document)
}

#[cfg(test)]
mod tests {
    use crate::terragrunt::parse_file;
    use std::sync::Arc;

    #[test]
    fn only_the_same_bytes_at_the_same_path_share_a_document() {
        let parse = |path: &str, text: &str| parse_file(path.as_ref(), text.as_bytes()).unwrap();
        let [_, second, third] = ["a = 1"; 3].map(|text| parse("a.hcl", text));
        assert!(Arc::ptr_eq(&second, &third));
        assert_eq!(parse("a.hcl", "a = 2").source.text, "a = 2");
        assert_eq!(parse("b.hcl", "a = 1").source.path.to_str(), Some("b.hcl"));
    }
}
