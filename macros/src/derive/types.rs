//! What can be told from how a field's type is written.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    DeriveInput, Generics, Path, Type,
    spanned::Spanned,
    visit::{self, Visit},
};

const PRIMITIVES: &[&str] = &[
    "bool", "char", "f32", "f64", "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32",
    "u64", "u128", "usize", "str", "String",
];

/// Whether the type is written as a number, a string or the like, which can hold nothing else.
pub(crate) fn is_primitive(ty: &Type) -> bool {
    matches!(ty, Type::Path(it) if PRIMITIVES.iter().any(|name| it.path.is_ident(name)))
}

/// Whether the type depends on one of these parameters.
pub(crate) fn is_generic(ty: &Type, generics: &Generics) -> bool {
    let types = generics.type_params().map(|it| &it.ident);
    let constants = generics.const_params().map(|it| &it.ident);
    let parameters: Vec<_> = types.chain(constants).collect();
    !parameters.is_empty()
        && mentions(ty.to_token_stream(), &|it| {
            it == "Self" || parameters.contains(&it)
        })
}

fn mentions(tokens: TokenStream, test: &dyn Fn(&Ident) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => test(&ident),
        TokenTree::Group(group) => mentions(group.stream(), test),
        TokenTree::Punct(_) | TokenTree::Literal(_) => false,
    })
}

/// A compile-time check that no part of the type holds handles which the whole gives no way to, as
/// in `(Foreign, Entity)`. They would arrive unchanged, and name the wrong objects.
pub(super) fn assert_handles_are_reachable(
    ty: &Type,
    input: &DeriveInput,
    krate: &Path,
) -> Option<TokenStream> {
    let owner = input.ident.to_token_stream();
    assert_reachable_in("field", ty, &owner, &input.generics, krate)
}

/// The same for any `what` of type `ty`, written where `Self` is `owner`.
pub(crate) fn assert_reachable_in(
    what: &str,
    ty: &Type,
    owner: &TokenStream,
    generics: &Generics,
    krate: &Path,
) -> Option<TokenStream> {
    let mut parts = Parts(Vec::new());
    visit::visit_type(&mut parts, ty);
    if parts.0.is_empty() || is_generic(ty, generics) {
        return None;
    }
    let outside = |ty: &Type| replace_self(ty.to_token_stream(), owner);
    let (whole, parts) = (outside(ty), parts.0.into_iter().map(outside));
    let probe = quote!(#krate::__private::Probe);
    let message = format!(
        "this {what} holds a handle that torchpass cannot reach: put it in a struct that \
         derives `RewriteRefs`, or use `Ref<T>` in its place"
    );
    let failure = quote_spanned!(ty.span()=> ::core::panic!(#message));
    Some(quote! {
        const _: () = if !#probe::<#whole>::REWRITES && (#(#probe::<#parts>::HOLDS_HANDLES)||*) {
            #failure
        };
    })
}

/// The types inside a type that might hold handles.
struct Parts<'a>(Vec<&'a Type>);

impl<'a> Visit<'a> for Parts<'a> {
    fn visit_type(&mut self, ty: &'a Type) {
        match ty {
            Type::Path(it) => {
                let name = it.path.segments.last().map(|it| it.ident.to_string());
                let name = name.unwrap_or_default();
                // The `LEN` of `ArrayVec<u8, LEN>` parses as a type.
                let is_constant = !name.contains(char::is_lowercase);
                if !is_constant && !PRIMITIVES.contains(&name.as_str()) {
                    self.0.push(ty);
                }
            }
            Type::Array(_) | Type::Group(_) | Type::Paren(_) | Type::Slice(_) | Type::Tuple(_) => {}
            _ => return,
        }
        visit::visit_type(self, ty);
    }

    fn visit_expr(&mut self, _: &'a syn::Expr) {}

    fn visit_type_bare_fn(&mut self, _: &'a syn::TypeBareFn) {}

    fn visit_type_trait_object(&mut self, _: &'a syn::TypeTraitObject) {}

    fn visit_qself(&mut self, _: &'a syn::QSelf) {}
}

fn replace_self(tokens: TokenStream, with: &TokenStream) -> TokenStream {
    let replace = |token| match token {
        TokenTree::Ident(ident) if ident == "Self" => with.clone(),
        TokenTree::Group(it) => {
            Group::new(it.delimiter(), replace_self(it.stream(), with)).into_token_stream()
        }
        other => other.into(),
    };
    tokens.into_iter().flat_map(replace).collect()
}
