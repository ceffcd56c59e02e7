//! Sees the writes that go through a pattern, as in `let Round { wave, .. } = self` and `Some(ref mut it)`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::{Expr, Member, Pat, Path};

use super::{Access, state::FieldUse};
use crate::{
    probe::Owner,
    syntax,
    walk::{Origin, Snippet, Walker},
};

/// Where in a pattern a name is bound to a struct's field, or to something within one.
pub(crate) struct Binding<'a> {
    pub(crate) owner: &'a Path,
    pub(crate) field: Member,
    name: &'a syn::PatIdent,
    /// A pattern of the same shape that binds the whole struct, and nothing else.
    narrowed: TokenStream,
}

/// What a variable that was bound to a field knows of the struct.
#[derive(Clone)]
pub(crate) struct Part {
    /// A place that holds the struct, or points to it.
    pub(crate) whole: Snippet,
    field: Member,
    owner: Owner,
}

impl<'a> Binding<'a> {
    /// Finds the outermost struct, since one that is held in a field is part of that field.
    pub(crate) fn find(pattern: &'a Pat, name: &Ident) -> Option<Self> {
        let binding = |pattern| {
            syntax::bindings(pattern)
                .into_iter()
                .find(|it| it.ident == *name)
        };
        let at = |owner: &'a Path, field, name| {
            let whole = whole();
            Some(Self {
                owner,
                field,
                name,
                narrowed: quote!(#whole @ #owner { .. }),
            })
        };
        let within = |inner, wrap: &dyn Fn(TokenStream) -> TokenStream| {
            Self::find(inner, name).map(|found| Self {
                narrowed: wrap(found.narrowed),
                ..found
            })
        };
        let mut elements = match pattern {
            Pat::Paren(inner) => return Self::find(&inner.pat, name),
            Pat::Reference(inner) => {
                let mutability = inner.mutability;
                return within(&inner.pat, &|it| quote!(&#mutability (#it)));
            }
            Pat::Struct(it) => {
                let found = it
                    .fields
                    .iter()
                    .find_map(|field| Some((field.member.clone(), binding(&field.pat)?)));
                return found
                    .filter(|_| !is_variant(&it.path))
                    .and_then(|(field, name)| at(&it.path, field, name));
            }
            Pat::TupleStruct(syn::PatTupleStruct { elems, .. })
            | Pat::Tuple(syn::PatTuple { elems, .. }) => elems.iter(),
            _ => return None,
        };
        let all = elements.clone();
        let position = elements.position(|it| binding(it).is_some())?;
        let element = all.clone().nth(position)?;
        let path = match pattern {
            Pat::TupleStruct(it) => Some(&it.path),
            _ => None,
        };
        match path {
            Some(path) if !is_variant(path) => {
                let is_counted = !all
                    .clone()
                    .take(position)
                    .any(|it| matches!(it, Pat::Rest(_)));
                at(path, position.into(), binding(element)?).filter(|_| is_counted)
            }
            _ => within(element, &|inner| {
                let elements = all.clone().enumerate().map(|(index, it)| match it {
                    _ if index == position => inner.clone(),
                    Pat::Rest(_) => quote!(..),
                    _ => quote!(_),
                });
                quote!(#path(#(#elements,)*))
            }),
        }
    }

    /// The part of `source` that the name stands for. A `mut` name holds a value of its own.
    pub(crate) fn of(self, source: &Snippet) -> Option<Part> {
        let (Self { narrowed, name, .. }, value, whole) = (&self, &source.tokens, whole());
        let tokens = quote! {
            *&match #value {
                #narrowed => #whole,
                #[allow(unreachable_patterns)]
                _ => loop {},
            }
        };
        // Without `ref`, a name is a reference only if what was matched is one.
        let owner = if name.by_ref.is_some() {
            Owner::Either
        } else {
            Owner::Target
        };
        let whole = Snippet {
            tokens,
            names: source.names.clone(),
        };
        (name.by_ref.is_some() || name.mutability.is_none()).then_some(Part {
            whole,
            field: self.field,
            owner,
        })
    }
}

impl Part {
    /// One that was taken by `ref mut` was checked there.
    pub(crate) fn is_unchecked(&self) -> bool {
        self.owner == Owner::Target
    }

    pub(crate) fn used_at(&self, span: Span) -> FieldUse {
        FieldUse {
            member: self.field.clone(),
            owner: self.owner,
            name: syntax::member_name(&self.field),
            span,
        }
    }
}

fn whole() -> Ident {
    Ident::new("__torchpass_whole", Span::mixed_site())
}

fn is_variant(path: &Path) -> bool {
    let names = syntax::names(path);
    matches!(&names[..], [.., parent, _] if syntax::is_capitalised(parent))
        || ["Some", "Ok", "Err"].iter().any(|it| path.is_ident(it))
}

fn is_ref_mut(name: &syn::PatIdent) -> bool {
    name.by_ref.is_some() && name.mutability.is_some()
}

impl Walker<'_> {
    /// Walks the value of a `let`.
    pub(crate) fn matched(&mut self, value: &mut Expr, patterns: &[&Pat], origin: &Origin) {
        match self.access_by(patterns, origin) {
            Access::Write => self.expression(value, Access::Write),
            _ => self.kept(value),
        }
    }

    /// Walks the value of a `match` or an `if let`.
    pub(crate) fn scrutinee(&mut self, value: &mut Expr, patterns: &[&Pat], origin: &Origin) {
        let access = self.access_by(patterns, origin);
        self.unborrowed(|walker| walker.expression(value, access));
    }

    /// Checks each field that a pattern takes by `ref mut`, which is a write like any `&mut`.
    pub(crate) fn borrow_parts(&mut self, pattern: &Pat, origin: &Origin) {
        for name in syntax::bindings(pattern)
            .into_iter()
            .filter(|it| is_ref_mut(it))
        {
            let binding = Binding::find(pattern, &name.ident);
            if let Some(part) = binding
                .zip(origin.source.as_ref())
                .and_then(|(it, source)| it.of(source))
            {
                self.use_part(&part, name.ident.span(), Access::Write);
            }
        }
    }

    /// Checks a use of a variable that may be bound to a field.
    pub(crate) fn part_access(&mut self, path: &Expr, access: Access) {
        let part = self.scope.origin(path).and_then(|it| it.part.clone());
        if let Some((part, name)) = part.filter(Part::is_unchecked).zip(syntax::variable(path)) {
            self.use_part(&part, name.span(), access);
        }
    }

    fn access_by(&mut self, patterns: &[&Pat], origin: &Origin) -> Access {
        patterns
            .iter()
            .for_each(|pattern| self.borrow_parts(pattern, origin));
        match patterns
            .iter()
            .flat_map(|it| syntax::bindings(it))
            .any(is_ref_mut)
        {
            true => Access::Write,
            false => Access::Read,
        }
    }

    fn use_part(&mut self, part: &Part, span: Span, access: Access) {
        let field = part.used_at(span);
        let writes = (access == Access::Write).then(|| self.write_questions(&field));
        for question in self
            .read_question(&field)
            .into_iter()
            .chain(writes.into_iter().flatten())
        {
            self.ask_from_anchor(Some(&part.whole), &question);
        }
    }
}
