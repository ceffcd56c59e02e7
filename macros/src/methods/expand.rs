//! Emits the code that registers a block's RPCs, tasks and steps.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{
    Attribute, ImplItem, ImplItemFn, ItemImpl, Path, ReturnType, Signature, Type, ext::IdentExt,
    parse_quote, spanned::Spanned,
};

use super::{
    model::{Declared, Rpc},
    parse::parameters,
    sender,
};
use crate::paths::variable;

/// Adds the senders to the block, and returns what to emit beside it.
pub(super) fn all(block: &mut ItemImpl, declared: &[Declared], krate: &Path) -> TokenStream {
    let mut senders = Vec::new();
    let mut registry = Registry::default();
    let header = ItemImpl {
        items: Vec::new(),
        ..block.clone()
    };
    for (index, (item, declared)) in block.items.iter_mut().zip(declared).enumerate() {
        let ImplItem::Fn(method) = item else { continue };
        match declared {
            Declared::Ordinary => {}
            Declared::Rpc(rpc) => {
                let name = method.sig.ident.unraw().to_string();
                senders.push(sender::working(method, &name, &rpc.arguments, krate));
                registry.add_rpc(&name, method, rpc, krate);
            }
            Declared::HostTask => registry.add_task(method, krate),
            Declared::Step => registry.add_step(method, krate),
            Declared::BrokenRpc(arguments) => {
                senders.push(sender::stand_in(method, arguments, krate));
            }
            Declared::Duplicate => method.sig.ident = format_ident!("__duplicate_{index}"),
            Declared::AsyncStep => method.attrs.push(parse_quote!(#[cfg(false)])),
            Declared::Broken => method.attrs.push(parse_quote!(#[allow(dead_code)])),
        }
    }
    let senders = senders.into_iter().map(ImplItem::Verbatim);
    block.items.extend(senders);
    registry.finish(&header, krate)
}

/// The parts of the registering code. rustc should report a wrong type just once, and at that type,
/// so the registrations assume what they need and separate checks ask for it.
#[derive(Default)]
struct Registry {
    registrations: Vec<TokenStream>,
    assumptions: Vec<TokenStream>,
    checks: Vec<TokenStream>,
}

impl Registry {
    fn add_rpc(&mut self, name: &str, body: &ImplItemFn, rpc: &Rpc, krate: &Path) {
        let cfgs = cfgs(body);
        let registration = register_rpc(name, &body.sig, rpc, krate);
        self.registrations.push(quote!(#(#cfgs)* #registration));

        for ty in rpc.arguments.iter().map(|argument| &argument.ty) {
            self.checks.push(quote! {
                #(#cfgs)*
                #krate::__private::assert_argument::<#ty>();
            });
            // A `where` clause cannot have a `#[cfg]`.
            if cfgs.is_empty() {
                let assumption = quote!(#ty: #krate::__private::RpcArgument);
                self.assumptions.push(assumption);
            }
        }
    }

    fn add_task(&mut self, task: &ImplItemFn, krate: &Path) {
        let (cfgs, registration) = (cfgs(task), register_task(&task.sig, krate));
        self.registrations.push(quote!(#(#cfgs)* #registration));
    }

    fn add_step(&mut self, step: &mut ImplItemFn, krate: &Path) {
        // The signature is not the author's choice.
        step.attrs.push(parse_quote!(#[allow(clippy::needless_pass_by_ref_mut, clippy::trivially_copy_pass_by_ref, clippy::unused_self)]));
        let (cfgs, private) = (cfgs(step), quote!(#krate::__private));
        let [methods, this, cx, input, dt] = ["methods", "this", "cx", "input", "dt"].map(variable);
        let types = Vec::from_iter(parameters(&step.sig).map(|it| &*it.ty));
        let [_, Type::Reference(keys), length] = types[..] else {
            unreachable!("a step's parameters have been checked");
        };
        let (run, keys) = (&step.sig.ident, &keys.elem);
        let context = first_parameter(&step.sig, &quote!(#private::ContextParameter<'_, '_>), &cx);
        self.registrations.push(quote! {
        #(#cfgs)*
        #private::Methods::<Self>::of(#methods).step::<#keys>(|#this, #cx, #input, #dt| {
            Self::#run(#this, #context, #private::cast(#input), <#length as #private::StepParameter>::given(#dt));
        });
    });
    }

    fn finish(self, block: &ItemImpl, krate: &Path) -> TokenStream {
        let Self {
            registrations,
            assumptions,
            checks,
        } = self;
        if registrations.is_empty() {
            return TokenStream::new();
        }
        let private = quote!(#krate::__private);
        let (parameters, _, bounds) = block.generics.split_for_impl();
        let own_bounds = bounds.iter().flat_map(|clause| &clause.predicates);
        let (ty, methods) = (&block.self_ty, variable("methods"));
        let search = variable("search");
        let blamed = blame(&search, ty);
        // The binders keep rustc from judging the assumptions where they stand.
        quote! {
            const _: () = {
                #[allow(unused_imports)]
                use #private::{NoMethodsBlock as _, NothingToRewrite as _};

                #[automatically_derived]
                impl #parameters #private::AllRpcsAndTasksInOneMethodsBlock for #ty
                where
                    #(#own_bounds,)*
                    #(for<'__any> #assumptions,)*
                    for<'__any> Self: #krate::Migratable,
                {
                    fn declare(#methods: &mut dyn ::core::any::Any) {
                        #(#registrations)*
                    }
                }

                trait __Checks {
                    fn __check();
                }

                #[automatically_derived]
                impl #parameters __Checks for #ty #bounds {
                    fn __check() {
                        #(#checks)*
                        let #search = #private::MethodsBlock::<Self>::search();
                        #private::assert_registered::<Self>(#blamed);
                    }
                }
            };
        }
    }
}

/// A use of `variable` whose errors rustc reports at `ty`.
fn blame(variable: &Ident, ty: &Type) -> Ident {
    let mut blamed = variable.clone();
    blamed.set_span(variable.span().located_at(ty.span()));
    blamed
}

fn cfgs(method: &ImplItemFn) -> Vec<&Attribute> {
    let attributes = method.attrs.iter();
    attributes.filter(|it| it.path().is_ident("cfg")).collect()
}

fn register_rpc(name: &str, body: &Signature, rpc: &Rpc, krate: &Path) -> TokenStream {
    let private = quote!(#krate::__private);
    let [methods, this, cx, result] = ["methods", "this", "cx", "result"].map(variable);
    let values = sender::numbered(&rpc.arguments);
    let rewrite = sender::rewrite(&rpc.arguments, krate);
    let types = rpc.arguments.iter().map(|it| &it.ty);
    let target = format_ident!("{}", format!("{:?}", rpc.target));
    let (anyone, from_host, aliases) = (rpc.anyone, rpc.from_host, &rpc.aliases);
    let unreliable = rpc.unreliable;
    let names = rpc.arguments.iter().map(|it| &it.saved_name);
    let permission = match &rpc.permission {
        Some(name) => quote!(::core::option::Option::Some(#name)),
        None => quote!(::core::option::Option::None),
    };
    let run = &body.ident;
    let context = first_parameter(body, &quote!(#private::ContextParameter<'_, '_>), &cx);
    let blamed = match &body.output {
        ReturnType::Type(_, ty) => blame(&result, ty),
        ReturnType::Default => result.clone(),
    };
    quote! {
        #private::Methods::<Self>::of(#methods).rpc::<(#(#types,)*)>(
            #private::RpcSpec {
                name: #name,
                target: #private::RpcTarget::#target,
                anyone: #anyone,
                from_host: #from_host,
                unreliable: #unreliable,
                aliases: &[#(#aliases),*],
                arguments: &[#(#names),*],
                permission: #permission,
            },
            #rewrite,
            |#this, #cx, (#(#values,)*)| {
                let #result = Self::#run(#this, #context, #(#values),*);
                #private::RpcOutcome::into_result(#blamed)
            },
        );
    }
}

fn register_task(signature: &Signature, krate: &Path) -> TokenStream {
    let private = quote!(#krate::__private);
    let [methods, task] = ["methods", "task"].map(variable);
    let handle = first_parameter(signature, &quote!(#private::TaskParameter<Self>), &task);
    let run = &signature.ident;
    let work = quote_spanned!(run.span()=> Self::#run(#handle));
    quote! {
        #private::Methods::<Self>::of(#methods).host_task(|#task| #private::boxed_task(#work));
    }
}

/// Passes `value` as the first parameter, through a trait that says what is wrong with its type.
fn first_parameter(signature: &Signature, through: &TokenStream, value: &Ident) -> TokenStream {
    let ty = parameters(signature).next().map(|it| &it.ty);
    quote!(<#ty as #through>::given(#value))
}
