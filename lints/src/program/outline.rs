//! Lists the modules, types and functions of some crates, without reading the bodies.

use std::collections::HashSet;

use syn::{
    Attribute, Block, ImplItem, ReturnType, Signature, Visibility,
    visit::{self, Visit},
};

use super::{
    Crate, CrateId, Extent, Function, FunctionId, ModuleId, Program, Role, Types, Verdict, role,
    words::Words,
};
use crate::{attributes, code::Allowed, rules::Restarted, syntax};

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
                module: roots[index],
                is_test: krate.is_test,
                is_host_only: krate.is_host_only,
                allowed: krate.allowed,
                is_deferred: false,
                block: None,
            };
            let mut outline = Outline {
                program: &mut program,

                extent,
                krate: CrateId(index),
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

/// What an item takes from those that it is in.
#[derive(Clone)]
struct Surroundings {
    module: ModuleId,
    is_test: bool,
    is_host_only: bool,
    allowed: Allowed,
    is_deferred: bool,
    block: Option<Methods>,
}

/// An `impl`, or a trait.
#[derive(Clone)]
struct Methods {
    owner: String,
    implements: Option<String>,
    restarted: Restarted,
}

struct Outline<'a> {
    program: &'a mut Program,

    extent: Extent<'a>,
    krate: CrateId,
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
            outline.visit_generics(&signature.generics);
            outline.visit_block(body);
            outline.around = own;
            let function = outline.describe(attributes, visibility, signature);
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

    fn describe(
        &self,
        attributes: &[Attribute],
        visibility: &Visibility,
        signature: &Signature,
    ) -> Function {
        let Surroundings {
            module,
            is_test,
            allowed,
            is_deferred,
            block,
            ..
        } = &self.around;
        let owner = block.as_ref().map(|it| it.owner.clone());
        let returned = match &signature.output {
            ReturnType::Type(_, ty) => syntax::type_name(ty),
            ReturnType::Default => None,
        };
        let returns = Types::written(&signature.output, owner.as_ref());
        let is_quiet = signature.constness.is_some() || attributes::is_probed(attributes);
        Function {
            name: signature.ident.to_string(),
            role: self.role(attributes, visibility, signature),
            allowed: if is_quiet { Allowed::ALL } else { *allowed },
            is_deferred: *is_deferred,
            may_wrap_a_check: returned
                .is_some_and(|it| it == "bool" || it == "Option" || it == "Result"),
            restarted: block
                .as_ref()
                .map(|it| it.restarted.clone())
                .unwrap_or_default(),
            implements: block.as_ref().and_then(|it| it.implements.clone()),
            module: *module,
            krate: self.krate,
            is_test: *is_test,
            is_async: signature.asyncness.is_some() || returns.mentions("Future"),
            takes_a_step: role::takes_a_step(signature),
            arity: signature.receiver().map(|_| signature.inputs.len() - 1),
            returns,
            verdict: Verdict::default(),
            owner,
        }
    }

    fn role(
        &self,
        attributes: &[Attribute],
        visibility: &Visibility,
        signature: &Signature,
    ) -> Role {
        let Surroundings {
            block,
            is_host_only,
            ..
        } = &self.around;
        let implements = block.as_ref().and_then(|it| it.implements.as_deref());
        // A method that is checked alone comes without its `impl`.
        let may_be_hook = block.is_none() || implements == Some("MigratableHooks");
        let declared = Role::of_declaration(attributes).filter(|_| block.is_some());
        let declared = declared
            .or(Role::of_hook(signature).filter(|_| may_be_hook))
            .or(Role::of_observer(signature));

        let is_private = matches!(visibility, Visibility::Inherited) && implements.is_none();
        let is_out_of_sight = !is_private && !matches!(self.extent, Extent::Whole);
        match declared {
            Some(role) => role,
            None if *is_host_only => Role::DeclaredHost,
            None if is_out_of_sight
                || attributes::is_exported(attributes)
                || signature.abi.is_some() =>
            {
                Role::Exported
            }
            None => Role::Helper,
        }
    }
}

impl Visit<'_> for Outline<'_> {
    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        self.within(&module.attrs, |outline| {
            let name = module.ident.to_string();
            outline.around.module = outline
                .program
                .modules
                .add(Some((outline.around.module, name)));
            visit::visit_item_mod(outline, module);
        });
    }

    fn visit_item_impl(&mut self, block: &syn::ItemImpl) {
        let owner = syntax::type_name(&block.self_ty)
            .map(ToString::to_string)
            .unwrap_or_default();
        let implements = block
            .trait_
            .as_ref()
            .and_then(|(_, path, _)| syntax::names(path).pop());
        let mut restarted = Restarted::default();
        for item in &block.items {
            match item {
                ImplItem::Fn(hook) if hook.sig.ident == "on_became_host" => {
                    restarted = Restarted::by(&hook.block)
                }
                ImplItem::Type(target) if target.ident == "Target" => {
                    self.program
                        .types
                        .add_synonym(owner.clone(), Types::written(&target.ty, None));
                }
                _ => {}
            }
        }
        if let Some(name) = &implements {
            self.program.types.add_trait(owner.clone(), name.clone());
        }
        self.within(&block.attrs, |outline| {
            outline.around.block = Some(Methods {
                owner,
                implements,
                restarted,
            });
            visit::visit_item_impl(outline, block);
        });
    }

    fn visit_item_trait(&mut self, definition: &syn::ItemTrait) {
        let name = definition.ident.to_string();
        self.program
            .types
            .add_synonym(name.clone(), Types::written(&definition.supertraits, None));
        self.within(&definition.attrs, |outline| {
            let implements = Some(name.clone());
            outline.program.traits.insert(name.clone());
            outline.around.block = Some(Methods {
                owner: name,
                implements,
                restarted: Restarted::default(),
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

    fn visit_item_struct(&mut self, definition: &syn::ItemStruct) {
        let owner = definition.ident.to_string();
        let derefs = attributes::has_key(&definition.attrs, "derive", "Deref");
        for (field, member) in definition.fields.iter().zip(definition.fields.members()) {
            let types = Types::written(&field.ty, Some(&owner));
            if derefs {
                self.program.types.add_synonym(owner.clone(), types.clone());
            }
            self.program
                .types
                .add_field(owner.clone(), syntax::member_name(&member), types);
        }
        visit::visit_item_struct(self, definition);
    }

    fn visit_item_type(&mut self, alias: &syn::ItemType) {
        self.program
            .types
            .add_synonym(alias.ident.to_string(), Types::written(&alias.ty, None));
    }

    fn visit_item_use(&mut self, import: &syn::ItemUse) {
        self.program
            .modules
            .add_imports(self.around.module, Vec::new(), &import.tree);
        visit::visit_item_use(self, import);
    }

    fn visit_use_rename(&mut self, import: &syn::UseRename) {
        self.program.types.add_synonym(
            import.rename.to_string(),
            Types::written(&import.ident, None),
        );
    }

    fn visit_type_param(&mut self, parameter: &syn::TypeParam) {
        self.program
            .types
            .add_parameter(parameter.ident.to_string());
    }
}
