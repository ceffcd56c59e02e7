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

#[test]
fn a_private_helper_that_a_module_below_may_call_is_not_host_only() {
    let source = "
        mod screen;
        #[derive(torchpass::Migratable, Default)]
        pub struct Round { wave: u32, flash: u32 }
        #[torchpass::methods]
        impl Round {
            #[rpc(host)]
            fn restart(&mut self, _: &mut torchpass::Context) { self.count(); self.light_up(); }
            fn count(&mut self) { self.wave += 1; } //~ TP001
            fn light_up(&mut self) { self.flash = 1; }
        }";
    let workspace = Workspace::new("below");
    workspace.add("below", "torchpass", source);
    workspace.write(
        "below/src/screen.rs",
        "#[expect(dead_code)] fn draw(it: &mut super::Round) { it.light_up() }",
    );
    let messages = workspace.cargo("check").unwrap();
    assert_eq!(given_in(&about("below", &messages)), marked_in(source));
}
