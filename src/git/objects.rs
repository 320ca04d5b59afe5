//! Trees and blobs, read through one long-lived `git cat-file`.

use super::Repository;
use crate::base::FILE_BYTES;
use rustc_hash::FxHashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// How many tree entries and blob bytes are remembered before the caches start again.
const CACHED_ENTRIES: usize = 200_000;
const CACHED_BYTES: usize = 16 << 20;

pub type ObjectId = Arc<str>;

pub fn empty_tree(sha256: bool) -> &'static str {
    if sha256 {
        "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"
    } else {
        "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TreeKind {
    File,
    Folder,
    Link,
    Submodule,
}

#[derive(Clone, Debug)]
pub struct TreeEntry {
    pub kind: TreeKind,
    pub id: ObjectId,
}

pub type Tree = FxHashMap<Box<str>, TreeEntry>;

pub struct Objects {
    repository: Repository,
    inner: Mutex<Inner>,
    missed: AtomicBool,
}

#[derive(Default)]
struct Inner {
    process: Option<Batch>,
    trees: (FxHashMap<ObjectId, Arc<Tree>>, usize),
    blobs: (FxHashMap<ObjectId, Arc<[u8]>>, usize),
}

struct Batch {
    child: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl Drop for Batch {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Objects {
    pub fn new(repository: &Repository) -> Self {
        Self {
            repository: repository.clone(),
            inner: Mutex::default(),
            missed: AtomicBool::new(false),
        }
    }

    /// Whether something that was asked for is not in this clone, as in a partial one.
    pub fn missed_any(&self) -> bool {
        self.missed.load(Ordering::Relaxed)
    }

    pub fn blob(&self, id: &ObjectId) -> io::Result<Arc<[u8]>> {
        let mut inner = self.inner.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(blob) = inner.blobs.0.get(id) {
            return Ok(blob.clone());
        }
        let blob: Arc<[u8]> = self.fetch(&mut inner, id)?.1.into();
        remember(&mut inner.blobs, id, &blob, blob.len(), CACHED_BYTES);
        Ok(blob)
    }

    /// A tree by its own ID, or as `COMMIT^{tree}`.
    pub fn tree(&self, name: &ObjectId) -> io::Result<Arc<Tree>> {
        let mut inner = self.inner.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(tree) = inner.trees.0.get(name) {
            return Ok(tree.clone());
        }
        let (id_bytes, bytes) = self.fetch(&mut inner, name)?;
        let tree = Arc::new(
            parse_tree(&bytes, id_bytes)
                .ok_or_else(|| io::Error::other("git gave a damaged tree"))?,
        );
        remember(&mut inner.trees, name, &tree, tree.len(), CACHED_ENTRIES);
        Ok(tree)
    }

    /// The length of the repository's raw IDs, and the object's bytes.
    fn fetch(&self, inner: &mut Inner, name: &str) -> io::Result<(usize, Vec<u8>)> {
        let mut batch = inner.process.take().map_or_else(|| self.start(), Ok)?;
        batch.requests.write_all(format!("{name}\n").as_bytes())?;
        let mut header = String::new();
        batch.replies.read_line(&mut header)?;
        let [id, _, size] = header.split_whitespace().collect::<Vec<_>>()[..] else {
            self.missed.store(true, Ordering::Relaxed);
            // Some versions of git exit when they may not fetch an object.
            inner.process = (!header.is_empty()).then_some(batch);
            return Err(io::Error::other("this clone does not have it"));
        };
        let size: usize = size.parse().map_err(io::Error::other)?;
        if size > FILE_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let mut bytes = vec![0; size + 1];
        batch.replies.read_exact(&mut bytes)?;
        bytes.pop();
        inner.process = Some(batch);
        Ok((id.len() / 2, bytes))
    }

    fn start(&self) -> io::Result<Batch> {
        let mut command = self.repository.command(&["cat-file", "--batch"]);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let (requests, replies) = child
            .stdin
            .take()
            .zip(child.stdout.take())
            .ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Batch {
            child,
            requests,
            replies: BufReader::new(replies),
        })
    }
}

fn remember<T: Clone>(
    cache: &mut (FxHashMap<ObjectId, T>, usize),
    id: &ObjectId,
    value: &T,
    size: usize,
    most: usize,
) {
    if cache.1 > most {
        *cache = Default::default();
    }
    cache.0.insert(id.clone(), value.clone());
    cache.1 += size;
}

fn parse_tree(mut bytes: &[u8], id_bytes: usize) -> Option<Tree> {
    let mut tree = Tree::default();
    while !bytes.is_empty() {
        let (label, rest) = bytes.split_at(bytes.iter().position(|&byte| byte == 0)?);
        let (id, rest) = rest[1..].split_at_checked(id_bytes)?;
        let label = String::from_utf8_lossy(label);
        let (mode, name) = label.split_once(' ')?;
        let kind = match mode {
            "40000" | "040000" => TreeKind::Folder,
            "120000" => TreeKind::Link,
            "160000" => TreeKind::Submodule,
            _ => TreeKind::File,
        };
        tree.insert(
            name.into(),
            TreeEntry {
                kind,
                id: hex::encode(id).into(),
            },
        );
        bytes = rest;
    }
    Some(tree)
}
