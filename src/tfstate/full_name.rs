//! Full names: the texts that stand for one resource wherever they appear.
//!
//! A Google path, an ARN, an Azure ID, a URL and a random ID such as `vpc-0a1b2c3d` are full
//! names. `main` is not, because every project may have a `main`.

use std::borrow::Cow;

/// How a full name is built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `projects/acme/locations/eu/keyRings/main`, or the like under a folder or an organization.
    GooglePath,
    /// `/subscriptions/0/resourcegroups/main`.
    AzurePath,
    /// `arn:aws:iam::111111111111:role/deploy`.
    Arn,
    /// `gs://invoices` or `https://main.vault.azure.net/secrets/key`.
    Url,
    /// `vpc-0a1b2c3d`.
    AwsId,
    /// A UUID, or another long hexadecimal number.
    Random,
}

/// No cloud has longer names. A longer word is data, such as a file in base64.
const LONGEST_NAME: usize = 2048;
const GOOGLE_ROOTS: [&str; 4] = [
    "projects/",
    "folders/",
    "organizations/",
    "billingAccounts/",
];
const AZURE_ROOTS: [&str; 2] = ["/subscriptions/", "/providers/"];

/// Returns the one spelling that all spellings of a full name share. Other text stays as it is.
pub fn normalize(text: &str) -> Cow<'_, str> {
    let text = text.trim_end_matches(['/', '.']);
    if let Some(bucket) = s3_bucket_in_arn(text) {
        return format!("s3://{bucket}").into();
    }
    if is_azure_path(text) {
        // Azure ignores case, and its services hand one ID back in several.
        return text.to_ascii_lowercase().into();
    }
    let path = match text.split_once("googleapis.com/") {
        Some((service, path)) => {
            let is_storage = last_segment(service) == "storage.";
            if let Some(bucket) = path
                .strip_prefix("storage/v1/b/")
                .or(is_storage.then_some(path))
            {
                return format!("gs://{bucket}").into();
            }
            let starts = GOOGLE_ROOTS.iter().filter_map(|root| path.find(root));
            starts.min().map_or(text, |start| &path[start..])
        }
        None => text
            .strip_prefix("v1/")
            .filter(|path| is_google_path(path))
            .unwrap_or(text),
    };
    let is_placed = |word: &str| path.contains(word);
    if is_google_path(path) && (is_placed("/zones/") || is_placed("/regions/")) {
        let mut segments: Vec<&str> = path.split('/').collect();
        if matches!(segments[2], "zones" | "regions") {
            segments[2] = "locations";
        }
        return segments.join("/").into();
    }
    path.into()
}

/// Returns the form of a normalized text, if it is a full name.
pub fn form_of(name: &str) -> Option<Form> {
    if is_google_path(name) {
        Some(Form::GooglePath)
    } else if is_azure_path(name) {
        Some(Form::AzurePath)
    } else if name.starts_with("arn:") {
        Some(Form::Arn)
    } else if name.contains("://") {
        Some(Form::Url)
    } else if is_aws_id(name) {
        Some(Form::AwsId)
    } else if name.len() >= 32 && name.split('-').all(is_hexadecimal) {
        Some(Form::Random)
    } else {
        None
    }
}

/// Returns the names of all that a name lies under, from the outside in.
pub fn ancestors(name: &str) -> impl Iterator<Item = &str> {
    let is_arn = name.starts_with("arn:");
    let ends = name.match_indices(['/', ':']).filter(move |&(end, mark)| {
        // A slash in an ARN may be part of a name: the log group `/app` does not hold `/app/api`.
        let is_within_name = is_arn && mark == "/" && !name[end..].starts_with("/*");
        end > 0 && !is_within_name
    });
    ends.map(|(end, _)| &name[..end])
}

/// Returns the parts of a text that could be names, as in a policy or a connection string.
pub fn words_in(text: &str) -> impl Iterator<Item = &str> {
    let is_in_name = |c: char| c.is_alphanumeric() || "-_./:@+*%~()".contains(c);
    let words = text.split(move |c| !is_in_name(c));
    words
        .filter(|word| (1..=LONGEST_NAME).contains(&word.len()))
        .flat_map(|word| [Some(word), name_within(word)].into_iter().flatten())
}

/// Returns each `Key=value` of a text that is written like Azure's connection strings.
pub fn pairs_in(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split([';', '(', ')']);
    parts.filter(|part| part.len() <= LONGEST_NAME && part.contains('='))
}

/// Returns the name at the end of a longer word, such as the host in `postgres://user@host`, the
/// account in `serviceAccount:ci@acme`, or the server in `/cloudsql/acme:us-east1:main`.
fn name_within(word: &str) -> Option<&str> {
    if let Some(start) = word.rfind("arn:") {
        return (start > 0).then(|| &word[start..]);
    }
    match word.rsplit_once("://") {
        Some((_, location)) => location.rsplit('@').next(),
        None if word.starts_with('/') => Some(last_segment(word)),
        None => word.split_once(':').map(|(_, principal)| principal),
    }
}

/// Returns what follows the last slash.
pub fn last_segment(text: &str) -> &str {
    text.rsplit('/').next().unwrap_or_default()
}

fn is_google_path(text: &str) -> bool {
    GOOGLE_ROOTS.iter().any(|root| text.starts_with(root))
}

fn is_azure_path(text: &str) -> bool {
    AZURE_ROOTS.iter().any(|root| {
        let start = text.get(..root.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(root))
    })
}

/// An ARN of a bucket or an object has neither a region nor an account.
fn s3_bucket_in_arn(text: &str) -> Option<&str> {
    let (_partition, rest) = text.strip_prefix("arn:")?.split_once(':')?;
    rest.strip_prefix("s3:::")
}

fn is_aws_id(text: &str) -> bool {
    text.rsplit_once('-').is_some_and(|(prefix, number)| {
        let is_prefix = prefix.chars().all(|c| c.is_ascii_lowercase() || c == '-');
        // Eight decimal digits are more likely a date that someone put in a name.
        let is_short = number.len() == 8 && number.contains(char::is_alphabetic);
        is_prefix && is_hexadecimal(number) && (is_short || number.len() == 17)
    })
}

fn is_hexadecimal(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_hexdigit())
}
