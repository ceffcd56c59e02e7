use std::{
    any::{Any, TypeId, type_name},
    borrow::Cow,
};

use super::{FieldList, RefRewriter, SnapshotReader, SnapshotWriter};

/// State that every machine has, and that outlives its host. Derive it, or write it by hand:
///
/// ```
/// use torchpass::{Migratable, SnapshotReader, SnapshotWriter};
///
/// #[derive(Default)]
/// struct Chest {
///     coins: u32,
///     trapped: bool,
/// }
///
/// impl Migratable for Chest {
///     fn write_snapshot(&self, w: &mut SnapshotWriter) {
///         w.field("coins", &self.coins);
///         w.hidden("trapped", &self.trapped);
///     }
///
///     fn read_snapshot(&mut self, r: &mut SnapshotReader) {
///         r.field("coins", &mut self.coins);
///         r.field("trapped", &mut self.trapped);
///     }
/// }
/// ```
///
/// A derived type sends the fields that changed. A hand-written one is compared by its bytes, and
/// sent whole.
#[diagnostic::on_unimplemented(note = "add `#[derive(Migratable, Default)]` to `{Self}`")]
pub trait Migratable: Default + Send + Sync + 'static {
    /// The name by which other machines and saved games know this type. By default it is the type's
    /// own, without module paths.
    fn stable_name() -> Cow<'static, str> {
        without_paths(type_name::<Self>()).into()
    }

    /// Earlier names of this type, under which saved games may hold it.
    fn aliases() -> Vec<Cow<'static, str>> {
        Vec::new()
    }

    /// Writes each synced value under a key of its own.
    fn write_snapshot(&self, w: &mut SnapshotWriter);

    /// Reads what [`write_snapshot`](Self::write_snapshot) wrote. Public and hidden values arrive in
    /// separate calls, so leave alone whatever the reader does not have.
    fn read_snapshot(&mut self, r: &mut SnapshotReader<'_>);

    /// Passes every [`Handle`](crate::Handle) among the synced values to `refs`.
    ///
    /// Without it they are found through serde, as they are written.
    fn rewrite_refs(&mut self, refs: &mut RefRewriter<'_>) {
        refs.declined_by = Some(TypeId::of::<Self>());
    }

    /// Lists the synced fields of a derived type.
    #[doc(hidden)]
    const __FIELDS: Option<FieldList> = None;

    /// False if the type is known to override none of its hooks.
    #[doc(hidden)]
    const __HAS_HOOKS: bool = true;

    /// Registers change hooks, RPCs and tasks. The argument is erased so that this trait need not
    /// know about sessions.
    #[doc(hidden)]
    fn __declare(_methods: &mut dyn Any) {}
}

/// Turns `game::Bag<alloc::string::String>` into `Bag<String>`.
pub(crate) fn without_paths(name: &str) -> String {
    let mut short = String::new();
    let mut parts = name.split("::").peekable();
    while let Some(part) = parts.next() {
        let in_path = |c: char| c.is_alphanumeric() || matches!(c, '_' | '{' | '}');
        short += match parts.peek() {
            Some(_) => part.trim_end_matches(in_path),
            None => part,
        };
    }
    short
}
