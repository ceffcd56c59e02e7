//! What generated code calls. Not part of the API: any release may change it.

pub use std::vec::Vec;

pub use inventory;

pub use crate::schema::HandleType;

#[cfg(feature = "slotmap-1")]
pub use slotmap;

pub use crate::schema::{
    AddWithoutRefs, AllRpcsAndTasksInOneMethodsBlock, FieldAccess, FieldList, FieldSpec,
    LooksForMethods, MethodsBlock, NoEntries, NoMethodsBlock, NotAHandle, NothingToRewrite, Probe,
    assert_registered, cast, cast_mut, field, generic_name, read_fields, rewrite_fields,
    write_fields,
};

pub use crate::{
    codec::Synced,
    input::assert_input,
    rpc::{RpcSpec, RpcTarget},
    session::{
        CannotSend, ContextParameter, Methods, RpcArgument, RpcOutcome, Sender, StepParameter,
        TaskParameter, assert_argument, boxed_task, forgot_the_attribute_migratable_hooks,
    },
    smoothing::{Sampler, SmoothField},
};

/// A type's stable name.
pub type Name = std::borrow::Cow<'static, str>;

/// The types behind the lints.
pub mod lint {
    pub use crate::lint::*;
}
