//! Follows a path through modules and `use` declarations, to the functions that it may name.

use std::collections::{HashMap, HashSet};

use syn::UseTree;

use super::FunctionId;

/// A longer chain of `use` declarations is taken for a circle.
const MAX_HOPS: u8 = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ModuleId(usize);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Named {
    Module(ModuleId),
    Function(FunctionId),
}

/// A module and a function may have the same name.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Namespace {
    Modules,
    Functions,
}

/// What a function's body declares counts as part of the module around it.
struct Module {
    parent: Option<ModuleId>,
    root: ModuleId,
    items: HashMap<String, Vec<Named>>,
    imports: HashMap<String, Vec<Vec<String>>>,
    globs: Vec<Vec<String>>,
    /// Where `globs` lead.
    opened: Vec<ModuleId>,
    /// In a root, the other crates.
    crates: HashMap<String, ModuleId>,
}

#[derive(Default)]
pub(super) struct Modules(Vec<Module>);

impl Modules {
    /// Adds a module with a name and a parent, or a crate's root.
    pub(super) fn add(&mut self, within: Option<(ModuleId, String)>) -> ModuleId {
        let id = ModuleId(self.0.len());
        let parent = within.as_ref().map(|(parent, _)| *parent);
        self.0.push(Module {
            parent,
            root: parent.map_or(id, |parent| self.0[parent.0].root),
            items: HashMap::new(),
            imports: HashMap::new(),
            globs: Vec::new(),
            opened: Vec::new(),
            crates: HashMap::new(),
        });
        if let Some((parent, name)) = within {
            self.define(parent, name, Named::Module(id));
        }
        id
    }

    pub(super) fn add_dependency(&mut self, root: ModuleId, name: String, other: ModuleId) {
        self.0[root.0].crates.insert(name, other);
    }

    pub(super) fn add_function(&mut self, module: ModuleId, name: String, function: FunctionId) {
        self.define(module, name, Named::Function(function));
    }

    /// Adds the imports in `tree`, which comes after `path`.
    pub(super) fn add_imports(&mut self, module: ModuleId, mut path: Vec<String>, tree: &UseTree) {
        let (name, alias) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_imports(module, path, &step.tree);
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|it| self.add_imports(module, path.clone(), it));
            }
            UseTree::Glob(_) => return self.0[module.0].globs.push(path),
            UseTree::Name(import) => (&import.ident, None),
            UseTree::Rename(import) => (&import.ident, Some(import.rename.to_string())),
        };
        path.extend((name != "self").then(|| name.to_string()));
        if let Some(alias) = alias.or_else(|| path.last().cloned()) {
            self.0[module.0]
                .imports
                .entry(alias)
                .or_default()
                .push(path);
        }
    }

    /// Follows the glob imports, once all is added. One may lead through another.
    pub(super) fn open_globs(&mut self) {
        for _ in 0..MAX_HOPS {
            let mut has_changed = false;
            for id in (0..self.0.len()).map(ModuleId) {
                let globs = self.0[id.0].globs.iter();
                let opened =
                    Vec::from_iter(globs.flat_map(|path| self.modules(id, path, MAX_HOPS)));
                has_changed |= opened != self.0[id.0].opened;
                self.0[id.0].opened = opened;
            }
            if !has_changed {
                break;
            }
        }
    }

    /// What `path` names in `module`. With `#[cfg]` that may be several.
    pub(super) fn functions(&self, module: ModuleId, path: &[String]) -> Vec<FunctionId> {
        let mut functions = Vec::new();
        for named in self.resolve(module, path, Namespace::Functions, MAX_HOPS) {
            if let Named::Function(id) = named
                && !functions.contains(&id)
            {
                functions.push(id);
            }
        }
        functions
    }

    /// The structs and enums that `path` names, which count as modules.
    pub(super) fn types(&self, module: ModuleId, path: &[String]) -> Vec<ModuleId> {
        self.modules(module, path, MAX_HOPS)
    }

    /// Whether `inner` is `outer`, or a module below it.
    pub(super) fn is_within(&self, inner: ModuleId, outer: ModuleId) -> bool {
        std::iter::successors(Some(inner), |it| self.0[it.0].parent).any(|it| it == outer)
    }

    fn define(&mut self, module: ModuleId, name: String, named: Named) {
        self.0[module.0].items.entry(name).or_default().push(named);
    }

    fn modules(&self, from: ModuleId, path: &[String], hops: u8) -> Vec<ModuleId> {
        let found = self
            .resolve(from, path, Namespace::Modules, hops)
            .into_iter();
        let module = |named| match named {
            Named::Module(id) => Some(id),
            Named::Function(_) => None,
        };
        found.filter_map(module).collect()
    }

    fn resolve(&self, from: ModuleId, path: &[String], wanted: Namespace, hops: u8) -> Vec<Named> {
        let look_in = |module, name| self.look_up(module, name, wanted, hops, &mut HashSet::new());
        match path {
            [] => Vec::new(),
            [name] => {
                let root = &self.0[self.0[from.0].root.0];
                let other_crate = root
                    .crates
                    .get(name)
                    .filter(|_| wanted == Namespace::Modules);
                other_crate.map_or_else(|| look_in(from, name), |&it| vec![Named::Module(it)])
            }
            [parents @ .., name] => {
                let parents = self.modules(from, parents, hops);
                parents
                    .into_iter()
                    .flat_map(|parent| look_in(parent, name))
                    .collect()
            }
        }
    }

    fn look_up(
        &self,
        id: ModuleId,
        name: &str,
        wanted: Namespace,
        hops: u8,
        searched: &mut HashSet<ModuleId>,
    ) -> Vec<Named> {
        let module = &self.0[id.0];
        match name {
            "crate" => return vec![Named::Module(module.root)],
            "self" => return vec![Named::Module(id)],
            "super" => return Vec::from_iter(module.parent.map(Named::Module)),
            _ if hops == 0 || !searched.insert(id) => return Vec::new(),
            _ => {}
        }
        let fits =
            |named: &&Named| matches!(named, Named::Module(_)) == (wanted == Namespace::Modules);
        let mut found = Vec::from_iter(
            module
                .items
                .get(name)
                .into_iter()
                .flatten()
                .filter(fits)
                .copied(),
        );
        let imports = module.imports.get(name).into_iter().flatten();
        // `use spawn::spawn` starts at the module, and does not go through itself.
        let imports = imports.filter(|path| wanted == Namespace::Functions || path[0] != name);
        found.extend(imports.flat_map(|path| self.resolve(id, path, wanted, hops - 1)));
        if found.is_empty() {
            for &opened in &module.opened {
                found.extend(self.look_up(opened, name, wanted, hops, searched));
            }
        }
        found
    }
}
