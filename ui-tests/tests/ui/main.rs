//! What the compiler says to users of the macros.
//!
//! `pass/` must build and run, `fail/` has one mistake a file, and `lints/` has the warnings. `games/` are for
//! `cargo torchpass`.
//! `TRYBUILD=overwrite cargo test -p ui-tests` writes the `.stderr` files anew; read them afterwards.

mod command;
mod crates;
mod manual;
mod scratch;
mod warnings;

use std::fs;

#[test]
fn correct_code_builds_without_a_warning() {
    let cases = trybuild::TestCases::new();
    cases.pass("pass/*.rs");
    cases.pass("lints/quiet/*.rs");
}

#[test]
fn each_mistake_gets_its_message() {
    trybuild::TestCases::new().compile_fail("fail/**/*.rs");
}

#[test]
fn each_lint_warns_on_the_marked_lines_and_no_others() {
    trybuild::TestCases::new().compile_fail("lints/*.rs");

    // Overwriting a `.stderr` must not be enough to make a lost warning pass.
    for entry in fs::read_dir("lints").unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|it| it == "rs") {
            let source = fs::read_to_string(&path).unwrap();
            let messages = fs::read_to_string(path.with_extension("stderr")).unwrap();
            let marked = warnings::marked_in(&source);
            assert_eq!(warnings::given_in(&messages), marked, "{}", path.display());
        }
    }
}
