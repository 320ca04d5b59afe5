//! An in-memory Google Cloud Storage server: the JSON API and XML reads on one loopback port.
//!
//! The unit tests of `src/store` include this folder too, so it imports nothing from outside it.

mod bucket;
mod error;
mod faults;
mod http;
mod json;
mod json_replies;
mod object;
mod running;
mod server;
mod store;
mod upload;

pub use faults::{Effect, Logged};
pub use http::{Request, Response, json_reply, respond, serve};
pub use object::{Attributes, Object, Target};
pub use running::Gcs;
