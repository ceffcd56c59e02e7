//! What a game's types look like, and how their values become bytes.

mod cells;
mod collections;
mod declare;
mod field_info;
mod fields;
mod info;
mod migratable;
mod packed;
mod refs;
mod row;
mod snapshot;
mod spec;
mod table;

pub use collections::{SyncMap, SyncVec};
pub use declare::{
    AllRpcsAndTasksInOneMethodsBlock, LooksForMethods, MethodsBlock, NoMethodsBlock,
    assert_registered,
};
pub use fields::{FieldList, Fields};
pub use migratable::Migratable;
pub use refs::{
    Handle, HandleType, Handles, NotAHandle, NothingToRewrite, Probe, RefRewriter, RewriteRefs,
};
pub use snapshot::{SnapshotReader, SnapshotWriter};
pub use spec::{FieldAccess, FieldSpec};
pub use table::{
    AddWithoutRefs, NoEntries, cast, cast_mut, field, generic_name, read_fields, rewrite_fields,
    write_fields,
};

pub use cells::LiveRow;
pub(crate) use cells::{Cells, Lifted, SlotMove, Staged};
pub(crate) use field_info::FieldInfo;
pub(crate) use fields::Precisions;
pub(crate) use info::{HiddenHandle, TypeInfo};
pub(crate) use migratable::without_paths;
pub(crate) use packed::Packed;
pub(crate) use refs::{Rebound, Route, Survey, is_registered};
pub(crate) use row::{RowReader, RowWriter};

use collections::Collection;
