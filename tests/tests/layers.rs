//! In the runtime, a folder imports only from rows below its own. There and in the Bevy plugin, no
//! files import each other in a circle.

#[path = "layers/imports.rs"]
mod imports;

use std::collections::BTreeSet;

use imports::Crate;

/// From the bottom up.
const ROWS: &[&[&str]] = &[
    &["ids", "platform"],
    &["codec"],
    &["schema", "lint"],
    &["replica"],
    &["membership"],
    &["replication", "rpc", "input", "smoothing", "interest"],
    &["net", "lobby", "store"],
    &["session"],
    &["sim", "compat"],
];

fn row_of(folder: &str) -> Option<usize> {
    ROWS.iter().position(|row| row.contains(&folder))
}

fn crate_of(files: &[(&str, &str)]) -> Crate {
    Crate::parse(&|wanted| {
        let (_, source) = files.iter().find(|(file, _)| *file == wanted)?;
        Some((*source).to_owned())
    })
}

/// Each import that is part of a circle.
fn circular_imports(krate: &Crate) -> Vec<String> {
    let used = krate.files_used();
    let leads_to = |start, goal| {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(file) = pending.pop() {
            pending.extend(used[file].iter().filter(|&&next| seen.insert(next)));
        }
        seen.contains(goal)
    };
    let mut circular = Vec::new();
    for (&file, others) in &used {
        let back = others.iter().filter(|&&other| leads_to(other, file));
        circular.extend(back.map(|other| format!("{file} imports {other}")));
    }
    circular
}

#[test]
fn imports_are_found_in_every_form() {
    let source = "use crate::{\n a::{b, c},\n D,\n};\nfn f() { crate::e::g(x, y) } // crate::h";
    let krate = crate_of(&[("lib.rs", "mod one;"), ("one.rs", source)]);
    assert_eq!(
        Vec::from_iter(&krate.roots_named()["one.rs"]),
        [&"D", &"a", &"e"]
    );
}

#[test]
fn a_circle_is_found_however_it_is_written() {
    let circle_with = |source| {
        circular_imports(&crate_of(&[
            ("lib.rs", "mod a; mod b;"),
            ("a/mod.rs", "mod inner; pub use inner::A;"),
            ("a/inner.rs", "use crate::b::B; pub struct A(B);"),
            ("b.rs", source),
        ]))
    };
    for source in [
        "use crate::a::A;",
        "use super::a::{self as other}; fn f(_: other::A) {}",
        "use crate::a::inner::*;",
        "fn f() { crate::a::A::new(); }",
        "fn f() { vec![crate::a::A::new()]; }",
        "pub use crate::a::A; fn f(_: A) {}",
    ] {
        let circle = ["a/inner.rs imports b.rs", "b.rs imports a/inner.rs"];
        assert_eq!(circle_with(source), circle, "{source}");
    }
    for source in [
        "pub use crate::a::A;",
        "#[cfg(test)] mod tests { use crate::a::A; }",
        "macro_rules! make { () => { $crate::a::A } }",
    ] {
        assert_eq!(circle_with(source), [""; 0], "{source}");
    }
}

#[test]
fn folders_import_only_downwards() {
    let mut upward = Vec::new();
    for (file, imports) in Crate::read("runtime/src").roots_named() {
        let Some((name, _)) = file.split_once('/') else {
            continue;
        };
        let row = row_of(name).unwrap_or_else(|| panic!("`{name}` has no row"));
        let imports = imports
            .into_iter()
            .filter(|&import| import != name && row_of(import).is_none_or(|other| other >= row));
        upward.extend(imports.map(|import| format!("{file} imports {import}")));
    }
    assert_eq!(upward, Vec::<String>::new());
}

#[track_caller]
fn assert_no_circle(folder: &str) {
    let circular = circular_imports(&Crate::read(folder));
    assert!(circular.is_empty(), "in {folder}:\n{}", circular.join("\n"));
}

#[test]
fn no_files_of_the_runtime_import_each_other() {
    assert_no_circle("runtime/src");
}

#[test]
fn no_files_of_the_bevy_plugin_import_each_other() {
    assert_no_circle("bevy/src");
}

#[test]
fn the_bevy_plugin_uses_only_what_is_public() {
    let mut pending = vec![std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../bevy")];
    let mut files = 0;
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|it| it == "rs") {
            let source = std::fs::read_to_string(&path).unwrap();
            // The hidden module, and the two hidden methods that the simulator has on a driver.
            for hidden in ["__private", "begin_exit", "end_exit"] {
                assert!(
                    !source.contains(hidden),
                    "{} uses `{hidden}`",
                    path.display()
                );
            }
            files += 1;
        }
    }
    assert!(files > 20, "only {files} files were found");
}
