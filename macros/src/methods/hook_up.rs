//! The part of a `Migratable` impl, derived or hand-written, that finds the `#[methods]` block.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Generics, ImplItem, ItemImpl, Path, Type};

use crate::paths::variable;

/// `Migratable::__declare`, which runs `first` and then registers the block.
pub(crate) fn declare(first: &TokenStream, krate: &Path) -> TokenStream {
    let methods = variable("methods");
    quote! {
        fn __declare(#methods: &mut dyn ::core::any::Any) {
            #[allow(unused_imports)]
            use #krate::__private::NoMethodsBlock as _;
            #first
            (#krate::__private::MethodsBlock::<Self>::DECLARE)(#methods);
        }
    }
}

/// Tells the block that it will be looked for. `generics` are those of the `Migratable` impl.
pub(crate) fn marker(ty: &Type, generics: &Generics, krate: &Path) -> TokenStream {
    let mut generics = generics.clone();
    // A type that is not `Default` has been told so by its `Migratable` impl.
    let assumed = syn::parse_quote!(for<'__any> Self: #krate::Migratable);
    generics.make_where_clause().predicates.push(assumed);
    let (parameters, _, bounds) = generics.split_for_impl();
    let outcome = (!generics.params.is_empty()).then(|| {
        quote! {
            fn outcome() -> impl ::core::marker::Sized {
                #[allow(unused_imports)]
                use #krate::__private::NoMethodsBlock as _;
                #krate::__private::MethodsBlock::<Self>::FOUND
            }
        }
    });
    quote! {
        #[automatically_derived]
        impl #parameters #krate::__private::LooksForMethods for #ty #bounds {
            #outcome
        }
    }
}

/// Completes a hand-written `impl Migratable`, and returns what to emit beside it.
pub(super) fn by_hand(block: &mut ItemImpl, krate: &Path) -> TokenStream {
    let declare = declare(&TokenStream::new(), krate);
    block.items.push(ImplItem::Verbatim(declare));
    marker(&block.self_ty, &block.generics, krate)
}
