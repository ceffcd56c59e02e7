//! Looks at the rest of a macro's file, which can only ever take a warning back.
//!
//! A macro is given one item, but a private method can be called from anywhere in its module or below.

use std::{
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use syn::{Ident, ImplItem, Item, ItemImpl, Type, visit::Visit};
use torchpass_lints::{Allowed, Crate, Extent, Program, is_ours};

/// How many folders down the modules below a file are looked for.
const MAX_DEPTH: u8 = 8;

/// The file and its text. An editor may not say which it is.
fn own_file() -> Option<(PathBuf, String)> {
    let path = proc_macro::Span::call_site().local_file()?;
    let text = fs::read_to_string(&path).ok()?;
    Some((path, text))
}

/// Who calls what in the file.
pub(super) fn program() -> Option<Program> {
    let (path, text) = own_file()?;
    let items = syn::parse_file(&text).ok()?.items;
    let mut words = HashSet::new();
    let folder = path.parent()?;
    for item in &items {
        if let Item::Mod(module) = item
            && module.content.is_none()
            && module.ident != "tests"
        {
            // Which of the two it is in depends on whether this file is a crate's root.
            for folder in [folder, &path.with_extension("")] {
                let child = folder.join(module.ident.to_string());
                read_words(&child.with_extension("rs"), 0, &mut words);
                read_words(&child, MAX_DEPTH, &mut words);
            }
        }
    }
    let file = Crate {
        items,
        dependencies: Vec::new(),
        is_test: false,
        is_host_only: false,
        allowed: Allowed::default(),
    };
    Some(Program::survey(&mut [file], Extent::File(&words)))
}

fn read_words(path: &Path, depth: u8, words: &mut HashSet<String>) {
    if path.extension().is_some_and(|it| it == "rs") {
        let text = fs::read_to_string(path).unwrap_or_default();
        let found = text.split(|it: char| !it.is_alphanumeric() && it != '_');
        words.extend(
            HashSet::<&str>::from_iter(found)
                .into_iter()
                .map(str::to_owned),
        );
    } else if depth > 0 {
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            read_words(&entry.path(), depth - 1, words);
        }
    }
}

/// Whether each hook of a type has a `#[check]` of its own, which can leave no mark on the type.
pub(super) fn checks_each_hook(name: &Ident) -> bool {
    struct Search<'a>(&'a Ident, bool);
    impl Visit<'_> for Search<'_> {
        fn visit_item_impl(&mut self, block: &ItemImpl) {
            let ends_in = |path: &syn::Path, name: &str| {
                path.segments.last().is_some_and(|it| it.ident == name)
            };
            let is_checked = |item: &ImplItem| matches!(item, ImplItem::Fn(hook) if hook.attrs.iter().any(|it| is_ours(it, "check")));
            self.1 |= matches!(&block.trait_, Some((_, path, _)) if ends_in(path, "MigratableHooks"))
                && matches!(&*block.self_ty, Type::Path(ty) if ends_in(&ty.path, &self.0.to_string()))
                && block.items.iter().all(is_checked);
        }
    }

    // Few files have the attribute on a method, and the rest are not worth parsing.
    let is_on_a_method =
        |line: &str| line.starts_with([' ', '\t']) && line.contains("#[") && line.contains("check");
    let text = own_file()
        .map(|(_, text)| text)
        .filter(|text| text.lines().any(is_on_a_method));
    let mut search = Search(name, false);
    if let Some(file) = text.and_then(|text| syn::parse_file(&text).ok()) {
        search.visit_file(&file);
    }
    search.1
}
