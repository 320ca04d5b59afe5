//! How the server refuses a request.

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A request that gets no successful answer.
#[derive(Debug)]
pub enum Error {
    /// The client is told an HTTP status, which each transport renders in its own way.
    Refused { status: u16, message: String },
    /// The client is told nothing, and waits for ever.
    Unanswered,
}

/// Makes a refusal with this HTTP status.
pub fn refusal(status: u16, message: impl Into<String>) -> Error {
    Error::Refused {
        status,
        message: message.into(),
    }
}

/// Whatever fails to parse is the client's mistake.
impl<E: std::error::Error> From<E> for Error {
    fn from(cause: E) -> Self {
        refusal(400, format!("Invalid request: {cause}"))
    }
}
