//! In the runtime, a folder imports only from rows below its own.

use std::{
    fs,
    path::{Path, PathBuf},
};

/// From the bottom up.
const ROWS: &[&[&str]] = &[
    &["ids"],
    &["codec"],
    &["schema", "lint"],
    &["replica"],
    &["membership"],
    &["replication", "rpc"],
    &["net", "lobby", "engine"],
    &["session"],
    &["sim", "compat"],
];

fn row_of(folder: &str) -> Option<usize> {
    ROWS.iter().position(|row| row.contains(&folder))
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
}

fn files_under(path: PathBuf) -> Vec<PathBuf> {
    if path.is_dir() {
        entries(&path).flat_map(files_under).collect()
    } else {
        vec![path]
    }
}

/// The first name of each path that starts at `root`, also inside braces.
fn names_after(root: &str, source: &str) -> Vec<String> {
    let lines = source.lines().map(|line| line.split("//").next().unwrap());
    // An exported macro expands in a game's crate, not here.
    let code = lines
        .collect::<String>()
        .replace("$crate::", "")
        .replace(' ', "");
    let name = |text: &str| {
        text.chars()
            .take_while(|&c| c.is_alphanumeric() || c == '_')
            .collect()
    };
    let mut names: Vec<String> = Vec::new();
    for path in code.split(root).skip(1) {
        names.push(name(path));
        let mut depth = 0;
        for (at, c) in path.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            match (depth, c) {
                (..=0, _) => break,
                (1, '{' | ',') => names.push(name(&path[at + 1..])),
                _ => {}
            }
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

#[test]
fn imports_are_found_in_every_form() {
    let source = "use crate::{\n a::{b, c},\n D,\n};\nfn f() { crate::e::g(x, y) } // crate::h";
    assert_eq!(names_after("crate::", source), ["a", "D", "e"]);
}

#[test]
fn folders_import_only_downwards() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../runtime/src");
    let mut upward = Vec::new();
    for folder in entries(&root).filter(|path| path.is_dir()) {
        let name = folder.file_name().unwrap().to_str().unwrap();
        let row = row_of(name).unwrap_or_else(|| panic!("`{name}` has no row"));
        for file in files_under(folder.clone()) {
            let path = file.strip_prefix(&root).unwrap();
            // A folder's own tests may use any part of the crate.
            if path
                .iter()
                .any(|part| part == "tests" || part == "tests.rs")
            {
                continue;
            }
            let source = fs::read_to_string(&file).unwrap();
            let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));
            let mut imports = names_after("crate::", &source);
            imports.extend(names_after(&"super::".repeat(depth), &source));
            imports
                .retain(|import| import != name && row_of(import).is_none_or(|other| other >= row));
            upward.extend(
                imports
                    .iter()
                    .map(|import| format!("{} imports {import}", path.display())),
            );
        }
    }
    assert_eq!(upward, Vec::<String>::new());
}
