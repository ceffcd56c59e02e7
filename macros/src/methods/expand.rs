//! Emits each RPC's sender, and the code that registers the block.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    Attribute, ImplItem, ImplItemFn, ItemImpl, Path, ReturnType, Visibility, ext::IdentExt,
    parse_quote, spanned::Spanned,
};

use super::model::{Argument, Declared, Rpc};
use crate::{derive::types::assert_reachable_in, paths::variable};

/// Adds the senders to the block, and returns what to emit beside it.
pub(super) fn all(block: &mut ItemImpl, declared: &[Declared], krate: &Path) -> TokenStream {
    let (mut senders, mut registrations, mut assertions) = (Vec::new(), Vec::new(), Vec::new());
    let owner = block.self_ty.to_token_stream();
    for (item, declared) in block.items.iter_mut().zip(declared) {
        let ImplItem::Fn(method) = item else { continue };
        let cfgs = attributes_named(&method.attrs, &["cfg"]);
        match declared {
            Declared::Ordinary => {}
            Declared::Rpc(rpc) => {
                let name = method.sig.ident.unraw().to_string();
                senders.push(split_off_sender(method, &rpc.arguments, Some(&name), krate));
                let register = register_rpc(&name, method, rpc, krate);
                registrations.push(quote!(#(#cfgs)* #register));
                let reachable = rpc.arguments.iter().filter_map(|argument| {
                    assert_reachable_in("argument", &argument.ty, &owner, &block.generics, krate)
                });
                assertions.extend(reachable.map(|assertion| quote!(#(#cfgs)* #assertion)));
            }
            Declared::HostTask => {
                let register = register_task(&method.sig.ident, krate);
                registrations.push(quote!(#(#cfgs)* #register));
            }
            Declared::BrokenRpc(arguments) => {
                senders.push(split_off_sender(method, arguments, None, krate));
                method.attrs.push(parse_quote!(#[allow(dead_code)]));
            }
            Declared::Broken => method.attrs.push(parse_quote!(#[allow(dead_code)])),
        }
    }
    block
        .items
        .extend(senders.into_iter().map(ImplItem::Verbatim));
    if registrations.is_empty() {
        return TokenStream::new();
    }
    let declare = declare(block, &registrations, krate);
    quote! {
        const _: () = {
            #[allow(unused_imports)]
            use #krate::__private::NothingToRewrite as _;
            #declare
            #(#assertions)*
        };
    }
}

fn attributes_named(attributes: &[Attribute], names: &[&str]) -> Vec<Attribute> {
    let wanted = |it: &&Attribute| names.iter().any(|name| it.path().is_ident(name));
    attributes.iter().filter(wanted).cloned().collect()
}

/// Hides an RPC's body under another name, and returns the function that takes over its name, its
/// visibility and its docs. Without a `registered` name that function only has to compile.
pub(super) fn split_off_sender(
    method: &mut ImplItemFn,
    arguments: &[Argument],
    registered: Option<&str>,
    krate: &Path,
) -> TokenStream {
    let for_callers = ["doc", "deprecated", "must_use"];
    let attributes = [&for_callers[..], &["cfg", "allow"]].concat();
    let attributes = attributes_named(&method.attrs, &attributes);
    method
        .attrs
        .retain(|it| !for_callers.iter().any(|name| it.path().is_ident(name)));
    // The signature is not the author's choice.
    method.attrs.push(parse_quote! {
        #[allow(clippy::needless_pass_by_ref_mut, clippy::needless_pass_by_value, clippy::unused_self)]
    });
    let visibility = std::mem::replace(&mut method.vis, Visibility::Inherited);
    let name = method.sig.ident.clone();
    method.sig.ident = format_ident!("__rpc_{}", name.unraw());

    let names: Vec<_> = arguments.iter().map(|it| &it.name).collect();
    let types = arguments.iter().map(|it| &it.ty);
    let (excuse, generics, body) = match registered {
        Some(registered) => {
            let rewrite = rewrite(arguments, krate);
            let body = quote! {
                #[allow(unused_imports)]
                use #krate::__private::NothingToRewrite as _;
                #krate::__private::call(#registered, (#(#names,)*), #rewrite)
            };
            (None, None, body)
        }
        None => (
            Some(quote!(#[allow(unused)])),
            Some(&method.sig.generics),
            quote!(::core::unreachable!()),
        ),
    };
    let keyword = method.sig.fn_token;
    let output = quote_spanned!(name.span()=> -> #krate::Call<Self>);
    quote! {
        #(#attributes)*
        #excuse
        #visibility #keyword #name #generics(#(#names: #types),*) #output {
            #body
        }
    }
}

fn numbered(arguments: &[Argument]) -> Vec<Ident> {
    let name = |index| variable(&format!("argument_{index}"));
    (0..arguments.len()).map(name).collect()
}

/// A closure that rewrites the handles in each argument that has some.
fn rewrite(arguments: &[Argument], krate: &Path) -> TokenStream {
    let (values, refs) = (numbered(arguments), variable("refs"));
    let types = arguments.iter().map(|it| &it.ty);
    quote! {
        |(#(#values,)*), #refs| {
            #((#krate::__private::Probe::<#types>::REWRITE)(#values, #refs);)*
        }
    }
}

fn register_rpc(name: &str, body: &ImplItemFn, rpc: &Rpc, krate: &Path) -> TokenStream {
    let private = quote!(#krate::__private);
    let [methods, this, cx] = ["methods", "this", "cx"].map(variable);
    let (values, rewrite) = (numbered(&rpc.arguments), rewrite(&rpc.arguments, krate));
    let types = rpc.arguments.iter().map(|it| &it.ty);
    let target = format_ident!("{}", format!("{:?}", rpc.target));
    let anyone = rpc.anyone;
    let permission = match &rpc.permission {
        Some(name) => quote!(::core::option::Option::Some(#name)),
        None => quote!(::core::option::Option::None),
    };
    let run = &body.sig.ident;
    let outcome = match &body.sig.output {
        ReturnType::Type(_, ty) => ty.span(),
        ReturnType::Default => run.span(),
    };
    let result = quote_spanned!(outcome=> Self::#run(#this, #cx, #(#values),*));
    quote! {
        #private::Methods::<Self>::of(#methods).rpc::<(#(#types,)*)>(
            #private::RpcSpec {
                name: #name,
                target: #private::RpcTarget::#target,
                anyone: #anyone,
                permission: #permission,
            },
            #rewrite,
            |#this, #cx, (#(#values,)*)| #private::RpcOutcome::into_result(#result),
        );
    }
}

fn register_task(run: &Ident, krate: &Path) -> TokenStream {
    let [methods, task] = ["methods", "task"].map(variable);
    quote! {
        #krate::__private::Methods::<Self>::of(#methods)
            .host_task(|#task| #krate::__private::Box::pin(Self::#run(#task)));
    }
}

fn declare(block: &ItemImpl, registrations: &[TokenStream], krate: &Path) -> TokenStream {
    let private = quote!(#krate::__private);
    let (parameters, _, bounds) = block.generics.split_for_impl();
    let (ty, methods) = (&block.self_ty, variable("methods"));
    let outcome = quote_spanned!(ty.span()=> <#ty as #private::LooksForMethods>::outcome());
    quote! {
        #[automatically_derived]
        impl #parameters #private::AllRpcsAndTasksInOneMethodsBlock for #ty #bounds {
            fn declare(#methods: &mut dyn ::core::any::Any) {
                #private::assert_found(#outcome);
                #(#registrations)*
            }
        }
    }
}
