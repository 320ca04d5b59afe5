//! What a test can see of each storage operation, and what it can do to one.

use super::store::Store;

/// What happens to a request in place of its ordinary answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// The operation does not happen, and the client gets this HTTP status.
    Refuse(u16),
    /// The operation happens, but the client hears of a passing failure.
    LoseReply,
    /// No answer comes. The server hangs either before the operation happens, or `after` it.
    Hang { after: bool },
}

/// One storage operation that a client has asked for.
#[derive(Clone, Debug)]
pub struct Logged {
    /// One of `bucket`, `list`, `stat`, `read`, `write`, `rewrite` and `delete`.
    pub op: &'static str,
    /// The object's name. That is the prefix for a `list`, and the destination for a `rewrite`.
    pub object: String,
    /// Whether the request has a precondition on the generation.
    pub conditional: bool,
    /// Whether the request acts on one generation, which makes a delete permanent.
    pub names_generation: bool,
    /// The `Authorization` header.
    pub authorization: String,
    /// The `x-goog-api-client` header, in which Google's libraries name their language.
    pub api_client: String,
    /// The project that the request is billed to, if it names one.
    pub quota_project: String,
    /// Whether the request was left without an answer.
    pub hung: bool,
}

impl Logged {
    /// Whether the operation would write or delete an object.
    pub fn changes_something(&self) -> bool {
        matches!(self.op, "write" | "rewrite" | "delete")
    }

    /// Whether Terragrunt or an engine sent the request. Only they are written in Go.
    pub fn is_from_engine(&self) -> bool {
        self.api_client.contains("gl-go/")
    }
}

/// Sees each request with its number, before the operation happens, and may choose an effect.
///
/// It may also act on the store, as a competing writer would.
pub type Fault = Box<dyn FnMut(usize, &Logged, &mut Store) -> Option<Effect> + Send>;
