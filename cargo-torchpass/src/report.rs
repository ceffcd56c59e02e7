//! Our warnings about one crate, in the compiler's own JSON, which cargo shows as it was asked to.

use std::{collections::BTreeMap, path::PathBuf, process::ExitCode};

use annotate_snippets::{AnnotationKind, Group, Renderer, Snippet};
use serde_json::{Value, json};
use torchpass_lints::{Message, Subject};

use crate::{
    plan::{Chain, Excerpt},
    settings::{Level, Settings},
    shadow::Origin,
};

pub struct Report<'a> {
    settings: &'a Settings,
    /// By file, offset and headline, so that each comes once and in order.
    findings: BTreeMap<(PathBuf, usize, String), Finding>,
}

struct Finding {
    level: Level,
    code: Option<String>,
    headline: String,
    place: Option<Excerpt>,
    notes: Vec<Note>,
    help: String,
}

struct Note {
    text: String,
    /// Each with its label.
    places: Vec<(Excerpt, String)>,
}

impl<'a> Report<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            findings: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, message: &Message, Origin { file, range, .. }: &Origin<'_>) {
        let Some(level) = self.settings.levels.of(message.lint) else {
            return;
        };
        let chain = file
            .chains
            .iter()
            .find(|it| it.function.contains(&range.start));
        let subject = |chain: &Chain| {
            if chain.is_of_a_step {
                Subject::Steps
            } else {
                Subject::HostOnlyCode
            }
        };
        self.insert(Finding {
            level,
            code: Some(message.lint.to_string()),
            headline: message.problem.clone(),
            place: Some(Excerpt::new(&file.path, &file.text, range)),
            notes: Vec::from_iter(
                chain
                    .filter(|it| subject(it) == message.lint.subject())
                    .map(Note::of_chain),
            ),
            help: as_help(&message.fix),
        });
    }

    /// Says that some code was not checked, since silence would pass for a clean result.
    pub fn add_gap(&mut self, what: &str, place: Option<Excerpt>, cause: &str) {
        self.insert(Finding {
            level: self.settings.levels.of_a_gap(),
            code: None,
            headline: format!("torchpass could not check {what}"),
            place,
            notes: vec![Note { text: format!("the cause, in its own copy of the code: {cause}"), places: Vec::new() }],
            help: "install `cargo-torchpass` from the same revision as `torchpass`; if it is, this is a bug in torchpass".to_owned(),
        });
    }

    /// Fails if any finding is an error.
    pub fn emit(self) -> ExitCode {
        let renderer = Renderer::styled().short_message(self.settings.is_short);
        for finding in self.findings.values() {
            eprintln!("{}", finding.to_json(&renderer));
        }
        match self.findings.values().any(|it| it.level == Level::Error) {
            true => ExitCode::FAILURE,
            false => ExitCode::SUCCESS,
        }
    }

    fn insert(&mut self, finding: Finding) {
        let (path, offset) = finding
            .place
            .as_ref()
            .map(|it| (it.path.clone(), it.line_offset + it.marked.start))
            .unwrap_or_default();
        self.findings
            .insert((path, offset, finding.headline.clone()), finding);
    }
}

impl Note {
    fn of_chain(chain: &Chain) -> Self {
        let names = Vec::from_iter(chain.functions.iter().map(|it| format!("`{it}`")));
        let what = if chain.is_of_a_step {
            "a step runs this"
        } else {
            "only the host runs this"
        };
        let label = |(index, call): (usize, &Excerpt)| {
            let label = match index {
                0 => format!("{} {}", names[0], chain.origin),
                _ => format!("{} calls {}", names[index], names[index + 1]),
            };
            (call.clone(), label)
        };
        Self {
            text: format!("{what}: {}", names.join(" -> ")),
            places: chain.calls.iter().enumerate().map(label).collect(),
        }
    }
}

impl Finding {
    fn to_json(&self, renderer: &Renderer) -> Value {
        let child = |level: &str, text: &str, spans: Vec<Value>| json!({ "message": text, "code": null, "level": level, "spans": spans, "children": [], "rendered": null });
        let note = |note: &Note| {
            child(
                "note",
                &note.text,
                note.places
                    .iter()
                    .map(|(place, label)| span(place, Some(label)))
                    .collect(),
            )
        };
        let children = self
            .notes
            .iter()
            .map(note)
            .chain([child("help", &self.help, Vec::new())]);
        json!({
            "$message_type": "diagnostic",
            "message": self.headline,
            "code": self.code.as_ref().map(|code| json!({ "code": code, "explanation": null })),
            "level": if self.level == Level::Error { "error" } else { "warning" },
            "spans": Vec::from_iter(self.place.iter().map(|place| span(place, None))),
            "children": Vec::from_iter(children),
            "rendered": self.render(renderer),
        })
    }

    fn render(&self, renderer: &Renderer) -> String {
        use annotate_snippets::Level as Shown;

        let level = if self.level == Level::Error {
            Shown::ERROR
        } else {
            Shown::WARNING
        };
        let title = self
            .code
            .iter()
            .fold(level.primary_title(&self.headline), |title, code| {
                title.id(code)
            });
        let more = self
            .code
            .iter()
            .map(|code| format!("`cargo torchpass explain {code}` says more"));
        let mut groups = vec![
            Group::with_title(title)
                .elements(self.place.iter().map(|place| snippet(place, "")))
                .element(Shown::HELP.message(&self.help))
                .elements(more.map(|it| Shown::NOTE.message(it))),
        ];
        for Note { text, places } in &self.notes {
            groups.push(
                Group::with_title(Shown::NOTE.secondary_title(text))
                    .elements(places.iter().map(|(place, label)| snippet(place, label))),
            );
        }
        let text = renderer.render(&groups);
        // As the compiler does, a blank line parts the long ones.
        if text.contains('\n') {
            text + "\n\n"
        } else {
            text + "\n"
        }
    }
}

fn snippet<'a>(
    place: &'a Excerpt,
    label: &'a str,
) -> Snippet<'a, annotate_snippets::Annotation<'a>> {
    let mark = AnnotationKind::Primary
        .span(place.marked.clone())
        .label(Some(label).filter(|it| !it.is_empty()));
    Snippet::source(&place.line)
        .path(place.path.to_string_lossy())
        .line_start(place.line_number)
        .annotation(mark)
}

fn span(place: &Excerpt, label: Option<&str>) -> Value {
    let [first, last] = place.columns();
    json!({
        "file_name": place.path,
        "byte_start": place.line_offset + place.marked.start,
        "byte_end": place.line_offset + place.marked.end,
        "line_start": place.line_number,
        "line_end": place.line_number,
        "column_start": first,
        "column_end": last,
        "is_primary": true,
        "text": [{ "text": place.line, "highlight_start": first, "highlight_end": last }],
        "label": label,
        "suggested_replacement": null,
        "suggestion_applicability": null,
        "expansion": null,
    })
}

/// The compiler's help starts in lower case, and has no full stop.
fn as_help(fix: &str) -> String {
    let (first, rest) = fix.split_at(fix.ceil_char_boundary(1));
    first.to_lowercase() + rest.trim_end_matches('.')
}
