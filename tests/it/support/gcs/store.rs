//! The storage operations, with every rule that does not depend on the transport.

use super::bucket::{Bucket, Page, Query, parse_token};
use super::error::{Result, refusal};
use super::object::{Attributes, Hashes, Object, Target};
use hyper::body::Bytes;
use std::collections::HashMap;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// How many bytes one rewrite call copies.
const REWRITE_STEP: usize = 1 << 20;
const DEFAULT_PAGE_SIZE: usize = 1000;
const LONGEST_NAME: usize = 1024;

/// The outcome of one rewrite call. The last call gives `object`, and the others give `token`.
pub struct Progress {
    pub copied: usize,
    pub size: usize,
    pub token: String,
    pub object: Option<Object>,
}

/// All the buckets.
///
/// Each operation fails as GCS does: with a 404 for a missing bucket or object, a 412 for a
/// precondition that does not hold, and a 400 for a wrong key.
#[derive(Default)]
pub struct Store {
    /// The most entries that a page may hold; 1000 unless set.
    pub page_size: Option<usize>,
    /// Whether no name fits a glob, as with an emulator that does not know its syntax.
    pub misreads_globs: bool,
    /// The time that writes are stamped with; the real time unless set.
    pub clock: Option<SystemTime>,
    buckets: HashMap<String, Bucket>,
    last_generation: i64,
}

impl Store {
    /// Adds an empty bucket. Fails with a 409 if the name is taken.
    pub fn create_bucket(&mut self, name: &str, versioning: bool) -> Result<()> {
        if self.buckets.contains_key(name) {
            return Err(refusal(409, "The requested bucket name is not available."));
        }
        self.buckets.insert(name.into(), Bucket::new(versioning));
        Ok(())
    }

    /// Adds an empty, versioned bucket, unless there is one of that name.
    pub fn ensure_bucket(&mut self, name: &str) {
        if !self.buckets.contains_key(name) {
            self.buckets.insert(name.into(), Bucket::new(true));
        }
    }

    /// Finds a bucket, or fails with a 404.
    pub fn bucket(&mut self, name: &str) -> Result<&mut Bucket> {
        let missing = || refusal(404, "The specified bucket does not exist.");
        self.buckets.get_mut(name).ok_or_else(missing)
    }

    fn find(&mut self, target: &Target) -> Result<Object> {
        let bucket = self.bucket(&target.bucket)?;
        let live = bucket.live_generation(&target.name);
        let generation = target.generation.unwrap_or(live);
        let Some(object) = bucket.get(&target.name, generation) else {
            let problem = format!("No such object: {}/{}", target.bucket, target.name);
            return Err(refusal(404, problem));
        };
        target.check_precondition(generation)?;
        Ok(object.clone())
    }

    /// Returns an object for its data, which takes its key if it has one.
    pub fn read(&mut self, target: &Target) -> Result<Object> {
        let object = self.find(target)?;
        object.check_key(target.key_sha256.as_deref())?;
        Ok(object)
    }

    /// Returns an object for its metadata. That needs no key, but a wrong one is refused.
    pub fn stat(&mut self, target: &Target) -> Result<Object> {
        match target.key_sha256 {
            Some(_) => self.read(target),
            None => Ok(self.find(target)?.seen_without_key()),
        }
    }

    /// Stores a new generation, whose number is the time in microseconds, as in GCS.
    pub fn write(
        &mut self,
        target: &Target,
        data: Bytes,
        attributes: Attributes,
    ) -> Result<Object> {
        let is_reserved = matches!(target.name.as_str(), "" | "." | "..");
        if is_reserved || target.name.len() > LONGEST_NAME {
            return Err(refusal(400, "The specified object name is not valid."));
        }
        let now = self.clock.unwrap_or_else(SystemTime::now);
        let now = now.duration_since(UNIX_EPOCH)?;
        let generation = (self.last_generation + 1).max(now.as_micros() as i64);
        self.last_generation = generation;

        let bucket = self.bucket(&target.bucket)?;
        target.check_precondition(bucket.live_generation(&target.name))?;
        let object = Object {
            bucket: target.bucket.clone(),
            name: target.name.clone(),
            generation,
            created: UNIX_EPOCH + Duration::from_millis(now.as_millis() as u64),
            deleted: None,
            hashes: Some(Hashes::of(&data)),
            data,
            key_sha256: target.key_sha256.clone(),
            attributes,
        };
        bucket.insert(object.clone());
        Ok(object)
    }

    /// Writes a text with no precondition, key or metadata. Panics if the bucket is missing.
    pub fn put(&mut self, bucket: &str, name: &str, text: &str) -> Object {
        let target = Target::new(bucket, name);
        let data = text.to_string().into();
        self.write(&target, data, Attributes::default()).unwrap()
    }

    /// Deletes an object. Naming its generation deletes it for good, even in a versioned bucket.
    pub fn delete(&mut self, target: &Target) -> Result<()> {
        self.find(target)?;
        let bucket = self.bucket(&target.bucket)?;
        match target.generation {
            Some(generation) => bucket.erase(&target.name, generation),
            None => bucket.retire(&target.name),
        }
        Ok(())
    }

    /// Copies one step further. Every step checks both preconditions, and only the last one writes.
    ///
    /// Without `attributes`, the copy has those of the source.
    pub fn rewrite(
        &mut self,
        from: &Target,
        to: &Target,
        attributes: Option<Attributes>,
        token: &str,
    ) -> Result<Progress> {
        let source = self.read(from)?;
        let replaced = self.bucket(&to.bucket)?.live_generation(&to.name);
        to.check_precondition(replaced)?;
        let (generation, offset) = parse_token(token)?.unwrap_or((source.generation, "0"));
        if generation != source.generation {
            return Err(refusal(
                412,
                "The source object changed during the rewrite.",
            ));
        }

        let size = source.data.len();
        let copied = offset.parse::<usize>()?.saturating_add(REWRITE_STEP);
        if copied < size {
            return Ok(Progress {
                copied,
                size,
                token: format!("{generation}:{copied}"),
                object: None,
            });
        }
        let attributes = attributes.unwrap_or(source.attributes);
        let object = self.write(to, source.data, attributes)?;
        Ok(Progress {
            copied: size,
            size,
            token: String::new(),
            object: Some(object),
        })
    }

    /// Lists one page, which is no longer than the query asks or `page_size` allows.
    pub fn list(&mut self, bucket: &str, query: &Query) -> Result<Page> {
        if self.misreads_globs && !query.glob.is_empty() {
            return Ok(Page::default());
        }
        let most = self.page_size.unwrap_or(DEFAULT_PAGE_SIZE);
        let size = match query.size {
            0 => most,
            asked => asked.min(most),
        };
        self.bucket(bucket)?.list(query, size)
    }
}
