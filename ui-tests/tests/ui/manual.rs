//! The manual's examples get the warnings that they say, and no others, both ways in.

use std::fs;

use torchpass_lints::Lint;

use crate::{
    scratch::{Workspace, about},
    warnings::{Warning, given_in, marked_in},
};

/// The examples on a page that have synced types or systems, each as a module.
fn examples_in(page: &str) -> String {
    let mut source = String::from(
        "#![allow(dead_code, non_local_definitions, unused_imports, unused_variables)]\n",
    );
    for (index, rest) in page.split("```rust").skip(1).enumerate() {
        let (example, _) = rest.split_once("```").unwrap();
        let example = example
            .trim_start_matches(",no_run")
            .replace("\n# ", "\n")
            .replace("\n#\n", "\n\n");
        let has_rules = ["Migratable", "is_host", "torchpass::check"]
            .iter()
            .any(|it| example.contains(it));
        // These need crates or features that would take long to build here.
        let is_foreign = ["glam", "hecs", "slotmap"]
            .iter()
            .any(|it| example.contains(it));
        match example.contains("fn main()") {
            _ if is_foreign || !has_rules => {}
            true => source += &format!("mod example_{index} {{{example}}}\n"),
            false => {
                source += &format!(
                    "mod example_{index} {{ fn main() -> Result<(), impl std::fmt::Debug> {{{example} {}}} }}\n",
                    ending(&example)
                )
            }
        }
    }
    source
}

fn ending(example: &str) -> &'static str {
    if example.contains("\nOk::<") {
        ""
    } else {
        "Ok::<(), ()>(())"
    }
}

#[test]
fn each_lint_has_a_wrong_example_and_the_right_ones_are_quiet() {
    let workspace = Workspace::new("manual");
    let mut pages = Vec::new();
    let paths = fs::read_dir("../docs")
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for path in paths
        .chain(["../README.md".into(), "../bevy/README.md".into()])
        .filter(|it| it.is_file())
    {
        let name = format!(
            "page_{}_{}",
            pages.len(),
            path.file_stem().unwrap().display()
        );
        let source = examples_in(&fs::read_to_string(path).unwrap());
        if source.contains("mod example") {
            workspace.add_with_bevy(&name, &source);
            pages.push((name, marked_in(&source)));
        }
    }
    assert!(pages.len() > 10, "the examples were not found");
    let marked = pages
        .iter()
        .flat_map(|(_, marked)| marked)
        .map(|(_, code)| code.clone());
    assert_eq!(Vec::from_iter(marked), Lint::ALL.map(|it| it.to_string()));

    let built = workspace
        .cargo("check --keep-going")
        .unwrap_or_else(|it| panic!("{it}"));
    let checked = workspace
        .cargo("torchpass check")
        .unwrap_or_else(|it| panic!("{it}"));
    for (name, mut marked) in pages {
        assert_eq!(given_in(&about(&name, &built)), marked, "{name}");
        marked.retain(|(_, code): &Warning| code != "TP008");
        assert_eq!(given_in(&about(&name, &checked)), marked, "{name}");
    }
}
