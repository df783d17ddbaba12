//! The one error type. A message names the input at fault and what to try next.

use std::{fmt, io, path::Path};

use serde::Serialize;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Code {
    #[serde(rename = "ERR_INVALID_ARG")]
    InvalidArg,
    #[serde(rename = "ERR_INVALID_PATTERN")]
    InvalidPattern,
    #[serde(rename = "ERR_NOT_FOUND")]
    NotFound,
    #[serde(rename = "ERR_NOT_TEXT")]
    NotText,
    #[serde(rename = "ERR_TOO_LARGE")]
    TooLarge,
    #[serde(rename = "ERR_STALE")]
    Stale,
    #[serde(rename = "ERR_IO")]
    Io,
    #[serde(rename = "ERR_TIMEOUT")]
    Timeout,
    #[serde(rename = "ERR_AUTH")]
    Auth,
    #[serde(rename = "ERR_RATE_LIMIT")]
    RateLimit,
    #[serde(rename = "ERR_PROVIDER")]
    Provider,
    #[serde(rename = "ERR_INTERNAL")]
    Internal,
    /// Never seen by callers: the JS wrapper throws `signal.reason` in its place.
    #[serde(rename = "ABORTED")]
    Aborted,
}

#[derive(Clone, Debug, Serialize)]
pub struct Error {
    pub code: Code,
    pub message: String,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub fn invalid_arg(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidArg, message)
    }

    pub fn invalid_pattern(message: impl Into<String>) -> Self {
        Self::new(Code::InvalidPattern, message)
    }

    /// `action` completes "Cannot ...", as in "read".
    pub fn io(action: &str, path: &Path, cause: &io::Error) -> Self {
        let code = if cause.kind() == io::ErrorKind::NotFound { Code::NotFound } else { Code::Io };
        Self::new(code, format!("Cannot {action} {}: {cause}", path.display()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
