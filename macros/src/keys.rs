//! The `key` and `key = value` lists inside attributes.

use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::{
    Attribute, Meta, Token,
    ext::IdentExt,
    parse::{Parse, ParseStream, Parser},
};

use crate::errors::Errors;

/// One `key`, or `key = value`.
pub(crate) struct Key {
    pub(crate) ident: Ident,
    /// All between the key and the next comma.
    rest: TokenStream,
}

/// The keys of `#[attribute]` or `#[attribute(..)]`.
pub(crate) fn of_attribute(attribute: &Attribute, errors: &mut Errors) -> Vec<Key> {
    match &attribute.meta {
        Meta::Path(_) => Vec::new(),
        Meta::List(list) => split(list.tokens.clone(), errors),
        Meta::NameValue(pair) => {
            let name = pair.path.get_ident().map(Ident::to_string);
            let name = name.unwrap_or_default();
            errors.at(pair, format!("keys go in parentheses: `#[{name}(..)]`"));
            Vec::new()
        }
    }
}

/// Splits a list at its commas, so that a mistake in one key does not hide the others.
pub(crate) fn split(list: TokenStream, errors: &mut Errors) -> Vec<Key> {
    let mut parts = vec![Vec::new()];
    let mut open_angles = 0_usize;
    for token in list {
        match &token {
            TokenTree::Punct(it) if it.as_char() == ',' && open_angles == 0 => {
                parts.push(Vec::new());
                continue;
            }
            TokenTree::Punct(it) if it.as_char() == '<' => open_angles += 1,
            TokenTree::Punct(it) if it.as_char() == '>' => {
                open_angles = open_angles.saturating_sub(1);
            }
            _ => {}
        }
        parts.last_mut().expect("never empty").push(token);
    }
    let parts = parts.into_iter().filter(|part| !part.is_empty());
    let keys = parts.map(|part| {
        let tokens = TokenStream::from_iter(part);
        let key = syn::parse2(tokens.clone());
        key.map_err(|_| errors.at(tokens, "expected `key` or `key = value`"))
    });
    keys.flatten().collect()
}

/// Reports and drops each key that came before. Only `alias` may come more than once.
pub(crate) fn distinct(keys: Vec<Key>, errors: &mut Errors) -> Vec<Key> {
    let mut distinct: Vec<Key> = Vec::new();
    for key in keys {
        let name = &key.ident;
        if name != "alias" && distinct.iter().any(|it| it.ident == *name) {
            errors.at(name, format!("`{name}` is given twice: remove one"));
        } else {
            distinct.push(key);
        }
    }
    distinct
}

impl Parse for Key {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        Ok(Self {
            ident: Ident::parse_any(input)?,
            rest: input.parse()?,
        })
    }
}

impl Key {
    pub(crate) fn name(&self) -> String {
        self.ident.to_string()
    }

    pub(crate) fn has_value(&self) -> bool {
        !self.rest.is_empty()
    }

    /// Checks that the key stands alone.
    pub(crate) fn flag(&self, errors: &mut Errors) {
        if !self.rest.is_empty() {
            let name = &self.ident;
            let message = format!("`{name}` takes no value: end it here, or add a comma");
            errors.at(&self.rest, message);
        }
    }

    /// The value after `=`. `example` shows a right one.
    pub(crate) fn value<T: Parse>(&self, example: &str, errors: &mut Errors) -> Option<T> {
        let parse = |input: ParseStream<'_>| {
            input.parse::<Token![=]>()?;
            input.parse()
        };
        let value = parse.parse2(self.rest.clone()).map_err(|_| {
            let Self { ident, rest } = self;
            let message = format!("write it as `{ident} = {example}`");
            syn::Error::new_spanned(quote::quote!(#ident #rest), message)
        });
        errors.keep(value)
    }

    /// Reports that `#[attribute]` has no such key, and returns the one that was probably meant.
    pub(crate) fn unknown<'a>(
        &self,
        attribute: &str,
        valid: &[&'a str],
        errors: &mut Errors,
    ) -> Option<&'a str> {
        let meant = nearest(&self.name(), valid);
        let fix = match meant {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => format!("its keys are `{}`", valid.join("`, `")),
        };
        let name = &self.ident;
        errors.at(name, format!("`#[{attribute}]` has no key `{name}`: {fix}"));
        meant
    }
}

/// The candidate that `word` is most likely a slip for.
pub(crate) fn nearest<'a>(word: &str, candidates: &[&'a str]) -> Option<&'a str> {
    let word = word.to_lowercase();
    let scored = candidates
        .iter()
        .map(|&it| (edit_distance(&word, &it.to_lowercase()), it));
    let (distance, nearest) = scored.min()?;
    (distance <= word.len().max(nearest.len()).div_ceil(3)).then_some(nearest)
}

fn edit_distance(a: &str, b: &str) -> usize {
    let mut row: Vec<usize> = (0..=b.chars().count()).collect();
    for (i, from) in a.chars().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], i + 1);
        for (j, to) in b.chars().enumerate() {
            let best = (diagonal + usize::from(from != to)).min(row[j].min(row[j + 1]) + 1);
            diagonal = std::mem::replace(&mut row[j + 1], best);
        }
    }
    row[row.len() - 1]
}
