//! Explains the lints, in the manual's own words.

use torchpass_lints::Lint;

/// Cargo knows where the page is, in the repository and in a package.
const MANUAL: &str = include_str!(concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/",
    env!("CARGO_PKG_README")
));

/// A line for each lint.
pub fn all() -> String {
    Vec::from_iter(Lint::ALL.into_iter().map(summary)).join("\n")
}

/// A lint's section, without the lines that only set its examples up.
pub fn lint(lint: Lint) -> String {
    let heading = format!("## {lint}");
    let section = MANUAL.lines().skip_while(|&line| line != heading).skip(1);
    let shown = section
        .take_while(|line| !line.starts_with("## "))
        .filter(|line| !line.starts_with("# "));
    format!("{}\n{}", summary(lint), Vec::from_iter(shown).join("\n"))
}

/// What the table at the top of the page says that it warns of.
fn summary(lint: Lint) -> String {
    let row = MANUAL
        .lines()
        .find(|line| line.starts_with(&format!("| [{lint}]")));
    let subject = row.and_then(|row| row.split(" | ").nth(1));
    format!("{lint}: {}", subject.expect("the manual lists every lint"))
}
