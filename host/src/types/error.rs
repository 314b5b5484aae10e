//! The one error type.

use crate::Field;

/// The result of an operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. Each message names the cause and, where there is one, the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The arguments or the input make no sense: a wrong size, name, key or shape.
    #[error("{0}")]
    Invalid(String),

    /// The input makes sense, but asks for something that hashgrove, or this GPU, cannot do.
    #[error("{0}")]
    Unsupported(String),

    /// A tree was asked for over nothing.
    #[error("there are no leaves; a tree needs at least one")]
    NoLeaves,

    /// A word that should be a canonical field element is not.
    #[error(
        "the message or digest at index {index} holds a value of {} or more, which is no {field} element; reduce it first",
        field.modulus()
    )]
    #[non_exhaustive]
    NotCanonical {
        /// The number of the message or digest, from 0.
        index: u64,
        /// The field.
        field: Field,
    },

    /// A text input cannot be read as its kind.
    #[error("line {line}: {reason}")]
    #[non_exhaustive]
    Input {
        /// The line, from 1.
        line: u64,
        /// What is wrong there, and the remedy.
        reason: String,
    },

    /// A trace breaks a constraint or a lookup, so it has no proof.
    #[error("the trace is false in row {row}: {reason}")]
    FalseTrace {
        /// The first such row, from 0.
        row: usize,
        /// What does not hold there.
        reason: String,
    },

    /// A well-formed proof does not prove what was claimed.
    #[error("the proof is rejected: {0}")]
    Rejected(String),

    /// A stored tree or proof is damaged, or is not one.
    #[error("{0}")]
    Malformed(String),

    /// The caller cancelled the operation.
    #[error("the operation was cancelled")]
    Cancelled,

    /// The GPU's result differs from the CPU's.
    #[error("the GPU gave a wrong result: {0}; run `hashgrove selftest`, and use the CPU until it passes")]
    Mismatch(String),

    /// Memory ran out. The device is still usable.
    #[error("out of {}: {needed} bytes are needed{}; free some, or use smaller input",
        if free.is_some() { "GPU memory" } else { "host memory" },
        free.map(|free| format!(" and {free} are free")).unwrap_or_default()
    )]
    #[non_exhaustive]
    OutOfMemory {
        /// The bytes that were asked for.
        needed: u64,
        /// The bytes that the GPU has free. `None` if it is the host that ran out.
        free: Option<u64>,
    },

    /// There is no GPU to use.
    #[error("{0}")]
    NoGpu(String),

    /// A call to the CUDA driver failed.
    #[error("{call} failed with CUDA error {code}: {explanation}{}", if log.is_empty() { String::new() } else { format!(" ({log})") })]
    #[non_exhaustive]
    Driver {
        /// The driver's function.
        call: &'static str,
        /// Its `CUresult`.
        code: i32,
        /// The cause of that code, and the remedy.
        explanation: &'static str,
        /// What the driver's compiler printed, if compiling failed.
        log: String,
        /// Whether the GPU is still sound: memory ran out, or a kernel could not be loaded.
        is_recoverable: bool,
    },

    /// An earlier fault ruined the CUDA context.
    #[error("the GPU is unusable since CUDA error {code}; restart the process, or use the CPU")]
    #[non_exhaustive]
    Unusable {
        /// The `CUresult` of that fault.
        code: i32,
    },

    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

/// Whose fault an error is, which decides whether the CPU may take the job over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Severity {
    /// The input is wrong or unsupported, or the caller gave up. The error goes to the caller as it is.
    BadInput,
    /// The GPU is sound, but cannot take this job: it is short of memory, or cannot load the kernels.
    Recoverable,
    /// The GPU or its driver misbehaved.
    DeviceFault,
}

impl Error {
    pub(crate) fn severity(&self) -> Severity {
        match self {
            Self::Driver { is_recoverable: true, .. } | Self::OutOfMemory { free: Some(_), .. } | Self::NoGpu(_) => {
                Severity::Recoverable
            }
            Self::Driver { .. } | Self::Unusable { .. } | Self::Mismatch(_) => Severity::DeviceFault,
            _ => Severity::BadInput,
        }
    }
}

/// Returns [`Error::Invalid`], with a formatted message, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use require;

/// Returns [`Error::Unsupported`], with a formatted message, unless the condition holds.
macro_rules! require_support {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error::Unsupported(format!($($message)+)));
        }
    };
}
pub(crate) use require_support;
