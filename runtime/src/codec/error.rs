use std::fmt::Display;

use crate::ids::printable;

/// Why a value could not be encoded or decoded. The text is safe to print.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub(crate) struct CodecError(Box<str>);

impl CodecError {
    #[cold]
    pub(crate) fn new(cause: impl Display) -> Self {
        Self(printable(&cause.to_string()).into())
    }

    pub(super) fn corrupt(cause: impl Display) -> Self {
        Self::new(format_args!("it is cut off or corrupt ({cause})"))
    }

    /// Says which field the error is in.
    pub(crate) fn in_field(self, name: &str) -> Self {
        Self::new(format_args!("`{name}`: {self}"))
    }
}

impl serde::ser::Error for CodecError {
    fn custom<T: Display>(cause: T) -> Self {
        Self::new(cause)
    }
}

impl serde::de::Error for CodecError {
    fn missing_field(field: &'static str) -> Self {
        Self::new(format_args!(
            "`{field}` is missing (a new field needs `#[serde(default)]`)"
        ))
    }

    fn custom<T: Display>(cause: T) -> Self {
        Self::new(cause)
    }
}
