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
///
/// What looks like a struct may be an imported variant or a union. So a probe reaches it only by patterns.
pub(crate) struct Binding<'a> {
    pub(crate) owner: &'a Path,
    pub(crate) field: Member,
    name: &'a syn::PatIdent,
    /// Two patterns of the same shape, which bind nothing but the whole struct, and nothing but the field.
    narrowed: [TokenStream; 2],
}

/// What a variable that was bound to a field knows of the struct.
#[derive(Clone)]
pub(crate) struct Part {
    /// A place that holds the struct, or points to it.
    pub(crate) whole: Snippet,
    /// The same for the field.
    value: TokenStream,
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
        let at = |owner: &'a Path, field, name, shape: &dyn Fn(TokenStream) -> TokenStream| {
            let (found, any) = (found(), shape(quote!(_)));
            Some(Self {
                owner,
                field,
                name,
                narrowed: [quote!(#found @ #any), shape(quote!(#found))],
            })
        };
        let within = |inner, shape: &dyn Fn(TokenStream) -> TokenStream| {
            Self::find(inner, name).map(|it| Self {
                narrowed: it.narrowed.clone().map(shape),
                ..it
            })
        };
        let (path, elements) = match pattern {
            Pat::Paren(inner) => return Self::find(&inner.pat, name),
            Pat::Reference(syn::PatReference {
                mutability, pat, ..
            }) => return within(pat, &|it| quote!(&#mutability (#it))),
            Pat::Struct(syn::PatStruct {
                path, fields, rest, ..
            }) if !is_variant(path) => {
                let (member, name) = fields
                    .iter()
                    .find_map(|it| Some((&it.member, binding(&it.pat)?)))?;
                let rest = (rest.is_some() || fields.len() > 1).then(|| quote!(..));
                return at(
                    path,
                    member.clone(),
                    name,
                    &|it| quote!(#path { #member: #it, #rest }),
                );
            }
            Pat::TupleStruct(it) => (Some(&it.path), &it.elems),
            Pat::Tuple(it) => (None, &it.elems),
            _ => return None,
        };
        let (position, name) = elements
            .iter()
            .enumerate()
            .find_map(|(index, it)| Some((index, binding(it)?)))?;
        let shape = |inner: TokenStream| {
            let elements = elements.iter().enumerate().map(|(index, it)| match it {
                _ if index == position => inner.clone(),
                Pat::Rest(_) => quote!(..),
                _ => quote!(_),
            });
            quote!(#path(#(#elements,)*))
        };
        let is_counted = !elements
            .iter()
            .take(position)
            .any(|it| matches!(it, Pat::Rest(_)));
        match path.filter(|it| !is_variant(it)) {
            Some(path) => at(path, position.into(), name, &shape).filter(|_| is_counted),
            None => within(&elements[position], &shape),
        }
    }

    /// The part of `source` that the name stands for. A `mut` name holds a value of its own.
    pub(crate) fn of(self, source: &Snippet) -> Option<Part> {
        let (
            Self {
                narrowed,
                name,
                field,
                ..
            },
            matched,
            found,
        ) = (self, &source.tokens, found());
        let [tokens, value] = narrowed.map(|pattern| {
            quote! {
                *&match #matched {
                    #pattern => #found,
                    #[allow(unreachable_patterns)]
                    _ => loop {},
                }
            }
        });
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
            value,
            field,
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
            place: self.value.clone(),
            owner: self.owner,
            name: syntax::member_name(&self.field),
            span,
        }
    }
}

fn found() -> Ident {
    Ident::new("__torchpass_found", Span::mixed_site())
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

    /// Checks a write through a variable that may be bound to a field, or its use as a timer.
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
