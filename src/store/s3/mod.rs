//! Amazon S3 and the stores that are compatible with it, with DynamoDB for lock tables, through
//! Amazon's own clients.

mod access;
mod cloud;
mod endpoints;
mod errors;
mod locked;
mod objects;
mod protection;
mod roles;
mod session;
mod store;
mod tables;
mod units;
mod writing;

pub use cloud::Aws;
pub use roles::AwsCaller;
pub use store::open;
