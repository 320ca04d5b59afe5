//! One bucket: the generations of its objects, and how they are listed.

use super::error::{Result, refusal};
use super::object::Object;
use globset::{GlobBuilder, GlobMatcher};
use std::collections::BTreeMap;
use std::time::SystemTime;

/// The generation that GCS gives to an object that is not there.
const ABSENT: i64 = 0;

/// A list request. Empty strings and a zero `size` mean "not set", as they do on the wire.
pub struct Query<'a> {
    pub prefix: &'a str,
    pub delimiter: &'a str,
    pub glob: &'a str,
    pub start: &'a str,
    pub end: &'a str,
    pub token: &'a str,
    pub size: usize,
    pub versions: bool,
}

impl Query<'_> {
    fn covers(&self, name: &str) -> bool {
        let is_before_end = self.end.is_empty() || name < self.end;
        name.starts_with(self.prefix) && is_before_end
    }

    /// Returns the folder that stands for this name in the listing, if the delimiter makes one.
    fn folder_of<'n>(&self, name: &'n str) -> Option<&'n str> {
        if self.delimiter.is_empty() {
            return None;
        }
        let (_, below) = name[self.prefix.len()..].split_once(self.delimiter)?;
        name.strip_suffix(below)
    }

    fn matcher(&self) -> Result<Option<GlobMatcher>> {
        if self.glob.is_empty() {
            return Ok(None);
        }
        if !matches!(self.delimiter, "" | "/") {
            let problem = "With matchGlob, the delimiter must be '/' or absent.";
            return Err(refusal(400, problem));
        }
        compile_glob(self.glob).map(Some)
    }
}

/// One page of a listing. The last page has an empty `next_token`.
#[derive(Default)]
pub struct Page {
    pub objects: Vec<Object>,
    pub prefixes: Vec<String>,
    pub next_token: String,
}

/// The order of a listing. The name is bytes so that a scan can seek past a whole folder.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    name: Vec<u8>,
    generation: i64,
}

impl Key {
    fn new(name: &str, generation: i64) -> Self {
        let name = name.into();
        Self { name, generation }
    }

    fn after_folder(folder: &str) -> Self {
        let mut key = Self::new(folder, ABSENT);
        // This sorts after every byte of UTF-8.
        key.name.push(0xFF);
        key
    }
}

/// The objects of one bucket. With `versioning`, a replaced or deleted one stays as noncurrent.
pub struct Bucket {
    pub versioning: bool,
    live: BTreeMap<Key, Object>,
    /// Live and noncurrent generations together.
    all: BTreeMap<Key, Object>,
}

impl Bucket {
    pub fn new(versioning: bool) -> Self {
        Self {
            versioning,
            live: BTreeMap::new(),
            all: BTreeMap::new(),
        }
    }

    /// Returns the live objects in the order of their names.
    pub fn live_objects(&self) -> impl Iterator<Item = &Object> {
        self.live.values()
    }

    /// Returns zero if no object of that name is live, which is what a precondition compares with.
    pub fn live_generation(&self, name: &str) -> i64 {
        let generations = Key::new(name, ABSENT)..Key::new(name, i64::MAX);
        let found = self.live.range(generations).next();
        found.map_or(ABSENT, |(_, object)| object.generation)
    }

    /// Finds one generation, whether it is live or noncurrent.
    pub fn get(&self, name: &str, generation: i64) -> Option<&Object> {
        self.all.get(&Key::new(name, generation))
    }

    /// Makes the object live, and retires the one that it replaces.
    pub fn insert(&mut self, object: Object) {
        self.retire(&object.name);
        let key = Key::new(&object.name, object.generation);
        self.all.insert(key.clone(), object.clone());
        self.live.insert(key, object);
    }

    /// Removes the live generation, if there is one. A versioned bucket keeps it as noncurrent.
    pub fn retire(&mut self, name: &str) {
        let key = Key::new(name, self.live_generation(name));
        self.live.remove(&key);
        if !self.versioning {
            self.all.remove(&key);
        } else if let Some(object) = self.all.get_mut(&key) {
            object.deleted = Some(SystemTime::now());
        }
    }

    /// Removes one generation for good.
    pub fn erase(&mut self, name: &str, generation: i64) {
        let key = Key::new(name, generation);
        self.live.remove(&key);
        self.all.remove(&key);
    }

    /// Lists up to `size` objects and folders. Fails with a 400 on a bad glob or token.
    pub fn list(&self, query: &Query, size: usize) -> Result<Page> {
        let objects = if query.versions {
            &self.all
        } else {
            &self.live
        };
        let glob = query.matcher()?;
        let mut first = Key::new(query.prefix.max(query.start), ABSENT);
        if let Some((generation, name)) = parse_token(query.token)? {
            first = first.max(Key::new(name, generation));
        }

        let mut page = Page::default();
        let mut scan = objects.range(first..);
        while let Some((_, object)) = scan.next() {
            let name = object.name.as_str();
            if !query.covers(name) {
                break;
            }
            let folder = query.folder_of(name);
            if let Some(folder) = folder {
                scan = objects.range(Key::after_folder(folder)..);
            }
            let entry = folder.unwrap_or(name);
            if glob.as_ref().is_some_and(|glob| !glob.is_match(entry)) {
                continue;
            }
            if page.objects.len() + page.prefixes.len() == size {
                page.next_token = format!("{}:{name}", object.generation);
                break;
            }
            match folder {
                Some(folder) => page.prefixes.push(folder.into()),
                None => page.objects.push(object.clone().seen_without_key()),
            }
        }
        Ok(page)
    }
}

/// Splits a page token or a rewrite token, `GENERATION:POSITION`. An empty one gives `None`.
pub fn parse_token(token: &str) -> Result<Option<(i64, &str)>> {
    match token.split_once(':') {
        Some((generation, position)) => Ok(Some((generation.parse()?, position))),
        None if token.is_empty() => Ok(None),
        None => Err(refusal(400, "Invalid token.")),
    }
}

/// In GCS `**` crosses `/` anywhere, as in `**.tfstate`. In globset it does so only as a whole
/// path segment, so the other uses are spelled out.
fn compile_glob(pattern: &str) -> Result<GlobMatcher> {
    let mut pieces = pattern.split("**");
    let mut glob = pieces.next().unwrap_or_default().to_string();
    for piece in pieces {
        let starts_segment = glob.is_empty() || glob.ends_with(['/', '{', ',']);
        let ends_segment = piece.starts_with('/') && piece != "/";
        if starts_segment && ends_segment {
            glob += "**";
        } else {
            glob += "{*,*/**/*}";
        }
        glob += piece;
    }
    let glob = GlobBuilder::new(&glob)
        .literal_separator(true)
        .empty_alternates(true)
        .build()?;
    Ok(glob.compile_matcher())
}
