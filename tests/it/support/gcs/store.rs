//! Buckets, objects and every rule that does not depend on the transport.

use super::{Result, error};
use globset::{GlobBuilder, GlobMatcher};
use hyper::body::Bytes;
use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// Bytes that one rewrite call copies.
const REWRITE_STEP: usize = 1 << 20;

/// The metadata that a writer chooses.
#[derive(Clone, Default, serde::Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Attributes {
    pub content_type: String,
    pub metadata: HashMap<String, String>,
    pub kms_key_name: String,
}

/// One generation of an object. Nothing updates it, so `created` is also its update time.
#[derive(Clone)]
pub struct Object {
    pub bucket: String,
    pub name: String,
    pub generation: i64,
    pub created: SystemTime,
    pub deleted: Option<SystemTime>,
    pub data: Bytes,
    /// CRC32C and MD5. Withheld from a caller that lacks the object's key.
    pub hashes: Option<(u32, [u8; 16])>,
    pub key_sha256: Option<Vec<u8>>,
    pub attributes: Attributes,
}

impl Object {
    fn without_key(mut self) -> Self {
        self.hashes = self.hashes.filter(|_| self.key_sha256.is_none());
        self
    }

    fn with_key(self, key_sha256: &Option<Vec<u8>>) -> Result<Self> {
        let problem = match (&self.key_sha256, key_sha256) {
            (stored, given) if stored == given => return Ok(self),
            (_, None) => "The target object is encrypted by a customer-supplied encryption key.",
            (None, _) => {
                "The target object is not encrypted by a customer-supplied encryption key."
            }
            _ => "The provided encryption key is incorrect.",
        };
        Err(error(400, problem))
    }
}

/// The object that a request addresses, with its precondition and key.
#[derive(Clone, Default)]
pub struct Target {
    pub bucket: String,
    pub name: String,
    pub generation: Option<i64>,
    pub if_generation: Option<i64>,
    pub key_sha256: Option<Vec<u8>>,
}

impl Target {
    pub fn new(bucket: &str, name: &str) -> Self {
        Self {
            bucket: bucket.into(),
            name: name.into(),
            ..Self::default()
        }
    }

    /// Attaches a customer-supplied key; empty arguments mean that there is none.
    pub fn keyed(mut self, key: &[u8], sha256: &[u8]) -> Result<Self> {
        if key.len() == 32 && Sha256::digest(key)[..] == *sha256 {
            self.key_sha256 = Some(sha256.to_vec());
        } else if !key.is_empty() || !sha256.is_empty() {
            return Err(error(
                400,
                "The encryption key is not 256 bits or does not match its hash.",
            ));
        }
        Ok(self)
    }

    fn require(&self, generation: i64) -> Result<()> {
        if self
            .if_generation
            .is_some_and(|wanted| wanted != generation)
        {
            return Err(error(
                412,
                "At least one of the pre-conditions you specified did not hold.",
            ));
        }
        Ok(())
    }
}

/// A list request. Empty strings and a zero `size` mean "not set".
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

#[derive(Default)]
pub struct Page {
    pub objects: Vec<Object>,
    pub prefixes: Vec<String>,
    pub next_token: String,
}

/// The outcome of one rewrite call: either `token` or `object` is set.
pub struct Progress {
    pub copied: usize,
    pub size: usize,
    pub token: String,
    pub object: Option<Object>,
}

/// Name and generation. The name is bytes so that a scan can seek past a whole prefix.
type Key = (Vec<u8>, i64);

#[derive(Default)]
pub struct Bucket {
    pub versioning: bool,
    pub live: BTreeMap<Key, Object>,
    /// Live and noncurrent generations together.
    all: BTreeMap<Key, Object>,
}

impl Bucket {
    fn live_generation(&self, name: &str) -> i64 {
        let mut found = self.live.range((name.into(), 0)..(name.into(), i64::MAX));
        found.next().map_or(0, |(_, object)| object.generation)
    }

    fn remove(&mut self, key: Key, keep_noncurrent: bool) {
        self.all.remove(&key);
        if let Some(object) = self.live.remove(&key).filter(|_| keep_noncurrent) {
            self.all.insert(
                key,
                Object {
                    deleted: Some(SystemTime::now()),
                    ..object
                },
            );
        }
    }
}

#[derive(Default)]
pub struct Store {
    /// The most entries that a page may hold; 1000 unless set.
    pub page_size: Option<usize>,
    /// The time that writes are stamped with; the real time unless set.
    pub clock: Option<SystemTime>,
    buckets: HashMap<String, Bucket>,
    last_generation: i64,
}

impl Store {
    pub fn create_bucket(&mut self, name: &str, versioning: bool) -> Result<()> {
        if self.buckets.contains_key(name) {
            return Err(error(409, "The requested bucket name is not available."));
        }
        self.buckets.insert(
            name.into(),
            Bucket {
                versioning,
                ..Bucket::default()
            },
        );
        Ok(())
    }

    pub fn bucket(&mut self, name: &str) -> Result<&mut Bucket> {
        self.buckets
            .get_mut(name)
            .ok_or_else(|| error(404, "The specified bucket does not exist."))
    }

    fn find(&mut self, target: &Target) -> Result<Object> {
        let bucket = self.bucket(&target.bucket)?;
        let generation = target
            .generation
            .unwrap_or_else(|| bucket.live_generation(&target.name));
        let missing = || {
            error(
                404,
                format!("No such object: {}/{}", target.bucket, target.name),
            )
        };
        let object = bucket
            .all
            .get(&(target.name.clone().into(), generation))
            .ok_or_else(missing)?;
        target.require(generation)?;
        Ok(object.clone())
    }

    pub fn read(&mut self, target: &Target) -> Result<Object> {
        self.find(target)?.with_key(&target.key_sha256)
    }

    pub fn stat(&mut self, target: &Target) -> Result<Object> {
        match target.key_sha256 {
            Some(_) => self.read(target),
            None => self.find(target).map(Object::without_key),
        }
    }

    pub fn write(
        &mut self,
        target: &Target,
        data: Bytes,
        attributes: Attributes,
    ) -> Result<Object> {
        if matches!(target.name.as_str(), "" | "." | "..") || target.name.len() > 1024 {
            return Err(error(400, "The specified object name is not valid."));
        }
        let now = self.clock.unwrap_or_else(SystemTime::now);
        let now = now.duration_since(UNIX_EPOCH)?;
        self.last_generation = (self.last_generation + 1).max(now.as_micros() as i64);
        let generation = self.last_generation;
        let bucket = self.bucket(&target.bucket)?;
        let replaced = bucket.live_generation(&target.name);
        target.require(replaced)?;
        let object = Object {
            bucket: target.bucket.clone(),
            name: target.name.clone(),
            generation,
            created: UNIX_EPOCH + Duration::from_millis(now.as_millis() as u64),
            deleted: None,
            hashes: Some((crc32c::crc32c(&data), md5::Md5::digest(&data).into())),
            data,
            key_sha256: target.key_sha256.clone(),
            attributes,
        };
        let name = target.name.as_bytes();
        bucket.remove((name.into(), replaced), bucket.versioning);
        bucket.all.insert((name.into(), generation), object.clone());
        bucket
            .live
            .insert((name.into(), generation), object.clone());
        Ok(object)
    }

    pub fn delete(&mut self, target: &Target) -> Result<()> {
        let object = self.find(target)?;
        let bucket = self.bucket(&target.bucket)?;
        let keep_noncurrent = bucket.versioning && target.generation.is_none();
        bucket.remove((object.name.into(), object.generation), keep_noncurrent);
        Ok(())
    }

    /// Copies one step further. Every step checks both preconditions; only the last one writes.
    pub fn rewrite(
        &mut self,
        from: &Target,
        to: &Target,
        attributes: Option<Attributes>,
        token: &str,
    ) -> Result<Progress> {
        let source = self.read(from)?;
        to.require(self.bucket(&to.bucket)?.live_generation(&to.name))?;
        let (generation, offset) = parse_token(token)?.unwrap_or((source.generation, "0"));
        if generation != source.generation {
            return Err(error(412, "The source object changed during the rewrite."));
        }
        let size = source.data.len();
        let copied = offset.parse::<usize>()?.saturating_add(REWRITE_STEP);
        if copied < size {
            let token = format!("{generation}:{copied}");
            return Ok(Progress {
                copied,
                size,
                token,
                object: None,
            });
        }
        let object = self.write(to, source.data, attributes.unwrap_or(source.attributes))?;
        Ok(Progress {
            copied: size,
            size,
            token: String::new(),
            object: Some(object),
        })
    }

    pub fn list(&mut self, bucket: &str, query: &Query) -> Result<Page> {
        let most = self.page_size.unwrap_or(1000);
        let size = if query.size == 0 {
            most
        } else {
            query.size.min(most)
        };
        let bucket = self.bucket(bucket)?;
        let objects = if query.versions {
            &bucket.all
        } else {
            &bucket.live
        };
        let glob = (!query.glob.is_empty())
            .then(|| compile_glob(query.glob))
            .transpose()?;
        if glob.is_some() && !matches!(query.delimiter, "" | "/") {
            return Err(error(
                400,
                "With matchGlob, the delimiter must be '/' or absent.",
            ));
        }
        let (generation, name) = parse_token(query.token)?.unwrap_or_default();
        let first: Key = (query.prefix.max(query.start).into(), 0);
        let mut scan = objects.range(first.max((name.into(), generation))..);
        let mut page = Page::default();
        while let Some((_, object)) = scan.next() {
            let name = object.name.as_str();
            let Some(rest) = name.strip_prefix(query.prefix) else {
                break;
            };
            if !query.end.is_empty() && name >= query.end {
                break;
            }
            let folder = rest
                .split_once(query.delimiter)
                .filter(|_| !query.delimiter.is_empty());
            let folder = folder.map(|(_, below)| &name[..name.len() - below.len()]);
            if let Some(folder) = folder {
                // 0xFF sorts after every byte of UTF-8.
                scan = objects.range(([folder.as_bytes(), &[0xFF]].concat(), 0)..);
            }
            if glob
                .as_ref()
                .is_some_and(|glob| !glob.is_match(folder.unwrap_or(name)))
            {
                continue;
            }
            if page.objects.len() + page.prefixes.len() == size {
                page.next_token = format!("{}:{name}", object.generation);
                break;
            }
            match folder {
                Some(folder) => page.prefixes.push(folder.into()),
                None => page.objects.push(object.clone().without_key()),
            }
        }
        Ok(page)
    }
}

/// Page and rewrite tokens are `GENERATION:POSITION`.
fn parse_token(token: &str) -> Result<Option<(i64, &str)>> {
    match token.split_once(':') {
        Some((generation, position)) => Ok(Some((generation.parse()?, position))),
        None if token.is_empty() => Ok(None),
        None => Err(error(400, "Invalid token.")),
    }
}

/// In GCS `**` crosses `/` anywhere (`**.tfstate`); in globset only as a whole path segment.
fn compile_glob(pattern: &str) -> Result<GlobMatcher> {
    let mut pieces = pattern.split("**");
    let mut glob = pieces.next().unwrap_or_default().to_string();
    for piece in pieces {
        let starts_segment = glob.is_empty() || glob.ends_with(['/', '{', ',']);
        let whole_segment = starts_segment && piece.starts_with('/') && piece != "/";
        glob += if whole_segment { "**" } else { "{*,*/**/*}" };
        glob += piece;
    }
    let glob = GlobBuilder::new(&glob)
        .literal_separator(true)
        .empty_alternates(true)
        .build()?;
    Ok(glob.compile_matcher())
}
