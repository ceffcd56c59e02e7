use super::CodecError;

const MIB: usize = 1 << 20;

/// The most that one message from a peer, or one saved file, may ask of this machine.
///
/// The defaults are well above what real games need. Give every player the same limits.
///
/// A player's owner fields may take a sixteenth of the smaller size, and so may one call's
/// arguments, up to 1 MiB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The size of a message, in bytes. The default is 64 MiB.
    pub max_message_bytes: usize,
    /// How deeply a value may nest. Each struct, enum, option and collection is one level. The
    /// default is 128.
    pub max_depth: usize,
    /// The size of all the values decoded from it, in bytes, without the spare capacity of their
    /// collections. The default is 512 MiB.
    pub max_memory_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_message_bytes: 64 * MIB,
            max_depth: 128,
            max_memory_bytes: 512 * MIB,
        }
    }
}

impl Limits {
    /// For bytes that this machine has just made.
    pub(crate) const NONE: Self = Self {
        max_message_bytes: usize::MAX,
        max_depth: Self::DEEPEST,
        max_memory_bytes: usize::MAX,
    };

    /// The most that `max_depth` may be.
    pub(crate) const DEEPEST: usize = 1024;

    /// What one player may add to the game's frames with its owner fields, and again with its
    /// calls. It is a fraction, so that the frames which carry these stay within the limits.
    pub(crate) fn player_share(&self) -> usize {
        self.max_message_bytes.min(self.max_memory_bytes) / 16
    }

    /// The most that one call's arguments may take.
    pub(crate) fn max_argument_bytes(&self) -> usize {
        self.player_share().min(MIB)
    }
}

/// One memory allowance for everything decoded from one message or file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DecodeBudget {
    pub(super) limits: Limits,
    pub(super) bytes_left: usize,
}

impl DecodeBudget {
    pub(crate) fn new(limits: &Limits) -> Self {
        Self {
            limits: *limits,
            bytes_left: limits.max_memory_bytes,
        }
    }

    /// For bytes that this machine made, or that have passed the guard before.
    pub(crate) fn unlimited() -> Self {
        Self::new(&Limits {
            max_message_bytes: usize::MAX,
            max_depth: usize::MAX,
            max_memory_bytes: usize::MAX,
        })
    }

    pub(crate) fn spent(&self) -> usize {
        self.limits.max_memory_bytes - self.bytes_left
    }

    pub(crate) fn spend(&mut self, bytes: usize) -> Result<(), CodecError> {
        let left = self.bytes_left.checked_sub(bytes);
        self.bytes_left = left.ok_or_else(|| self.out_of_memory())?;
        Ok(())
    }

    pub(crate) fn admit(&self, input: &[u8]) -> Result<(), CodecError> {
        let (size, limit) = (input.len(), self.limits.max_message_bytes);
        if size > limit {
            return Err(CodecError::new(format_args!(
                "it has {size} bytes, and `Limits::max_message_bytes` is {limit}"
            )));
        }
        Ok(())
    }

    pub(super) fn out_of_memory(&self) -> CodecError {
        CodecError::new(format_args!(
            "it needs more memory than `Limits::max_memory_bytes`, which is {}",
            self.limits.max_memory_bytes
        ))
    }

    pub(super) fn too_deep(&self) -> CodecError {
        CodecError::new(format_args!(
            "it nests deeper than `Limits::max_depth`, which is {}",
            self.limits.max_depth
        ))
    }
}
