//! What can be told from how a field's type is written.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Generics, Type};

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
