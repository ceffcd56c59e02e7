//! The words in a crate's constants, attributes and macros. Any of them may name a function.

use std::{collections::HashSet, mem};

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{
    Attribute, Item, Meta,
    visit::{self, Visit},
};

use crate::attributes;

#[derive(Default)]
pub(super) struct Words(HashSet<String>);

impl Words {
    pub(super) fn of(items: &[Item]) -> Self {
        let mut words = Self::default();
        items.iter().for_each(|item| words.visit_item(item));
        words
    }

    pub(super) fn contains(&self, word: &str) -> bool {
        self.0.contains(word)
    }

    fn add(&mut self, tokens: TokenStream) {
        for token in tokens {
            match token {
                TokenTree::Group(group) => self.add(group.stream()),
                TokenTree::Punct(_) => {}
                // serde takes a function's path as a string.
                word => {
                    let word = word.to_string();
                    self.0.extend(
                        word.trim_matches('"')
                            .rsplit("::")
                            .next()
                            .map(str::to_owned),
                    );
                }
            }
        }
    }
}

impl Visit<'_> for Words {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Mod(module) if attributes::is_for_tests(&module.attrs) => {}
            Item::Const(constant) => self.add(constant.expr.to_token_stream()),
            Item::Static(definition) => self.add(definition.expr.to_token_stream()),
            Item::Macro(call) => self.add(call.mac.tokens.clone()),
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_impl_item_const(&mut self, constant: &syn::ImplItemConst) {
        self.add(constant.expr.to_token_stream());
    }

    fn visit_impl_item_macro(&mut self, call: &syn::ImplItemMacro) {
        self.add(call.mac.tokens.clone());
    }

    /// Only a value can name a function, as in `#[sync(on_change = flash)]`.
    fn visit_attribute(&mut self, attribute: &Attribute) {
        let Meta::List(list) = &attribute.meta else {
            return;
        };
        let mut is_value = false;
        let values = list.tokens.clone().into_iter().filter(|token| match token {
            TokenTree::Punct(it) if it.as_char() == '=' || it.as_char() == ',' => {
                mem::replace(&mut is_value, it.as_char() == '=')
            }
            _ => is_value,
        });
        self.add(values.collect());
    }
}
