//! How Azure describes a blob, and what we keep in its metadata.
//!
//! A lock's label is metadata, and writing that changes a blob's ETag and its time. So a
//! [`Version`] here stands for the content, and we note a state's time before we first lock it.
//! The engines carry all metadata over when they write, so each note of ours names the version that
//! it holds for.

use crate::backend::Address;
use crate::store::error::{StoreError, StoreResult};
use crate::store::lock::{Lock, LockLabel};
use crate::store::object::{Object, Version};
use azure_core::http::headers::Headers;
use azure_storage_blob::models::{BlobItem, LeaseStatus};
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use std::collections::BTreeMap;

/// The engines' label, as JSON in base64.
const LABEL: &str = "terraformlockid";
/// Our write mark, as `<mark> <version>`. A name here cannot have a hyphen.
const WRITE_MARK: &str = "tgorphanwrite";
/// When the content was written, as `<time> <size> <version>`.
const WRITE_TIME: &str = "tgorphanwritten";
/// How a version starts that is an MD5. Any other is the ETag that the content was first seen with.
const BY_CONTENT: &str = "md5:";

pub type Metadata = BTreeMap<String, String>;

/// What a listing or the headers of a reply say of a blob.
pub struct Properties {
    pub etag: String,
    pub size: u64,
    pub md5: Option<Vec<u8>>,
    pub modified: Option<Timestamp>,
    /// The names are in lower case.
    pub metadata: Metadata,
    pub is_leased: bool,
    pub has_legal_hold: bool,
    pub immutable_until: Option<Timestamp>,
}

impl Properties {
    /// Reads an entry of a listing, and returns its name too.
    pub fn listed(item: BlobItem) -> StoreResult<(String, Self)> {
        let incomplete = || StoreError::other("the listing has a blob with no name or no ETag");
        let own = item.properties.ok_or_else(incomplete)?;
        let time = |time: azure_core::time::OffsetDateTime| {
            Timestamp::from_second(time.unix_timestamp()).ok()
        };
        let metadata = item.metadata.and_then(|it| it.values).into_iter().flatten();
        let properties = Self {
            etag: own.etag.ok_or_else(incomplete)?.to_string(),
            size: own.content_length.unwrap_or_default(),
            md5: own.content_md5,
            modified: own.last_modified.and_then(time),
            metadata: metadata
                .map(|(name, it)| (name.to_lowercase(), it))
                .collect(),
            is_leased: own.lease_status == Some(LeaseStatus::Locked),
            has_legal_hold: own.legal_hold == Some(true),
            immutable_until: own.immutability_policy_expires_on.and_then(time),
        };
        Ok((item.name.ok_or_else(incomplete)?, properties))
    }

    /// Reads the reply to a request for a blob's properties, or for a range of its bytes.
    pub fn in_headers(headers: &Headers) -> StoreResult<Self> {
        let all = headers
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()));
        let all: BTreeMap<&str, &str> = all.collect();
        let header = |name: &str| all.get(name).copied();
        let time = |name| DateTimeParser::new().parse_timestamp(header(name)?).ok();
        let (size, md5) = match header("content-range") {
            Some(range) => (range.rsplit('/').next(), header("x-ms-blob-content-md5")),
            None => (header("content-length"), header("content-md5")),
        };
        let metadata = all.iter().filter_map(|(name, value)| {
            Some((name.strip_prefix("x-ms-meta-")?.into(), value.to_string()))
        });
        let incomplete = || StoreError::other("the reply has no ETag or no size");
        Ok(Self {
            etag: header("etag").ok_or_else(incomplete)?.into(),
            size: size
                .and_then(|size| size.parse().ok())
                .ok_or_else(incomplete)?,
            md5: md5.and_then(|md5| BASE64_STANDARD.decode(md5).ok()),
            modified: time("last-modified"),
            metadata: metadata.collect(),
            is_leased: header("x-ms-lease-status") == Some("locked"),
            has_legal_hold: header("x-ms-legal-hold") == Some("true"),
            immutable_until: time("x-ms-immutability-policy-until-date"),
        })
    }
}

/// One blob, which may be empty. An empty one counts as no state.
#[derive(Clone)]
pub struct Blob {
    /// Its metadata is what others have attached, without the label and our notes.
    pub object: Object,
    /// It is quoted, as a condition takes it.
    pub etag: String,
    /// The lease is the lock. A label with no lease stops nobody.
    pub is_leased: bool,
    pub label: Option<LockLabel>,
}

impl Blob {
    /// Takes our notes out of a blob's metadata, and heeds those that hold for its content.
    pub fn new(address: Address, properties: Properties) -> Self {
        let Properties {
            size, mut metadata, ..
        } = properties;
        let etag = properties.etag.trim_matches('"');
        let by_content = properties
            .md5
            .filter(|md5| !md5.is_empty())
            .map(|md5| version_of_md5(&md5));
        let noted = metadata.remove(WRITE_TIME).and_then(|note| {
            let (time, noted_size, version) = read_time_note(&note)?;
            let is_same_content = match &by_content {
                Some(own) => *own == version,
                None => noted_size == size && !version.0.starts_with(BY_CONTENT),
            };
            is_same_content.then_some((time, version))
        });
        let (written, version) = match noted {
            Some((time, version)) => (Some(time), version),
            None => (
                properties.modified,
                by_content.unwrap_or_else(|| Version(etag.into())),
            ),
        };
        let write_mark = metadata.remove(WRITE_MARK).and_then(|note| {
            let (mark, marked_version) = note.split_once(' ')?;
            (marked_version == version.0).then(|| mark.into())
        });
        let label = metadata
            .remove(LABEL)
            .filter(|it| !it.is_empty())
            .map(|base64| {
                let json = BASE64_STANDARD.decode(base64).unwrap_or_default();
                LockLabel::read(&mut json.as_slice())
            });
        let immutable_until = properties
            .immutable_until
            .filter(|end| *end > Timestamp::now());
        let hold = match immutable_until {
            _ if properties.has_legal_hold => Some("a legal hold".into()),
            end => {
                end.map(|end| format!("immutability until {}", end.strftime("%Y-%m-%d %H:%M UTC")))
            }
        };
        Self {
            object: Object {
                written,
                hold,
                write_mark,
                metadata,
                ..Object::plain(address, version.0, size)
            },
            etag: format!("\"{etag}\""),
            is_leased: properties.is_leased,
            label,
        }
    }

    /// Returns the state that it is, unless it is empty.
    pub fn state(&self) -> Option<&Object> {
        (self.object.size > 0).then_some(&self.object)
    }

    /// Whether we have made it only so as to have something to lease.
    pub fn is_our_placeholder(&self) -> bool {
        self.state().is_none() && self.object.is_written_by_us()
    }

    /// Returns the lock on it, if it is leased.
    pub fn lock(&self) -> Option<Lock> {
        let label = self.label.clone().unwrap_or_default();
        self.is_leased.then(|| Lock::labelled(label))
    }

    /// Whether it has the label of the run with this ID.
    pub fn has_label_of(&self, run: &str) -> bool {
        self.label.as_ref().is_some_and(|label| label.id == run)
    }

    /// Returns the metadata that says all of this, with the note of when it was written.
    pub fn all_metadata(&self) -> Metadata {
        let Object {
            version,
            size,
            written,
            write_mark,
            metadata,
            ..
        } = &self.object;
        let mut all = with_notes(
            metadata,
            version,
            write_mark.as_deref(),
            self.label.as_ref(),
        );
        if let Some(time) = written {
            all.insert(WRITE_TIME.into(), format!("{time} {size} {}", version.0));
        }
        all
    }
}

impl AsRef<Object> for Blob {
    fn as_ref(&self) -> &Object {
        &self.object
    }
}

/// Returns the version of content with this MD5.
pub fn version_of_md5(md5: &[u8]) -> Version {
    Version(format!("{BY_CONTENT}{}", hex::encode(md5)))
}

/// Returns others' metadata with a write mark for one version, and with a lock's label.
pub fn with_notes(
    metadata: &Metadata,
    version: &Version,
    write_mark: Option<&str>,
    label: Option<&LockLabel>,
) -> Metadata {
    let mut all = metadata.clone();
    all.extend(write_mark.map(|mark| (WRITE_MARK.into(), format!("{mark} {}", version.0))));
    all.extend(label.map(|label| (LABEL.into(), BASE64_STANDARD.encode(label.to_json()))));
    all
}

fn read_time_note(note: &str) -> Option<(Timestamp, u64, Version)> {
    let [time, size, version] = note.split(' ').collect::<Vec<_>>()[..] else {
        return None;
    };
    Some((
        time.parse().ok()?,
        size.parse().ok()?,
        Version(version.into()),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blob(etag: &str, md5: Option<u8>, day: u8, metadata: Metadata) -> Blob {
        let properties = Properties {
            etag: etag.into(),
            size: 9,
            md5: md5.map(|byte| vec![byte; 16]),
            modified: format!("2026-01-0{day}T00:00:00Z").parse().ok(),
            metadata,
            is_leased: false,
            has_legal_hold: false,
            immutable_until: None,
        };
        Blob::new(Address::parse("az://a/c/state").unwrap(), properties)
    }

    #[test]
    fn a_state_is_the_same_after_a_lock_whether_or_not_it_has_an_md5() {
        for md5 in [Some(1), None] {
            let before = blob(
                "0x1",
                md5,
                1,
                Metadata::from([("team".into(), "data".into())]),
            );
            let after = blob("\"0x2\"", md5, 2, before.all_metadata());
            assert_eq!(after.object, before.object);
        }
    }

    #[test]
    fn our_notes_do_not_hold_for_what_an_engine_has_written_since() {
        let mut ours = blob("0x1", Some(1), 1, Metadata::new());
        ours.object.write_mark = Some("mark".into());
        assert!(
            blob("0x2", Some(1), 2, ours.all_metadata())
                .object
                .is_written_by_us()
        );

        let theirs = blob("0x2", Some(2), 2, ours.all_metadata());
        assert_eq!(
            theirs.object,
            blob("0x2", Some(2), 2, Metadata::new()).object
        );
    }
}
