//! The macros in whole crates.

use crate::{
    scratch::{Workspace, about},
    warnings::{given_in, marked_in},
};

const CARELESS: &str = include_str!("../../crates/careless.rs");

#[test]
fn one_line_turns_the_lints_off_for_its_own_crate_alone() {
    let workspace = Workspace::new("opt_out");
    workspace.add("first", "torchpass", CARELESS);
    workspace.add("second", "torchpass", CARELESS);
    let user =
        "#[torchpass::check(host)] pub fn f(it: &mut first::Round) { it.wave = 1; } //~ TP001";
    workspace.add("user", "torchpass", user);
    workspace.add_line("user", "[dependencies]", "first.path = '../first'");
    let messages = workspace.cargo("check").unwrap();
    assert_eq!(given_in(&about("first", &messages)), marked_in(CARELESS));

    workspace.add_line("first", "[package]", "metadata.torchpass.lints = false");
    let messages = workspace.cargo("check").unwrap();
    assert_eq!(about("first", &messages), "");
    assert_eq!(given_in(&about("second", &messages)), marked_in(CARELESS));
    assert_eq!(given_in(&about("user", &messages)), marked_in(user));
}

#[test]
fn a_misspelt_setting_is_an_error() {
    let workspace = Workspace::new("misspelt");
    workspace.add("misspelt", "torchpass", "#[torchpass::check] pub fn f() {}");
    workspace.add_line("misspelt", "[package]", "metadata.torchpass.lint = false");
    let messages = workspace.cargo("check").unwrap_err();
    assert!(messages.contains("`lints = false`"), "{messages}");
}

#[test]
fn a_renamed_dependency_is_found() {
    let workspace = Workspace::new("renamed");
    let source = CARELESS.replace("torchpass::", "my_net::");
    workspace.add("renamed", "my-net", &source);
    let messages = workspace.cargo("check").unwrap();
    assert_eq!(given_in(&about("renamed", &messages)), marked_in(CARELESS));
}

#[test]
fn a_dependency_renamed_by_the_workspace_is_found() {
    let workspace = Workspace::new("inherited");
    let source = CARELESS.replace("torchpass::", "my_net::");
    workspace.add_inheriting("inherited", "my-net", &source);
    let messages = workspace.cargo("check").unwrap();
    assert_eq!(
        given_in(&about("inherited", &messages)),
        marked_in(CARELESS)
    );
}

#[test]
fn generated_code_satisfies_pedantic_clippy() {
    let workspace = Workspace::new("pedantic");
    workspace.add(
        "pedantic",
        "torchpass",
        include_str!("../../crates/pedantic.rs"),
    );
    if let Err(messages) = workspace.cargo("clippy") {
        panic!("{messages}");
    }
}

/// The Rust blocks of a page, each as a module.
fn examples_in(page: &str) -> String {
    let mut source = String::from("#![allow(dead_code)]\n");
    for (index, rest) in page.split("```rust").skip(1).enumerate() {
        let (example, _) = rest.split_once("```").unwrap();
        let example = example.trim_start_matches(",no_run").replace("\n# ", "\n");
        source += &format!("mod example_{index} {{{example}}}\n");
    }
    source
}

#[test]
fn the_wrong_examples_in_the_docs_warn_and_the_right_ones_do_not() {
    let source = examples_in(include_str!("../../../docs/lints.md"));
    let marked = marked_in(&source);
    let codes: Vec<_> = marked.iter().map(|(_, code)| code.as_str()).collect();
    assert_eq!(codes.join(" "), "TP001 TP002 TP003 TP004 TP005 TP006 TP007");

    let workspace = Workspace::new("manual");
    workspace.add("manual", "torchpass", &source);
    let messages = workspace.cargo("check").unwrap();
    assert_eq!(given_in(&about("manual", &messages)), marked);
}

#[test]
fn the_games_that_newcomers_copy_get_no_warning() {
    let workspace = Workspace::new("first_games");
    let pages = [
        ("readme", include_str!("../../../README.md")),
        ("first_game", include_str!("../../../docs/first-game.md")),
    ];
    for (name, page) in pages {
        let source = examples_in(page).replace("mod example_", "#[torchpass::check] mod example_");
        assert!(source.contains("Session::host"), "{name} has no game");
        workspace.add(name, "torchpass", &source);
    }
    let messages = workspace.cargo("check").unwrap();
    for (name, _) in pages {
        assert_eq!(about(name, &messages), "");
    }
}
