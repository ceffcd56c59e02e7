//! The two passes over a program's functions: the survey, and the probing.

use std::collections::{BTreeMap, HashSet};

use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    Attribute, Block, Error, Item, Path, Signature,
    visit_mut::{self, VisitMut},
};

use crate::{
    attributes, probe,
    program::{Crate, CrateId, Extent, FunctionId, Program, Site},
    walk::{self, Survey, Walker},
};

/// Wrappers that wrap wrappers, or sets within sets, are followed this far.
const MAX_ROUNDS: usize = 8;

/// A function that [`Program::probe`] is done with.
pub struct Probed<'a> {
    /// Which it is.
    pub id: FunctionId,
    /// Whether its body has changed.
    pub has_probes: bool,
    /// Its signature.
    pub signature: &'a Signature,
    /// Its body.
    pub body: &'a Block,
    attributes: &'a mut Vec<Attribute>,
}

impl Probed<'_> {
    /// Keeps the macros from probing it again. Returns the inner attribute that does so.
    pub fn seal(&mut self) -> Attribute {
        self.attributes.push(attributes::probed());
        attributes::probed()
    }

    /// The attributes that belong inside its body's braces.
    pub fn inner_attributes(&self) -> impl Iterator<Item = &Attribute> {
        self.attributes
            .iter()
            .filter(|it| matches!(it.style, syn::AttrStyle::Inner(_)))
    }
}

impl Program {
    /// Works out which machines run each function of these crates, which it leaves as they are.
    pub fn survey(crates: &mut [Crate], extent: Extent<'_>) -> Self {
        let mut program = Self::outline(crates, extent);
        let mut surveys: BTreeMap<FunctionId, Survey> = BTreeMap::new();
        // A body is walked again when there is news of a function that it calls, or of a set.
        let (mut changed, mut sets_have_changed) = (HashSet::new(), false);
        for _ in 0..MAX_ROUNDS {
            let mut walked = Vec::new();
            for (index, krate) in crates.iter_mut().enumerate() {
                each_function(
                    &program,
                    CrateId(index),
                    &mut krate.items,
                    |id, _, signature, body| {
                        let is_stale = |it: &Survey| {
                            (sets_have_changed && it.uses_sets)
                                || it.calls.iter().any(|call| changed.contains(&call.callee))
                        };
                        if surveys.get(&id).is_none_or(is_stale) {
                            walked.push((
                                id,
                                walk::survey(
                                    Site {
                                        program: &program,
                                        id,
                                    },
                                    signature.clone(),
                                    body.clone(),
                                ),
                            ));
                        }
                    },
                );
            }
            (changed, sets_have_changed) = (HashSet::new(), false);
            for (id, survey) in walked {
                changed.extend(program.learn_summary(id, survey.summary).then_some(id));
                for set in &survey.host_sets {
                    sets_have_changed |= program.learn_host_set(set.clone());
                }
                surveys.insert(id, survey);
            }
            if changed.is_empty() && !sets_have_changed {
                break;
            }
        }
        program.follow(surveys.into_values().flat_map(|it| it.calls).collect());
        program
    }

    /// Adds probes to the functions of one of the crates that were surveyed, and shows each to `done`.
    ///
    /// `runtime` is where that crate finds torchpass. Returns the mistakes in its attributes.
    pub fn probe(
        &self,
        krate: CrateId,
        items: &mut [Item],
        runtime: &Path,
        mut done: impl FnMut(Probed<'_>),
    ) -> Vec<Error> {
        let lint: TokenStream = quote!(#runtime::__private::lint);
        let mut errors = Vec::new();
        each_function(self, krate, items, |id, attributes, signature, body| {
            if self.function(id).is_deferred {
                return;
            }
            let mut walker = Walker::new(Site { program: self, id }, Some(&lint));
            walker.function(signature, body);
            let has_probes = walker.probed;
            errors.append(&mut walker.errors);
            attributes.extend(has_probes.then(probe::excuses));
            done(Probed {
                id,
                has_probes,
                signature,
                body,
                attributes,
            });
        });
        errors
    }
}

/// Visits a crate's functions in the order in which `program` numbered them.
fn each_function(
    program: &Program,
    krate: CrateId,
    items: &mut [Item],
    mut visit: impl FnMut(FunctionId, &mut Vec<Attribute>, &mut Signature, &mut Block),
) {
    struct Functions<F>(F);
    impl<F: FnMut(&mut Vec<Attribute>, &mut Signature, &mut Block)> VisitMut for Functions<F> {
        fn visit_item_fn_mut(&mut self, function: &mut syn::ItemFn) {
            visit_mut::visit_block_mut(self, &mut function.block);
            self.0(&mut function.attrs, &mut function.sig, &mut function.block);
        }

        fn visit_impl_item_fn_mut(&mut self, method: &mut syn::ImplItemFn) {
            visit_mut::visit_block_mut(self, &mut method.block);
            self.0(&mut method.attrs, &mut method.sig, &mut method.block);
        }

        fn visit_trait_item_fn_mut(&mut self, method: &mut syn::TraitItemFn) {
            if let Some(body) = &mut method.default {
                visit_mut::visit_block_mut(self, body);
                self.0(&mut method.attrs, &mut method.sig, body);
            }
        }

        // The outline does not look into these either.
        fn visit_attribute_mut(&mut self, _: &mut Attribute) {}
        fn visit_generics_mut(&mut self, _: &mut syn::Generics) {}
        fn visit_item_type_mut(&mut self, _: &mut syn::ItemType) {}
        fn visit_item_struct_mut(&mut self, _: &mut syn::ItemStruct) {}
        fn visit_item_enum_mut(&mut self, _: &mut syn::ItemEnum) {}
    }

    let mut ids = program.functions_from(krate);
    let mut functions = Functions(
        |attributes: &mut Vec<Attribute>, signature: &mut Signature, body: &mut Block| {
            let id = ids
                .next()
                .filter(|&id| signature.ident == program.function(id).name);
            visit(
                id.expect("the outline has the same functions"),
                attributes,
                signature,
                body,
            );
        },
    );
    items
        .iter_mut()
        .for_each(|item| functions.visit_item_mut(item));
}
