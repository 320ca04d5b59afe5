//! Azure Blob Storage, through Microsoft's own clients.

mod access;
mod assertions;
mod blob;
mod cloud;
mod container;
mod errors;
mod hosts;
mod identity;
mod leased;
mod management;
mod signing;
mod store;
mod writing;

pub use cloud::Azure;
#[cfg(test)]
pub use cloud::open_emulator;
