//! What the compiler says to users of the macros.
//!
//! `pass/` must build and run, `fail/` has one mistake a file, and `lints/` has the warnings.
//! `TRYBUILD=overwrite cargo test -p ui-tests` writes the `.stderr` files anew; read them afterwards.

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
fn each_lint_gives_its_warning() {
    trybuild::TestCases::new().compile_fail("lints/*.rs");
}
