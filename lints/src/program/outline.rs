//! Lists the modules, types and functions of some crates, without reading the bodies.

use std::collections::HashSet;

use syn::{
    Attribute, Block, ImplItem, Signature, Visibility,
    visit::{self, Visit},
};

use super::{
    Crate, CrateId, Extent, FunctionId, Program, Role, Types,
    function::{Methods, Surroundings},
    types::Placeholders,
    words::Words,
};
use crate::{attributes, rules::Restarted, syntax};

impl Program {
    pub(crate) fn outline(crates: &[Crate], extent: Extent<'_>) -> Self {
        let mut program = Self::default();
        let roots = Vec::from_iter(crates.iter().map(|_| program.modules.add(None)));

        for (index, krate) in crates.iter().enumerate() {
            for (name, other) in &krate.dependencies {
                program
                    .modules
                    .add_dependency(roots[index], name.clone(), roots[other.0]);
            }
            program.upstream.push(upstream(crates, CrateId(index)));
            program
                .first_functions
                .push(FunctionId(program.functions.len()));
            let around = Surroundings {
                krate: CrateId(index),
                is_whole: matches!(extent, Extent::Whole),
                module: roots[index],
                is_test: krate.is_test,
                is_host_only: krate.is_host_only,
                allowed: krate.allowed,
                is_deferred: false,
                joins_a_thread: false,
                block: None,
            };
            let mut outline = Outline {
                program: &mut program,
                extent,
                around,
            };
            krate.items.iter().for_each(|item| outline.visit_item(item));
        }
        program.modules.open_globs();
        program.export_what_is_named(crates, extent);
        program
    }

    /// Finds the helpers that may be called where no walk would see it.
    fn export_what_is_named(&mut self, crates: &[Crate], extent: Extent<'_>) {
        let words = Vec::from_iter(crates.iter().map(|it| Words::of(&it.items)));
        for function in &mut self.functions {
            let is_named_below =
                matches!(extent, Extent::File(below) if below.contains(&function.name));
            // Another crate calls the methods of its own traits.
            let is_foreign = function
                .implements
                .as_ref()
                .is_some_and(|it| !self.traits.contains(it));
            let mut downstream = std::iter::zip(&self.upstream, &words)
                .filter(|(upstream, _)| upstream.contains(&function.krate));
            let is_named =
                is_named_below || downstream.any(|(_, words)| words.contains(&function.name));
            if function.role == Role::Helper && (is_named || is_foreign) {
                function.role = Role::Exported;
            }
        }
    }
}

/// A crate, and all that it depends on.
fn upstream(crates: &[Crate], start: CrateId) -> HashSet<CrateId> {
    let (mut found, mut pending) = (HashSet::from([start]), vec![start]);
    while let Some(next) = pending.pop() {
        let others = crates[next.0].dependencies.iter().map(|(_, other)| *other);
        pending.extend(others.filter(|&other| found.insert(other)));
    }
    found
}

struct Outline<'a> {
    program: &'a mut Program,
    extent: Extent<'a>,
    around: Surroundings,
}

impl Outline<'_> {
    fn within(&mut self, attributes: &[Attribute], visit: impl FnOnce(&mut Self)) {
        let outer = self.around.clone();
        let around = &mut self.around;
        // Mistakes are reported as the attributes are removed.
        around.allowed = around.allowed.and_read(attributes, &mut Vec::new());
        around.is_test |= attributes::is_for_tests(attributes);
        if attributes::runs_lints(attributes) {
            around.is_deferred = matches!(self.extent, Extent::Item);
            around.is_host_only = attributes::has_key(attributes, "check", "host")
                && attributes::find(attributes, "methods").is_none();
        }
        visit(self);
        self.around = outer;
    }

    fn function(
        &mut self,
        attributes: &[Attribute],
        visibility: &Visibility,
        signature: &Signature,
        body: &Block,
    ) {
        self.within(attributes, |outline| {
            let own = outline.around.clone();
            (outline.around.block, outline.around.is_host_only) = (None, false);
            outline.visit_block(body);
            outline.around = Surroundings {
                joins_a_thread: outline.around.joins_a_thread,
                ..own
            };
            let function = outline.around.describe(attributes, visibility, signature);
            let program = &mut *outline.program;
            let id = FunctionId(program.functions.len());
            program
                .by_name
                .entry(function.name.clone())
                .or_default()
                .push(id);
            if function.owner.is_none() && function.arity.is_none() {
                program
                    .modules
                    .add_function(function.module, function.name.clone(), id);
            }
            program.functions.push(function);
        });
    }

    /// Notes a struct or an enum. It counts as a module too, which tells it from others of its name.
    fn data<'f>(
        &mut self,
        attributes: &[Attribute],
        name: &syn::Ident,
        generics: &syn::Generics,
        variants: impl IntoIterator<Item = &'f syn::Fields>,
    ) {
        let (owner, types) = (name.to_string(), &mut self.program.types);
        self.program
            .modules
            .add(Some((self.around.module, owner.clone())));
        let derives = attributes
            .iter()
            .filter(|it| it.path().is_ident("derive") || it.path().is_ident("cfg_attr"));
        let derived = Types::union(derives.map(Types::written));
        let placeholders = Placeholders::default()
            .with(generics)
            .with_self(Types::named(&owner));
        for (field, member) in variants
            .into_iter()
            .flat_map(|it| it.iter().zip(it.members()))
        {
            let written = placeholders.read(&field.ty);
            if derived.mentions("Deref") {
                types.add_synonym(owner.clone(), written.clone());
            }
            types.add_field(owner.clone(), syntax::member_name(&member), written);
        }
        types.add_definition(owner, derived);
    }
}

impl Visit<'_> for Outline<'_> {
    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        self.within(&module.attrs, |outline| {
            let within = (outline.around.module, module.ident.to_string());
            outline.around.module = outline.program.modules.add(Some(within));
            visit::visit_item_mod(outline, module);
        });
    }

    fn visit_item_impl(&mut self, block: &syn::ItemImpl) {
        let placeholders = Placeholders::default().with(&block.generics);
        let owner = syntax::type_name(&block.self_ty).map(ToString::to_string);
        let owner = owner
            .filter(|it| !placeholders.contains(it))
            .unwrap_or_default();
        let implements = block
            .trait_
            .as_ref()
            .and_then(|(_, path, _)| syntax::names(path).pop());
        let (types, mut restarted) = (&mut self.program.types, Restarted::default());
        for item in &block.items {
            match item {
                ImplItem::Fn(hook) if hook.sig.ident == "on_became_host" => {
                    restarted = Restarted::by(&hook.block)
                }
                ImplItem::Type(target) if target.ident == "Target" => {
                    types.add_synonym(owner.clone(), Types::written(&target.ty))
                }
                _ => {}
            }
        }
        types.add_traits(
            owner.clone(),
            implements.as_deref().map(Types::named).unwrap_or_default(),
        );
        let this = if owner.is_empty() {
            placeholders.read(&block.self_ty)
        } else {
            Types::named(&owner)
        };
        self.within(&block.attrs, |outline| {
            outline.around.block = Some(Methods {
                owner,
                implements,
                restarted,
                placeholders: placeholders.with_self(this),
            });
            visit::visit_item_impl(outline, block);
        });
    }

    fn visit_item_trait(&mut self, definition: &syn::ItemTrait) {
        let name = definition.ident.to_string();
        self.program
            .types
            .add_synonym(name.clone(), Types::written(&definition.supertraits));
        self.program.traits.insert(name.clone());
        let placeholders = Placeholders::default()
            .with(&definition.generics)
            .with_self(Types::named(&name));
        self.within(&definition.attrs, |outline| {
            outline.around.block = Some(Methods {
                implements: Some(name.clone()),
                owner: name,
                restarted: Restarted::default(),
                placeholders,
            });
            visit::visit_item_trait(outline, definition);
        });
    }

    fn visit_item_fn(&mut self, function: &syn::ItemFn) {
        self.function(
            &function.attrs,
            &function.vis,
            &function.sig,
            &function.block,
        );
    }

    fn visit_impl_item_fn(&mut self, method: &syn::ImplItemFn) {
        self.function(&method.attrs, &method.vis, &method.sig, &method.block);
    }

    fn visit_trait_item_fn(&mut self, method: &syn::TraitItemFn) {
        if let Some(body) = &method.default {
            self.function(&method.attrs, &Visibility::Inherited, &method.sig, body);
        }
    }

    fn visit_item_struct(&mut self, it: &syn::ItemStruct) {
        self.data(&it.attrs, &it.ident, &it.generics, [&it.fields]);
    }

    fn visit_item_enum(&mut self, it: &syn::ItemEnum) {
        self.data(
            &it.attrs,
            &it.ident,
            &it.generics,
            it.variants.iter().map(|it| &it.fields),
        );
    }

    fn visit_item_type(&mut self, alias: &syn::ItemType) {
        self.program
            .types
            .add_synonym(alias.ident.to_string(), Types::written(&alias.ty));
    }

    fn visit_item_use(&mut self, import: &syn::ItemUse) {
        self.program
            .modules
            .add_imports(self.around.module, Vec::new(), &import.tree);
        visit::visit_item_use(self, import);
    }

    fn visit_use_rename(&mut self, import: &syn::UseRename) {
        self.program
            .types
            .add_synonym(import.rename.to_string(), Types::written(&import.ident));
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        if call.method == "sync_as" {
            self.program.types.add_converted(Types::union([
                Types::written(&call.turbofish),
                Types::written(&call.args),
            ]));
        }
        self.around.joins_a_thread |= call.method == "join" && call.args.is_empty();
        visit::visit_expr_method_call(self, call);
    }

    fn visit_attribute(&mut self, _: &Attribute) {}
    fn visit_generics(&mut self, _: &syn::Generics) {}
}
