//! The lints' codes, and `#[torchpass(allow(..))]`.

use std::fmt;

use syn::{Attribute, Error, LitStr, meta::ParseNestedMeta, parse_quote};

/// A lint. It is shown as its code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lint {
    /// Host-only code writes a plain field.
    PlainField = 1,
    /// A plain field holds a `PlayerId`.
    PlainPlayer,
    /// Host-only code uses a plain `TimeUntil` or `TimeSince`.
    PlainTimer,
    /// Host-only code schedules a closure.
    Invoke,
    /// A synced field is written after an `.await`.
    WriteAfterAwait,
    /// Host-only code waits, or starts a task or a thread.
    AsyncWork,
    /// Host-only code writes a `static`.
    Static,
    /// The lints do not run on a type's hooks.
    UncheckedHooks,
    /// Any player may call a timer's RPC.
    OpenTimer,
    /// A host-only system keeps something in Bevy's `Local`.
    SystemLocal,
    /// A host-only system counts on Bevy's `Timer`.
    LocalTimer,
    /// A host-only system reads this machine's elapsed time.
    OwnClock,
    /// A step reads a clock, or rolls dice.
    StepClock,
    /// A step writes what is not predicted.
    StepWrite,
}

/// The code that a lint is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// What only the host runs.
    HostOnlyCode,
    /// What a step runs on its player's machine, replays included.
    Steps,
    /// Any.
    AnyCode,
}

impl Lint {
    /// In the order of their codes.
    pub const ALL: [Self; 14] = [
        Self::PlainField,
        Self::PlainPlayer,
        Self::PlainTimer,
        Self::Invoke,
        Self::WriteAfterAwait,
        Self::AsyncWork,
        Self::Static,
        Self::UncheckedHooks,
        Self::OpenTimer,
        Self::SystemLocal,
        Self::LocalTimer,
        Self::OwnClock,
        Self::StepClock,
        Self::StepWrite,
    ];

    /// The lint that `text` stands for, such as `TP001`, `tp1` or `1`.
    pub fn like(text: &str) -> Option<Self> {
        let number: u8 = text
            .trim()
            .trim_start_matches(char::is_alphabetic)
            .parse()
            .ok()?;
        Self::ALL.into_iter().find(|&lint| lint as u8 == number)
    }

    /// Every code, for a message.
    pub fn range() -> String {
        let [first, .., last] = Self::ALL;
        format!("{first} to {last}")
    }

    /// The code that it is about.
    pub fn subject(self) -> Subject {
        match self {
            Self::PlainPlayer | Self::WriteAfterAwait | Self::UncheckedHooks | Self::OpenTimer => {
                Subject::AnyCode
            }
            Self::StepClock | Self::StepWrite => Subject::Steps,
            Self::PlainField
            | Self::PlainTimer
            | Self::Invoke
            | Self::AsyncWork
            | Self::Static
            | Self::SystemLocal
            | Self::LocalTimer
            | Self::OwnClock => Subject::HostOnlyCode,
        }
    }
}

impl fmt::Display for Lint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TP{:03}", *self as u8)
    }
}

/// The lints that are turned off.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Allowed(u32);

impl Allowed {
    /// Every lint.
    pub const ALL: Self = Self(u32::MAX);

    /// Whether `lint` is off.
    pub fn contains(self, lint: Lint) -> bool {
        self.0 & (1 << lint as u8) != 0
    }

    pub(crate) fn with(self, lints: &[Lint]) -> Self {
        Self(
            lints
                .iter()
                .fold(self.0, |bits, &lint| bits | (1 << lint as u8)),
        )
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// These lints, and those that `attributes` allow.
    #[must_use]
    pub fn and_read(mut self, attributes: &[Attribute], errors: &mut Vec<Error>) -> Self {
        for attribute in attributes.iter().filter(|attribute| is_allow(attribute)) {
            // After a mistake all is allowed, so that the mistake gets one message.
            let allowed = parse(attribute).map_err(|error| errors.push(error));
            self = self.union(allowed.unwrap_or(Self::ALL));
        }
        self
    }

    /// The same, but removes the attributes, which the compiler would not know.
    pub(crate) fn and_take(self, attributes: &mut Vec<Attribute>, errors: &mut Vec<Error>) -> Self {
        let allowed = self.and_read(attributes, errors);
        attributes.retain(|attribute| !is_allow(attribute));
        allowed
    }

    /// Passes these on to an item that another of our macros will check.
    pub(crate) fn hand_to(self, attributes: &mut Vec<Attribute>) {
        for lint in Lint::ALL.into_iter().filter(|&lint| self.contains(lint)) {
            let code = quote::format_ident!("{lint}");
            attributes.push(parse_quote!(#[torchpass(allow(#code))]));
        }
    }
}

pub(crate) fn is_allow(attribute: &Attribute) -> bool {
    attribute.path().is_ident("torchpass")
}

fn parse(attribute: &Attribute) -> syn::Result<Allowed> {
    let usage = format!(
        "expected `#[torchpass(allow(TP001))]`, with one or more of {}",
        Lint::range()
    );
    let misused = || Error::new_spanned(attribute, &usage);
    attribute.meta.require_list().map_err(|_| misused())?;
    let mut allowed = Allowed::default();
    attribute.parse_nested_meta(|key| {
        if !key.path.is_ident("allow") || !key.input.peek(syn::token::Paren) {
            return Err(key.error(&usage));
        }
        key.parse_nested_meta(|entry| {
            if entry.path.is_ident("reason") {
                entry.value()?.parse::<LitStr>()?;
            } else {
                allowed = allowed.with(&[parse_code(&entry)?]);
            }
            Ok(())
        })
    })?;
    if allowed == Allowed::default() {
        return Err(misused());
    }
    Ok(allowed)
}

fn parse_code(entry: &ParseNestedMeta<'_>) -> syn::Result<Lint> {
    let written = entry.path.get_ident().map(ToString::to_string);
    let written = written.unwrap_or_default();
    match Lint::like(&written) {
        Some(lint) if lint.to_string() == written => Ok(lint),
        Some(lint) => Err(entry.error(format!("unknown lint; did you mean `{lint}`?"))),
        None => Err(entry.error(format!("unknown lint; the codes are {}", Lint::range()))),
    }
}
