//! Compares the warnings that some code should get with those that it got.

/// A line, and the code of a lint. A message that is not a lint has its own text for a code.
pub type Warning = (usize, String);

fn code_in(text: &str) -> Option<String> {
    let start = text.find("TP0")?;
    Some(text.get(start..start + "TP001".len())?.to_owned())
}

/// The lines that end in a comment such as `//~ TP001` or `// warning: TP001`.
pub fn marked_in(source: &str) -> Vec<Warning> {
    let mark = |(index, line): (usize, &str)| {
        let (_, comment) = line.split_once("//")?;
        Some((index + 1, code_in(comment)?))
    };
    source.lines().enumerate().filter_map(mark).collect()
}

/// The compiler's messages that point at a line, in the order of their lines.
pub fn given_in(output: &str) -> Vec<Warning> {
    let output = format!("\n{output}").replace("\nerror", "\nwarning");
    let warning = |message: &str| {
        let (_, place) = message.split_once("--> ")?;
        let line = place.split(':').nth(1)?.parse().ok()?;
        // The quoted source has the mark in it, so only the headline and the notes count.
        let mut said = message.lines().filter(|line| !line.contains(" | "));
        Some((line, said.find_map(code_in).unwrap_or(message.to_owned())))
    };
    let mut warnings: Vec<_> = output.split("\nwarning").filter_map(warning).collect();
    warnings.sort();
    warnings
}
