//! A bucket on moto, with a lock table of the same name, or one on MinIO.

use super::{TestBucket, new_name, server_named_by, wait};
use aws_sdk_dynamodb::types::{
    AttributeDefinition, AttributeValue, BillingMode, KeySchemaElement, KeyType,
    ScalarAttributeType,
};
use aws_sdk_s3::config::{BehaviorVersion, Credentials, Region, RequestChecksumCalculation};
use aws_sdk_s3::operation::head_object::HeadObjectOutput;
use aws_sdk_s3::types::{BucketVersioningStatus, VersioningConfiguration};
use md5::{Digest, Md5};
use std::collections::BTreeMap;

/// The variables with the dummy keys that `scripts/test` gives MinIO. moto takes any.
pub const KEYS: [(&str, &str); 2] = [
    ("AWS_ACCESS_KEY_ID", "dummy"),
    ("AWS_SECRET_ACCESS_KEY", "not-a-secret"),
];
const REGION: &str = "us-east-1";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum S3Server {
    /// It has DynamoDB and STS too, and checks no signature.
    Moto,
    /// It checks signatures, and ignores the condition on a delete.
    Minio,
}

/// A versioned bucket.
pub struct S3Bucket {
    pub name: String,
    server: String,
    s3: aws_sdk_s3::Client,
    dynamodb: Option<aws_sdk_dynamodb::Client>,
}

impl S3Bucket {
    pub fn new(server: S3Server) -> Self {
        Self::named(server, new_name())
    }

    /// Is like [`Self::new`], but the name ends in some text.
    pub fn ending_in(server: S3Server, ending: &str) -> Self {
        Self::named(server, new_name() + ending)
    }

    fn named(kind: S3Server, name: String) -> Self {
        let server = server_named_by(match kind {
            S3Server::Moto => "TGORPHAN_TEST_MOTO",
            S3Server::Minio => "TGORPHAN_TEST_MINIO",
        });
        let keys = Credentials::new(KEYS[0].1, KEYS[1].1, None, None, "test");
        let http = aws_smithy_http_client::Builder::new().build_http();
        let config = aws_config::SdkConfig::builder()
            .behavior_version(BehaviorVersion::latest())
            .region(Region::new(REGION))
            .endpoint_url(&server)
            .http_client(http)
            .request_checksum_calculation(RequestChecksumCalculation::WhenRequired)
            .credentials_provider(aws_sdk_s3::config::SharedCredentialsProvider::new(keys))
            .build();
        let bucket = Self {
            name,
            server,
            s3: aws_sdk_s3::Client::new(&config),
            dynamodb: (kind == S3Server::Moto).then(|| aws_sdk_dynamodb::Client::new(&config)),
        };
        bucket.create();
        bucket
    }

    fn create(&self) {
        wait(self.s3.create_bucket().bucket(&self.name).send()).unwrap();
        let versioning = VersioningConfiguration::builder().status(BucketVersioningStatus::Enabled);
        let request = self.s3.put_bucket_versioning().bucket(&self.name);
        wait(request.versioning_configuration(versioning.build()).send()).unwrap();
        let Some(dynamodb) = &self.dynamodb else {
            return;
        };
        let key = KeySchemaElement::builder()
            .attribute_name("LockID")
            .key_type(KeyType::Hash);
        let column = AttributeDefinition::builder().attribute_name("LockID");
        let request = dynamodb
            .create_table()
            .table_name(&self.name)
            .key_schema(key.build().unwrap())
            .attribute_definitions(
                column
                    .attribute_type(ScalarAttributeType::S)
                    .build()
                    .unwrap(),
            )
            .billing_mode(BillingMode::PayPerRequest);
        wait(request.send()).unwrap();
    }

    /// Returns the line of `config` that names its lock table.
    pub fn table_setting(&self) -> String {
        format!("dynamodb_table = {:?}", self.name)
    }

    /// Writes an object, and no digest.
    pub fn put_object(&self, name: &str, text: &str) {
        let request = self.s3.put_object().bucket(&self.name).key(name);
        wait(request.body(text.as_bytes().to_vec().into()).send()).unwrap();
    }

    /// Returns the headers of an object.
    pub fn head(&self, name: &str) -> HeadObjectOutput {
        wait(self.s3.head_object().bucket(&self.name).key(name).send()).unwrap()
    }

    /// Locks a state in the table alone.
    pub fn lock_row(&self, name: &str, label: &str) {
        self.put_row(name, "Info", label);
    }

    fn put_row(&self, name: &str, column: &str, text: &str) {
        if let Some(dynamodb) = &self.dynamodb {
            let key = AttributeValue::S(format!("{}/{name}", self.name));
            let request = dynamodb
                .put_item()
                .table_name(&self.name)
                .item("LockID", key);
            wait(request.item(column, AttributeValue::S(text.into())).send()).unwrap();
        }
    }

    /// Returns the label or the digest in each row, by the row's name without the bucket's.
    pub fn rows(&self) -> BTreeMap<String, String> {
        let Some(dynamodb) = &self.dynamodb else {
            return BTreeMap::new();
        };
        let rows = wait(dynamodb.scan().table_name(&self.name).send()).unwrap();
        let mut texts = BTreeMap::new();
        for row in rows.items() {
            let (_, name) = row["LockID"].as_s().unwrap().split_once('/').unwrap();
            let text = row.get("Info").or(row.get("Digest")).unwrap();
            texts.insert(name.into(), text.as_s().unwrap().clone());
        }
        texts
    }

    fn names(&self) -> Vec<String> {
        let pages = self
            .s3
            .list_objects_v2()
            .bucket(&self.name)
            .into_paginator();
        let pages = wait(pages.send().try_collect()).unwrap();
        let objects = pages
            .into_iter()
            .flat_map(|page| page.contents.unwrap_or_default());
        objects.map(|object| object.key.unwrap()).collect()
    }

    fn text(&self, name: &str) -> String {
        let reply = wait(self.s3.get_object().bucket(&self.name).key(name).send()).unwrap();
        String::from_utf8(wait(reply.body.collect()).unwrap().to_vec()).unwrap()
    }
}

impl TestBucket for S3Bucket {
    fn url(&self, name: &str) -> String {
        format!("s3://{}/{name}", self.name)
    }

    fn server(&self) -> String {
        self.server.clone()
    }

    fn backend(&self) -> (&'static str, String) {
        // An engine would otherwise ask MinIO for what only Amazon has.
        let lines = format!(
            "bucket = {:?}\nregion = {REGION:?}\nskip_credentials_validation = true\n\
             skip_requesting_account_id = true",
            self.name
        );
        ("s3", lines)
    }

    fn put(&self, name: &str, text: &str) -> bool {
        self.put_object(name, text);
        if name.ends_with(".tfstate") {
            self.put_row(&format!("{name}-md5"), "Digest", &digest(text));
        }
        true
    }

    fn everything(&self) -> BTreeMap<String, String> {
        let names = self.names().into_iter();
        names.map(|name| (name.clone(), self.text(&name))).collect()
    }

    fn lock(&self, name: &str, label: &str) {
        self.put_object(&format!("{name}.tflock"), label);
        self.lock_row(name, label);
    }

    fn locks(&self) -> Vec<String> {
        let files = self
            .names()
            .into_iter()
            .filter(|it| it.ends_with(".tflock"));
        let rows = self
            .rows()
            .into_iter()
            .filter(|(name, _)| !name.ends_with("-md5"));
        let files = files.map(|name| self.text(&name));
        files.chain(rows.map(|(_, label)| label)).collect()
    }

    fn stale_digests(&self) -> Vec<String> {
        let mut stale = Vec::new();
        let names = self.names();
        for (row, text) in self.rows() {
            if let Some(name) = row.strip_suffix("-md5")
                && (!names.iter().any(|it| it == name) || digest(&self.text(name)) != text)
            {
                stale.push(name.into());
            }
        }
        stale
    }

    fn clear(&self) {
        for name in self.names() {
            wait(self.s3.delete_object().bucket(&self.name).key(name).send()).unwrap();
        }
        for name in self.rows().into_keys() {
            let key = AttributeValue::S(format!("{}/{name}", self.name));
            let request = self.dynamodb.as_ref().unwrap().delete_item();
            wait(request.table_name(&self.name).key("LockID", key).send()).unwrap();
        }
    }
}

fn digest(text: &str) -> String {
    hex::encode(Md5::digest(text))
}
