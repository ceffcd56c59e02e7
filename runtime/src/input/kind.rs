//! A game's type of input, and the same with its type erased.

use std::{
    any::{Any, TypeId, type_name},
    sync::Arc,
};

use crate::{
    codec::{CodecError, Limits, Synced, same, shape_of},
    schema::{Handles, Packed, Route, without_paths},
};

/// So that a datagram can carry several.
pub(super) const MAX_INPUT_BYTES: usize = 512;

/// What a player is doing with their controls. Derive it, and give it to
/// [`set_input`](crate::Context::set_input) in each frame.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an input",
    note = "add `#[derive(Input, Serialize, Deserialize, Clone, PartialEq, Default)]` to it"
)]
pub trait Input: Synced + Default {
    /// A bit for each `#[latch]` field.
    #[doc(hidden)]
    const __LATCHED: u64;

    /// A bit for each field that differs.
    #[doc(hidden)]
    fn __changes(&self, other: &Self) -> u64;

    /// Copies the `#[latch]` fields whose bits are set.
    #[doc(hidden)]
    fn __copy(&mut self, from: &Self, fields: u64);
}

pub(crate) trait AnyInput: Any + Send + Sync {
    /// A bit for each `#[latch]` field that holds a value.
    fn latched(&self) -> u64;
    /// Takes a new value, but keeps what is latched.
    fn replace(&mut self, new: &mut dyn Any);
    /// Returns the value, and lets go of what is latched.
    fn take(&mut self) -> Box<dyn AnyInput>;
    fn changes(&self, other: &dyn AnyInput) -> u64;
    /// The default is empty.
    fn pack(&self, handles: &Handles) -> Result<Packed, CodecError>;
}

/// One of each of the game's kinds of input, in their order.
pub(crate) type InputValues = Arc<[Box<dyn AnyInput>]>;

const SAME_KIND: &str = "an input meets only its own kind";

impl<I: Input> AnyInput for I {
    fn latched(&self) -> u64 {
        self.__changes(&I::default()) & I::__LATCHED
    }

    fn replace(&mut self, new: &mut dyn Any) {
        let waiting = std::mem::replace(self, std::mem::take(new.downcast_mut().expect(SAME_KIND)));
        self.__copy(&waiting, waiting.latched());
    }

    fn take(&mut self) -> Box<dyn AnyInput> {
        let taken = self.clone();
        self.__copy(&I::default(), I::__LATCHED);
        Box::new(taken)
    }

    fn changes(&self, other: &dyn AnyInput) -> u64 {
        let other = (other as &dyn Any).downcast_ref().expect(SAME_KIND);
        if same(self, other) {
            0
        } else {
            self.__changes(other)
        }
    }

    fn pack(&self, handles: &Handles) -> Result<Packed, CodecError> {
        if *self == I::default() {
            return Ok(Packed::default());
        }
        let packed = Packed::pack(self.clone(), |_, _| {}, handles)?;
        if packed.size() > MAX_INPUT_BYTES {
            return Err(CodecError::new(format_args!(
                "it takes over {MAX_INPUT_BYTES} bytes"
            )));
        }
        Ok(packed)
    }
}

type Unpack = fn(&Packed, &Handles, &Limits) -> Result<Box<dyn AnyInput>, CodecError>;

#[derive(Clone)]
pub(crate) struct InputKind {
    pub(crate) id: TypeId,
    pub(crate) name: String,
    pub(crate) shape: fn() -> u64,
    pub(super) new_default: fn() -> Box<dyn AnyInput>,
    unpack: Unpack,
}

impl InputKind {
    pub(crate) fn of<I: Input>() -> Self {
        Self {
            id: TypeId::of::<I>(),
            name: without_paths(type_name::<I>()),
            shape: shape_of::<I>,
            new_default: || Box::<I>::default(),
            unpack: |packed, handles, limits| {
                Ok(Box::new(packed.unpack::<I>(
                    Route::both(|_, _| {}),
                    handles,
                    limits,
                )?))
            },
        }
    }

    pub(super) fn unpack(
        &self,
        packed: &Packed,
        handles: &Handles,
        limits: &Limits,
    ) -> Result<Box<dyn AnyInput>, CodecError> {
        if packed.cbor.is_empty() {
            Ok((self.new_default)())
        } else {
            (self.unpack)(packed, handles, limits)
        }
    }

    pub(crate) fn defaults(kinds: &[Self]) -> InputValues {
        kinds.iter().map(|kind| (kind.new_default)()).collect()
    }
}

/// All that an input must be besides.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an input",
    label = "needs `Serialize`, `Deserialize`, `Clone`, `PartialEq` and `Default`",
    note = "add the missing ones: `#[derive(Input, Serialize, Deserialize, Clone, PartialEq, Default)]`"
)]
pub trait MayBeInput {}

#[diagnostic::do_not_recommend]
impl<I: Synced + Default> MayBeInput for I {}

/// Compiles if an `I` can be an input.
pub const fn assert_input<I: MayBeInput>() {}
