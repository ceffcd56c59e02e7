//! What the macros emit beside a game's items, so that probes elsewhere can ask about them.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::{
    Attribute, Block, Error, Expr, ImplItem, Item, ItemImpl, Member, Type,
    spanned::Spanned,
    visit::{self, Visit},
    visit_mut::{self, VisitMut},
};

use crate::{
    attributes,
    code::{Allowed, Lint},
    fault::Fault,
    probe::{self, Question},
    syntax,
};

/// The mark that says that `code` applies to a struct's field. `lint` is the runtime's lint module.
pub fn watched(lint: &TokenStream, field: &Member, code: Lint) -> TokenStream {
    probe::watched(lint, &syntax::member_name(field), code)
}

/// The derive's probe for TP002.
pub fn plain_player(lint: &TokenStream, owner: &Ident, field: &Member, ty: &Type) -> TokenStream {
    let (name, span) = match field {
        Member::Named(name) => (name.to_string(), name.span()),
        Member::Unnamed(position) => (format!("{owner}.{}", position.index), ty.span()),
    };
    let answer = quote!(#lint::holds::<#lint::Players, #ty>().torchpass_answer());
    in_any_code(&Question::new(
        lint,
        &answer,
        Fault::PlainPlayer,
        &name,
        span,
    ))
}

/// The derive's probe for TP008.
pub fn unchecked_hooks(lint: &TokenStream, owner: &Ident) -> TokenStream {
    let has =
        |mark| quote!(#lint::itself_has::<#lint::#mark, Self>(#lint::conjure()).torchpass_answer());
    let (has_hooks, is_checked) = (has(quote!(Hooks)), has(quote!(CheckedHooks)));
    let answer = quote!(#has_hooks.and(#is_checked.opposite()));
    in_any_code(&Question::new(
        lint,
        &answer,
        Fault::UncheckedHooks,
        &owner.to_string(),
        owner.span(),
    ))
}

fn in_any_code(question: &Question) -> TokenStream {
    question.about(None, &question.gate(None))
}

/// Finishes an item that has been probed, and returns what to emit beside it.
///
/// It marks each `impl`, removes our attributes from the items within, and passes what they allow on to
/// those that another macro will check.
pub fn finish(item: &mut Item, lint: &TokenStream, errors: &mut Vec<Error>) -> TokenStream {
    Finish {
        lint,
        allowed: Allowed::default(),
        errors,
    }
    .item(item)
}

struct Finish<'a> {
    lint: &'a TokenStream,
    allowed: Allowed,
    errors: &'a mut Vec<Error>,
}

impl Finish<'_> {
    fn item(&mut self, item: &mut Item) -> TokenStream {
        let mut marks = TokenStream::new();
        match item {
            Item::Struct(syn::ItemStruct { attrs, .. })
            | Item::Enum(syn::ItemEnum { attrs, .. })
                if attributes::has_key(attrs, "derive", "Migratable") =>
            {
                self.allowed.hand_to(attrs)
            }
            Item::Fn(it) => self.within(it, |it| &mut it.attrs, visit_mut::visit_item_fn_mut),
            Item::Mod(it) => self.within(it, |it| &mut it.attrs, visit_mut::visit_item_mod_mut),
            Item::Trait(it) => self.within(it, |it| &mut it.attrs, visit_mut::visit_item_trait_mut),
            Item::Impl(it) => self.within(
                it,
                |it| &mut it.attrs,
                |finish, block| {
                    marks = marks_of(block, finish.lint);
                    visit_mut::visit_item_impl_mut(finish, block);
                },
            ),
            _ => {}
        }
        marks
    }

    fn within<T>(
        &mut self,
        item: &mut T,
        attributes_of: fn(&mut T) -> &mut Vec<Attribute>,
        visit: impl FnOnce(&mut Self, &mut T),
    ) {
        let (outer, attributes) = (self.allowed, attributes_of(item));
        if attributes::runs_lints(attributes) {
            return outer.hand_to(attributes);
        }
        self.allowed = outer.and_take(attributes, self.errors);
        visit(self, item);
        self.allowed = outer;
    }
}

impl VisitMut for Finish<'_> {
    fn visit_item_mut(&mut self, item: &mut Item) {
        let marks = self.item(item);
        if !marks.is_empty() {
            *item = Item::Verbatim(quote!(#item #marks));
        }
    }

    fn visit_impl_item_fn_mut(&mut self, method: &mut syn::ImplItemFn) {
        self.within(
            method,
            |it| &mut it.attrs,
            visit_mut::visit_impl_item_fn_mut,
        );
    }

    fn visit_trait_item_fn_mut(&mut self, method: &mut syn::TraitItemFn) {
        self.within(
            method,
            |it| &mut it.attrs,
            visit_mut::visit_trait_item_fn_mut,
        );
    }
}

/// Says that a block's hooks are checked, and which of its RPCs any player may call.
fn marks_of(block: &ItemImpl, lint: &TokenStream) -> TokenStream {
    let implements = block
        .trait_
        .as_ref()
        .and_then(|(_, path, _)| path.segments.last());
    let marks = match implements {
        Some(name) if name.ident == "MigratableHooks" => vec![quote!(#lint::CheckedHooks)],
        Some(_) => Vec::new(),
        None => open_rpcs(block)
            .iter()
            .map(|name| probe::watched(lint, name, Lint::OpenTimer))
            .collect(),
    };
    let cfgs = Vec::from_iter(block.attrs.iter().filter(|it| it.path().is_ident("cfg")));
    let (ty, (parameters, _, bounds)) = (&block.self_ty, block.generics.split_for_impl());
    let mark = |mark| {
        quote! {
            #(#cfgs)*
            #[automatically_derived]
            impl #parameters #lint::Has<#mark> for #ty #bounds {}
        }
    };
    marks.iter().map(mark).collect()
}

fn open_rpcs(block: &ItemImpl) -> std::collections::BTreeSet<String> {
    let allows = |attributes: &[Attribute]| {
        Allowed::default()
            .and_read(attributes, &mut Vec::new())
            .contains(Lint::OpenTimer)
    };
    let name = |item: &ImplItem| {
        let ImplItem::Fn(method) = item else {
            return None;
        };
        attributes::find(&method.attrs, "rpc")?;
        let is_guarded = ["from_host", "permission"]
            .iter()
            .any(|key| attributes::has_key(&method.attrs, "rpc", key))
            || asks_for_the_host(&method.block);
        (!is_guarded && !allows(&method.attrs) && !allows(&block.attrs))
            .then(|| method.sig.ident.to_string())
    };
    block.items.iter().filter_map(name).collect()
}

/// Whether an RPC does what `from_host` would, by comparing `cx.sender()` with `cx.host()`.
fn asks_for_the_host(body: &Block) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_expr_binary(&mut self, test: &syn::ExprBinary) {
            let asks = |question: &str| {
                [&*test.left, &*test.right]
                    .iter()
                    .any(|it| matches!(it, Expr::MethodCall(call) if call.method == question))
            };
            self.0 |= asks("sender") && (asks("host") || asks("me"));
            visit::visit_expr_binary(self, test);
        }
    }
    let mut search = Search(false);
    search.visit_block(body);
    search.0
}
