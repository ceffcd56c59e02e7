//! Just enough about types to tell whose method a call means.
//!
//! A value is known by the names that its type *mentions*. Whatever comes out of a
//! `Query<(&mut Enemy, &Transform)>` mentions all three, so its `update` is `Enemy`'s and not `Hud`'s.

use std::collections::{HashMap, HashSet};

use quote::ToTokens;

use crate::syntax::idents;

#[derive(Clone, Default)]
pub(crate) struct Types {
    names: Vec<String>,
    /// They were written out, so the value is of no other type. Otherwise they are only clues.
    is_exact: bool,
}

impl Types {
    /// Those of a type or a path, in which `Self` is `owner`.
    pub(crate) fn written(tokens: &impl ToTokens, owner: Option<&String>) -> Self {
        let name = |ident: proc_macro2::Ident| match owner {
            Some(owner) if ident == "Self" => owner.clone(),
            _ => ident.to_string(),
        };
        let tokens = tokens.to_token_stream();
        let is_associated = tokens.to_string().contains("Self ::");
        let names = Vec::from_iter(idents(tokens).into_iter().map(name));
        Self {
            is_exact: !is_associated && !names.iter().any(|it| it == "_"),
            names,
        }
    }

    pub(super) fn named(name: &str) -> Self {
        Self {
            names: vec![name.to_owned()],
            is_exact: true,
        }
    }

    pub(crate) fn mentions(&self, name: &str) -> bool {
        self.names.iter().any(|it| it == name)
    }

    pub(crate) fn is_exact(&self) -> bool {
        self.is_exact
    }

    /// The same names, as clues.
    pub(crate) fn vague(self) -> Self {
        Self {
            is_exact: false,
            ..self
        }
    }

    /// The names of all of these.
    pub(crate) fn union(all: impl IntoIterator<Item = Self>) -> Self {
        let join = |mut left: Self, right: Self| {
            left.is_exact &= right.is_exact;
            for name in right.names {
                if !left.mentions(&name) {
                    left.names.push(name);
                }
            }
            left
        };
        all.into_iter().reduce(join).unwrap_or_default()
    }
}

/// The types that are defined in sight. Two of one name count as one.
#[derive(Default)]
pub(super) struct TypeTable {
    /// By a field's name: each type that has one, and the field's own.
    fields: HashMap<String, Vec<(String, Types)>>,
    /// What an alias stands for, or what a type derefs to.
    synonyms: HashMap<String, Vec<String>>,
    traits: HashMap<String, Vec<String>>,
    /// Every generic parameter, which may stand for any type.
    parameters: HashSet<String>,
}

impl TypeTable {
    pub(super) fn add_field(&mut self, owner: String, field: String, types: Types) {
        self.fields.entry(field).or_default().push((owner, types));
    }

    pub(super) fn add_synonym(&mut self, name: String, meaning: Types) {
        self.synonyms.entry(name).or_default().extend(meaning.names);
    }

    pub(super) fn add_trait(&mut self, owner: String, name: String) {
        self.traits.entry(owner).or_default().push(name);
    }

    pub(super) fn add_parameter(&mut self, name: String) {
        self.parameters.insert(name);
    }

    pub(super) fn is_parameter(&self, name: &str) -> bool {
        self.parameters.contains(name)
    }

    /// `types` with their synonyms.
    pub(super) fn expand(&self, mut types: Types) -> Types {
        let mut next = 0;
        while let Some(name) = types.names.get(next) {
            types.is_exact &= !self.is_parameter(name);
            for synonym in self.synonyms.get(name).into_iter().flatten() {
                if !types.mentions(synonym) {
                    types.names.push(synonym.clone());
                }
            }
            next += 1;
        }
        types
    }

    /// Whether one of these types, which are expanded, implements a trait.
    pub(super) fn implements(&self, types: &Types, name: &str) -> bool {
        let mut traits = types
            .names
            .iter()
            .filter_map(|it| self.traits.get(it))
            .flatten();
        traits.any(|it| it == name)
    }

    /// The types of a value's field. Those of a tuple's, or a foreign type's, are among its own.
    pub(super) fn of_field(&self, base: Types, field: &str) -> Types {
        let base = self.expand(base);
        let known = self.fields.get(field).map_or(&[][..], Vec::as_slice);
        let own = known.iter().filter(|(owner, _)| base.mentions(owner));
        let own = Types::union(own.map(|(_, types)| types.clone()));
        let is_position = field.starts_with(char::is_numeric);
        if own.is_exact && !is_position && !own.names.iter().any(|it| self.is_parameter(it)) {
            own
        } else if base.is_exact || !own.names.is_empty() {
            let is_exact = base.is_exact && is_position;
            Types {
                is_exact,
                ..Types::union([own, base])
            }
        } else {
            Types::union(known.iter().map(|(_, types)| types.clone()).chain([base]))
        }
    }
}
