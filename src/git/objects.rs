//! Reads trees and blobs through one long-lived `git cat-file`, and remembers them.

use super::repository::Repository;
use super::tree::{ObjectId, Tree, parse_tree};
use crate::base::FILE_BYTES;
use rustc_hash::FxHashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const MAX_CACHED_TREE_ENTRIES: usize = 200_000;
const MAX_CACHED_BLOB_BYTES: usize = 16 << 20;

/// The objects of one repository. Any number of threads may ask, and they take turns.
pub struct Objects {
    repository: Repository,
    reader: Mutex<Reader>,
    missed_any: AtomicBool,
}

struct Reader {
    /// This is `None` before the first request, and after one that left git's output half read.
    process: Option<CatFile>,
    trees: Cache<Arc<Tree>>,
    blobs: Cache<Arc<[u8]>>,
}

/// An object as git stores it.
struct RawObject {
    bytes: Vec<u8>,
    /// How many bytes an ID has in this repository: 20 with SHA-1, and 32 with SHA-256.
    id_length: usize,
}

impl Objects {
    /// Prepares to read a repository's objects. Git is not started until one is asked for.
    pub fn new(repository: &Repository) -> Self {
        let reader = Reader {
            process: None,
            trees: Cache::new(MAX_CACHED_TREE_ENTRIES),
            blobs: Cache::new(MAX_CACHED_BLOB_BYTES),
        };
        Self {
            repository: repository.clone(),
            reader: Mutex::new(reader),
            missed_any: AtomicBool::new(false),
        }
    }

    /// Whether an object was asked for that this clone does not have, as happens in a partial one.
    pub fn missed_any(&self) -> bool {
        self.missed_any.load(Ordering::Relaxed)
    }

    /// Returns a blob's bytes. Fails if the clone lacks it, or if it is over [`FILE_BYTES`].
    pub fn blob(&self, id: &ObjectId) -> io::Result<Arc<[u8]>> {
        let mut reader = self.lock();
        if let Some(blob) = reader.blobs.get(id) {
            return Ok(blob);
        }
        let blob: Arc<[u8]> = self.read(&mut reader, id)?.bytes.into();
        reader.blobs.insert(id, blob.clone(), blob.len());
        Ok(blob)
    }

    /// Returns a tree's entries. Fails as [`Self::blob`] does, or if the tree is damaged.
    pub fn tree(&self, id: &ObjectId) -> io::Result<Arc<Tree>> {
        let mut reader = self.lock();
        if let Some(tree) = reader.trees.get(id) {
            return Ok(tree);
        }
        let object = self.read(&mut reader, id)?;
        let Some(tree) = parse_tree(&object.bytes, object.id_length) else {
            return Err(io::Error::other("git gave a damaged tree"));
        };
        let tree = Arc::new(tree);
        reader.trees.insert(id, tree.clone(), tree.len());
        Ok(tree)
    }

    fn lock(&self) -> MutexGuard<'_, Reader> {
        self.reader.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn read(&self, reader: &mut Reader, id: &str) -> io::Result<RawObject> {
        // The process is put back only once its whole reply has been read. After any other way
        // out of here it is ended, and the next request starts a new one.
        let mut process = match reader.process.take() {
            Some(process) => process,
            None => CatFile::start(&self.repository)?,
        };

        let header = process.request(id)?;
        let fields: Vec<&str> = header.split_whitespace().collect();
        let [hex_id, _kind, size] = fields[..] else {
            self.missed_any.store(true, Ordering::Relaxed);
            // Git answers `ID missing`, but some versions exit when they may not fetch an object.
            let has_exited = header.is_empty();
            if !has_exited {
                reader.process = Some(process);
            }
            return Err(io::Error::other("this clone does not have it"));
        };
        let size: usize = size.parse().map_err(io::Error::other)?;
        if size > FILE_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }

        let bytes = process.read_content(size)?;
        reader.process = Some(process);
        Ok(RawObject {
            bytes,
            id_length: hex_id.len() / 2,
        })
    }
}

/// A running `git cat-file --batch`, which is ended when this is dropped.
struct CatFile {
    child: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl CatFile {
    fn start(repository: &Repository) -> io::Result<Self> {
        let mut child = repository
            .read_only_command(&["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let requests = child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let replies = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self {
            child,
            requests,
            replies: BufReader::new(replies),
        })
    }

    /// Asks for an object, and returns the reply's first line, which is `ID KIND SIZE` if found.
    fn request(&mut self, id: &str) -> io::Result<String> {
        self.requests.write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        self.replies.read_line(&mut header)?;
        Ok(header)
    }

    /// Reads the rest of a reply, and drops the line break that git adds to it.
    fn read_content(&mut self, size: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; size + 1];
        self.replies.read_exact(&mut bytes)?;
        bytes.truncate(size);
        Ok(bytes)
    }
}

impl Drop for CatFile {
    fn drop(&mut self) {
        // These fail only if git has exited already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A cache that forgets everything once it is full.
///
/// That is good enough, because history moves steadily backwards and soon refills what it needs.
struct Cache<T> {
    values: FxHashMap<ObjectId, T>,
    size: usize,
    max_size: usize,
}

impl<T: Clone> Cache<T> {
    fn new(max_size: usize) -> Self {
        Self {
            values: FxHashMap::default(),
            size: 0,
            max_size,
        }
    }

    fn get(&self, id: &ObjectId) -> Option<T> {
        self.values.get(id).cloned()
    }

    fn insert(&mut self, id: &ObjectId, value: T, size: usize) {
        if self.size > self.max_size {
            *self = Self::new(self.max_size);
        }
        self.values.insert(id.clone(), value);
        self.size += size;
    }
}
