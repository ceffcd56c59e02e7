//! Finds the functions in a checked item, and says which machines run each.

use std::mem;

use quote::ToTokens;
use syn::{Attribute, Block, ImplItem, Item, ItemImpl, Signature, TraitItem};

use super::{
    Checker,
    code::Allowed,
    flow::{Flow, Walker},
    gate::{Gate, Side},
    probe,
    scope::Scope,
    syntax::idents,
    work::Restarted,
};

const HOST_HOOKS: [&str; 7] = [
    "on_session_start",
    "on_host_update",
    "on_player_joined",
    "on_player_left",
    "on_player_restored",
    "on_player_forgotten",
    "on_before_capture",
];

/// These run on the host too, but are there to rebuild and restart what a migration lost.
const RECOVERY_HOOKS: [&str; 2] = ["on_after_restore", "on_became_host"];

/// What an attribute of `#[methods]` says about a function.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    Ordinary,
    HostRpc,
    /// It starts again on the next host, so nothing in it is lost.
    HostTask,
}

impl Checker {
    pub(super) fn item(&mut self, item: &mut Item, side: Side, allowed: Allowed) {
        match item {
            Item::Fn(function) => {
                if let Some(allowed) = self.enter(&mut function.attrs, allowed) {
                    // A method that is checked alone comes without its impl's trait.
                    let (side, allowed) = as_hook(&function.sig, &side, allowed);
                    let excuses = self.function(&function.sig, &mut function.block, side, allowed);
                    function.attrs.extend(excuses);
                }
            }
            Item::Impl(block) => self.impl_block(block, &side, allowed, &[]),
            Item::Mod(module) => {
                if let Some(allowed) = self.enter(&mut module.attrs, allowed) {
                    for item in module.content.iter_mut().flat_map(|(_, items)| items) {
                        self.item(item, side.clone(), allowed);
                    }
                }
            }
            Item::Trait(definition) => {
                let Some(allowed) = self.enter(&mut definition.attrs, allowed) else {
                    return;
                };
                for item in &mut definition.items {
                    if let TraitItem::Fn(function) = item
                        && let Some(allowed) = self.enter(&mut function.attrs, allowed)
                        && let Some(body) = &mut function.default
                    {
                        let excuses = self.function(&function.sig, body, side.clone(), allowed);
                        function.attrs.extend(excuses);
                    }
                }
            }
            Item::Struct(definition) if definition.attrs.iter().any(derives_migratable) => {
                allowed.hand_to(&mut definition.attrs);
            }
            _ => {}
        }
    }

    /// `roles` has an entry for each of the block's items, or none at all.
    pub(super) fn impl_block(
        &mut self,
        block: &mut ItemImpl,
        side: &Side,
        allowed: Allowed,
        roles: &[Role],
    ) {
        let Some(allowed) = self.enter(&mut block.attrs, allowed) else {
            return;
        };
        let name = block.trait_.as_ref().and_then(|it| it.1.segments.last());
        let has_hooks = name.is_some_and(|name| name.ident == "MigratableHooks");
        let restarted = block.items.iter().find_map(|item| match item {
            ImplItem::Fn(hook) if has_hooks && hook.sig.ident == "on_became_host" => {
                Some(Restarted::by(&hook.block))
            }
            _ => None,
        });
        let outer = mem::replace(&mut self.restarted, restarted.unwrap_or_default());

        for (index, item) in block.items.iter_mut().enumerate() {
            let ImplItem::Fn(method) = item else { continue };
            let Some(allowed) = self.enter(&mut method.attrs, allowed) else {
                continue;
            };
            let (side, allowed) = match roles.get(index) {
                Some(Role::HostTask) => (Side::Any, Allowed::ALL),
                Some(Role::HostRpc) => (Side::Host(Gate::DECLARED), allowed),
                _ if has_hooks => as_hook(&method.sig, side, allowed),
                _ => (side.clone(), allowed),
            };
            let excuses = self.function(&method.sig, &mut method.block, side, allowed);
            method.attrs.extend(excuses);
        }
        self.restarted = outer;
    }

    /// What is allowed inside an item, or `None` if one of our attributes will check it later.
    fn enter(&mut self, attributes: &mut Vec<Attribute>, allowed: Allowed) -> Option<Allowed> {
        if attributes
            .iter()
            .any(|it| is_ours(it, "check") || is_ours(it, "methods"))
        {
            allowed.hand_to(attributes);
            return None;
        }
        Some(allowed.and_take(attributes, &mut self.errors))
    }

    /// Checks a body, and returns the attribute that its probes need, if it got any.
    fn function(
        &mut self,
        signature: &Signature,
        body: &mut Block,
        side: Side,
        allowed: Allowed,
    ) -> Option<Attribute> {
        let mut walker = Walker {
            checker: self,
            scope: Scope::default(),
            flow: Flow {
                side,
                ..Flow::default()
            },
            probed: false,
            // The walk still has our attributes to remove.
            allowed: signature.constness.map_or(allowed, |_| Allowed::ALL),
        };
        walker.function(signature, body);
        walker.probed.then(probe::excuses)
    }
}

/// Who runs a function, and what is allowed in it, if it is one of the hooks.
fn as_hook(signature: &Signature, side: &Side, allowed: Allowed) -> (Side, Allowed) {
    let is_one_of = |hooks: &[&str]| {
        signature.receiver().is_some() && hooks.iter().any(|hook| signature.ident == hook)
    };
    if is_one_of(&RECOVERY_HOOKS) {
        (Side::Any, Allowed::ALL)
    } else if is_one_of(&HOST_HOOKS) {
        (Side::Host(Gate::DECLARED), allowed)
    } else {
        (side.clone(), allowed)
    }
}

/// Whether this is our attribute macro `name`, under whatever name the crate goes by.
pub(crate) fn is_ours(attribute: &Attribute, name: &str) -> bool {
    let last = attribute.path().segments.last();
    last.is_some_and(|last| last.ident == name)
}

fn derives_migratable(attribute: &Attribute) -> bool {
    let names = idents(attribute.meta.to_token_stream());
    attribute.path().is_ident("derive") && names.iter().any(|name| name == "Migratable")
}
