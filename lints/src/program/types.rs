//! Just enough about types to tell whose method a call means, and whether a value is synced.
//!
//! A value is known by the names that its type *mentions*. Whatever comes out of a
//! `Query<(&mut Enemy, &Transform)>` mentions all three, so its `update` is `Enemy`'s and not `Hud`'s.

use std::collections::{HashMap, HashSet};

use quote::ToTokens;
use syn::{Generics, WherePredicate};

use crate::syntax::{idents, type_name};

#[derive(Clone, Default)]
pub(crate) struct Types {
    names: Vec<String>,
    /// They were written out, so the value is of no other type. Otherwise they are only clues.
    is_exact: bool,
    /// The value itself is of another crate's type, whatever it may hold.
    is_foreign: bool,
}

/// What `Self` and each generic parameter stand for, in some item.
#[derive(Clone, Default)]
pub(super) struct Placeholders(Vec<(String, Types)>);

impl Placeholders {
    /// These, and the parameters of an item. Each is known only by its bounds.
    pub(super) fn with(mut self, generics: &Generics) -> Self {
        let own = generics.type_params().map(|it| (&it.ident, &it.bounds));
        let further = generics
            .where_clause
            .iter()
            .flat_map(|it| &it.predicates)
            .filter_map(|it| match it {
                WherePredicate::Type(it) => Some((type_name(&it.bounded_ty)?, &it.bounds)),
                _ => None,
            });
        self.0.extend(
            own.chain(further)
                .map(|(name, bounds)| (name.to_string(), Types::written(bounds).vague())),
        );
        self
    }

    pub(super) fn with_self(mut self, types: Types) -> Self {
        self.0.push(("Self".to_owned(), types));
        self
    }

    pub(super) fn contains(&self, name: &str) -> bool {
        self.0.iter().any(|(it, _)| it == name)
    }

    /// What a type or a path mentions.
    pub(super) fn read(&self, tokens: &impl ToTokens) -> Types {
        let written = Types::written(tokens);
        let meant = self.0.iter().filter(|(name, _)| written.mentions(name));
        let mut types = Types::union(
            meant
                .map(|(_, types)| types.clone())
                .chain([written.clone()]),
        );
        types.names.retain(|it| !self.contains(it));
        types
    }
}

impl Types {
    pub(super) fn written(tokens: &impl ToTokens) -> Self {
        let names = Vec::from_iter(
            idents(tokens.to_token_stream())
                .iter()
                .map(ToString::to_string),
        );
        // `Self::Item` may be anything.
        let is_associated =
            names.len() > 1 && tokens.to_token_stream().to_string().contains("Self ::");
        Self {
            is_exact: !is_associated && !names.iter().any(|it| it == "_"),
            names,
            is_foreign: false,
        }
    }

    pub(super) fn named(name: &str) -> Self {
        Self {
            names: vec![name.to_owned()],
            is_exact: true,
            is_foreign: false,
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
            ..self.contents()
        }
    }

    /// Those of a value that this one holds.
    pub(crate) fn contents(self) -> Self {
        Self {
            is_foreign: false,
            ..self
        }
    }

    /// The same names, for a value that is known to be of another crate's type.
    pub(crate) fn foreign(self) -> Self {
        Self {
            is_foreign: true,
            ..self
        }
    }

    pub(crate) fn is_foreign(&self) -> bool {
        self.is_foreign
    }

    /// The names of all of these.
    pub(crate) fn union(all: impl IntoIterator<Item = Self>) -> Self {
        let join = |mut left: Self, right: Self| {
            left.is_exact &= right.is_exact;
            left.is_foreign &= right.is_foreign;
            left.add(&right.names);
            left
        };
        all.into_iter().reduce(join).unwrap_or_default()
    }

    fn add(&mut self, names: &[String]) {
        for name in names {
            if !self.mentions(name) {
                self.names.push(name.clone());
            }
        }
    }

    /// Adds what each name leads to in `tables`, and what those do, but goes no further than a final one.
    fn follow(
        mut self,
        tables: &[&HashMap<String, Vec<String>>],
        is_final: impl Fn(&str) -> bool,
    ) -> Self {
        let mut next = 0;
        while let Some(name) = self.names.get(next).cloned() {
            for more in tables
                .iter()
                .filter_map(|it| it.get(&name))
                .filter(|_| !is_final(&name))
            {
                self.add(more);
            }
            next += 1;
        }
        self
    }
}

/// What becomes of a value when the host changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Keeping {
    /// It is a `Migratable`, or may be given to `sync_serde` or `sync_as`.
    Synced,
    /// It is any other component or resource of Bevy's.
    Local,
}

/// The types that are defined in sight. Two of one name count as one.
#[derive(Default)]
pub(super) struct TypeTable {
    /// By a field's name: each type that has one, and the field's own.
    fields: HashMap<String, Vec<(String, Types)>>,
    /// What all the fields of a struct or an enum mention.
    contents: HashMap<String, Vec<String>>,
    /// What an alias stands for, or what a type derefs to.
    synonyms: HashMap<String, Vec<String>>,
    /// Those that a type implements or derives.
    traits: HashMap<String, Vec<String>>,
    /// Those that a call of `sync_as` names.
    converted: HashSet<String>,
    /// Whether all of a name derive what would sync them, or none. `None` if they differ.
    is_derived: HashMap<String, Option<bool>>,
}

impl TypeTable {
    pub(super) fn add_definition(&mut self, name: String, derived: Types) {
        let own = Some(derived.mentions("Migratable") || derived.mentions("Serialize"));
        let all = self.is_derived.entry(name.clone()).or_insert(own);
        *all = own.filter(|_| own == *all);
        self.add_traits(name, derived);
    }

    pub(super) fn add_field(&mut self, owner: String, field: String, types: Types) {
        self.contents
            .entry(owner.clone())
            .or_default()
            .extend(types.names.clone());
        self.fields.entry(field).or_default().push((owner, types));
    }

    pub(super) fn add_synonym(&mut self, name: String, meaning: Types) {
        self.synonyms.entry(name).or_default().extend(meaning.names);
    }

    pub(super) fn add_traits(&mut self, owner: String, traits: Types) {
        self.traits.entry(owner).or_default().extend(traits.names);
    }

    pub(super) fn add_converted(&mut self, types: Types) {
        self.converted.extend(types.names);
    }

    /// `types` with their synonyms.
    pub(super) fn expand(&self, types: Types) -> Types {
        types.follow(&[&self.synonyms], |_| false)
    }

    /// Whether one of these types, which are expanded, implements a trait.
    pub(super) fn implements(&self, types: &Types, name: &str) -> bool {
        types
            .names
            .iter()
            .filter_map(|it| self.traits.get(it))
            .flatten()
            .any(|it| it == name)
    }

    /// The types of a value's field. Those of a tuple's, or a foreign type's, are among its own.
    pub(super) fn of_field(&self, base: Types, field: &str) -> Types {
        let base = self.expand(base.contents());
        let known = self.fields.get(field).map_or(&[][..], Vec::as_slice);
        let own = known.iter().filter(|(owner, _)| base.mentions(owner));
        let own = Types::union(own.map(|(_, types)| types.clone()));
        let is_position = field.starts_with(char::is_numeric);
        if own.is_exact && !is_position {
            own
        } else if base.is_exact || !own.names.is_empty() {
            Types {
                is_exact: base.is_exact && is_position,
                ..Types::union([own, base])
            }
        } else {
            Types::union(known.iter().map(|(_, types)| types.clone()).chain([base]))
        }
    }

    /// How the components and resources within `types` are kept, if all are kept alike.
    ///
    /// With `holding`, only those count that have one of these types somewhere in them.
    pub(super) fn keeping(&self, types: &Types, holding: Option<&[&str]>) -> Option<Keeping> {
        let tables = [&self.synonyms, &self.contents];
        let within = types
            .clone()
            .follow(&tables, |name| self.keeping_of(name).is_some());
        let counts = |name: &&String| {
            let contents = || Types::named(name).follow(&tables, |_| false);
            holding.is_none_or(|wanted| wanted.iter().any(|it| contents().mentions(it)))
        };
        let stored = within
            .names
            .iter()
            .filter(|it| self.keeping_of(it).is_some());
        let is_clear = |name: &String| self.is_derived.get(name).is_some_and(Option::is_some);
        let mut all = stored
            .filter(counts)
            .map(|it| self.keeping_of(it).filter(|_| is_clear(it)));
        all.next()
            .filter(|&first| all.all(|other| other == first))?
    }

    fn keeping_of(&self, name: &str) -> Option<Keeping> {
        let is = |wanted| {
            self.traits
                .get(name)
                .is_some_and(|all| all.iter().any(|it| it == wanted))
        };
        if is("Migratable")
            || (is("Component") && (is("Serialize") || self.converted.contains(name)))
        {
            Some(Keeping::Synced)
        } else {
            (is("Component") || is("Resource")).then_some(Keeping::Local)
        }
    }
}
