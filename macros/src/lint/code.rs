//! The lints' codes, and `#[torchpass(allow(..))]`.

use syn::{Attribute, Error, LitStr, meta::ParseNestedMeta, parse_quote};

use crate::errors::Errors;

/// A lint. Its number is the one in its code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lint {
    PlainField = 1,
    PlainPlayer,
    PlainTimer,
    Invoke,
    WriteAfterAwait,
    AsyncWork,
    Static,
}

impl Lint {
    const ALL: [Self; 7] = [
        Self::PlainField,
        Self::PlainPlayer,
        Self::PlainTimer,
        Self::Invoke,
        Self::WriteAfterAwait,
        Self::AsyncWork,
        Self::Static,
    ];

    fn code(self) -> String {
        format!("TP{:03}", self as u8)
    }
}

/// The lints that are turned off.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Allowed(u8);

impl Allowed {
    pub(super) const ALL: Self = Self(u8::MAX);

    pub(super) fn contains(self, lint: Lint) -> bool {
        self.0 & (1 << lint as u8) != 0
    }

    pub(super) fn with(self, lint: Lint) -> Self {
        Self(self.0 | (1 << lint as u8))
    }

    /// These lints, and those that `attributes` allow.
    pub(super) fn and_read(mut self, attributes: &[Attribute], errors: &mut Errors) -> Self {
        for attribute in attributes.iter().filter(|attribute| is_ours(attribute)) {
            // After a mistake all is allowed, so that the mistake gets one message.
            self.0 |= errors.keep(parse(attribute)).unwrap_or(Self::ALL).0;
        }
        self
    }

    /// The same, but removes the attributes, which the compiler would not know.
    pub(super) fn and_take(self, attributes: &mut Vec<Attribute>, errors: &mut Errors) -> Self {
        let allowed = self.and_read(attributes, errors);
        attributes.retain(|attribute| !is_ours(attribute));
        allowed
    }

    /// Passes these on to an item that another of our macros will check.
    pub(super) fn hand_to(self, attributes: &mut Vec<Attribute>) {
        for lint in Lint::ALL.into_iter().filter(|&lint| self.contains(lint)) {
            let code = quote::format_ident!("{}", lint.code());
            attributes.push(parse_quote!(#[torchpass(allow(#code))]));
        }
    }
}

const USAGE: &str = "expected `#[torchpass(allow(TP001))]`, with one or more of TP001 to TP007";

fn is_ours(attribute: &Attribute) -> bool {
    attribute.path().is_ident("torchpass")
}

fn parse(attribute: &Attribute) -> syn::Result<Allowed> {
    let usage = || Error::new_spanned(attribute, USAGE);
    attribute.meta.require_list().map_err(|_| usage())?;
    let mut allowed = Allowed::default();
    attribute.parse_nested_meta(|key| {
        if !key.path.is_ident("allow") || !key.input.peek(syn::token::Paren) {
            return Err(key.error(USAGE));
        }
        key.parse_nested_meta(|entry| {
            if entry.path.is_ident("reason") {
                entry.value()?.parse::<LitStr>()?;
            } else {
                allowed = allowed.with(parse_code(&entry)?);
            }
            Ok(())
        })
    })?;
    if allowed == Allowed::default() {
        return Err(usage());
    }
    Ok(allowed)
}

fn parse_code(entry: &ParseNestedMeta<'_>) -> syn::Result<Lint> {
    let written = entry.path.get_ident().map(ToString::to_string);
    let written = written.unwrap_or_default();
    let number = written.trim_start_matches(char::is_alphabetic).parse().ok();
    match Lint::ALL.into_iter().find(|&it| Some(it as u8) == number) {
        Some(lint) if lint.code() == written => Ok(lint),
        Some(lint) => Err(entry.error(format!("unknown lint; did you mean `{}`?", lint.code()))),
        None => Err(entry.error("unknown lint; the codes are TP001 to TP007")),
    }
}
