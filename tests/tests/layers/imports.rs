//! What each file of a crate takes from the others, outside its tests.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use proc_macro2::{TokenStream, TokenTree};
use syn::{
    Attribute, ItemMod, ItemUse, LitStr, UseTree, Visibility, parse_quote,
    visit::{self, Visit},
};

/// A path's segments.
type Names = Vec<String>;

#[derive(Default)]
struct Module {
    file: String,
    /// Where each name that a `use` brings in comes from.
    aliases: BTreeMap<String, Names>,
    /// The paths in its code and in its private `use` items.
    needs: Vec<Names>,
    reexports: Vec<Names>,
    /// The modules that it declares, with their items if those are inline.
    children: Vec<ItemMod>,
}

pub struct Crate(BTreeMap<Names, Module>);

impl Crate {
    /// Reads the crate whose `lib.rs` is in this folder of the repository.
    pub fn read(folder: &str) -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("..")
            .join(folder);
        Self::parse(&|file| fs::read_to_string(root.join(file)).ok())
    }

    pub fn parse(source: &dyn Fn(&str) -> Option<String>) -> Self {
        let open = |file: String| {
            let parsed = syn::parse_file(&source(&file)?);
            let parsed = parsed.unwrap_or_else(|error| panic!("{file}: {error}"));
            Some((file, parsed.items))
        };
        let mut modules = BTreeMap::new();
        let mut pending = vec![(Names::new(), open("lib.rs".into()).unwrap())];
        while let Some((path, (file, items))) = pending.pop() {
            let mut module = Module {
                file,
                ..Module::default()
            };
            items.iter().for_each(|item| module.visit_item(item));
            for child in module.children.drain(..) {
                let path = [&path[..], &[child.ident.to_string()]].concat();
                let stem = path.join("/");
                let inline = child.content.map(|(_, items)| (module.file.clone(), items));
                let found = inline
                    .or_else(|| open(given_file(&child.attrs, &module.file)?))
                    .or_else(|| open(format!("{stem}.rs")))
                    .or_else(|| open(format!("{stem}/mod.rs")));
                pending.push((path, found.unwrap_or_else(|| panic!("{stem} has no file"))));
            }
            modules.insert(path, module);
        }
        Self(modules)
    }

    /// For each file, the other files that define what it uses. A re-export is followed to the
    /// definition, and is not a use.
    pub fn files_used(&self) -> BTreeMap<&str, BTreeSet<&str>> {
        let mut used = BTreeMap::<_, BTreeSet<_>>::new();
        for (path, module) in &self.0 {
            let files = module.needs.iter().filter_map(|need| self.home(path, need));
            let others = files.filter(|&file| file != module.file);
            used.entry(&*module.file).or_default().extend(others);
        }
        used
    }

    /// For each file, the names in the crate's root through which it imports or re-exports.
    pub fn roots_named(&self) -> BTreeMap<&str, BTreeSet<&str>> {
        let mut named = BTreeMap::<_, BTreeSet<_>>::new();
        for (path, module) in &self.0 {
            let written = module.needs.iter().chain(&module.reexports);
            let roots = written.filter_map(|names| {
                let ups = names.iter().take_while(|name| *name == "super").count();
                match &*names[0] {
                    "crate" => names.get(1),
                    "super" if ups == path.len() => names.get(ups),
                    _ => None,
                }
            });
            let roots = roots.map(String::as_str);
            named.entry(&*module.file).or_default().extend(roots);
        }
        named
    }

    /// The file that defines the item which `path` names in the module `from`. Another crate's
    /// item belongs to the file that brought it in. `None` for a module.
    fn home(&self, from: &[String], path: &[String]) -> Option<&str> {
        let (first, rest) = path.split_first()?;
        let module = &self.0[from];
        let child = [from, &path[..1]].concat();
        let is_child = self.0.contains_key(&child);
        // In `use a::a`, the first `a` is a child or another crate, and not the alias again.
        let alias = module.aliases.get(first);
        let alias = alias.filter(|target| target[0] != *first || is_child && rest.is_empty());
        match (&**first, alias) {
            ("crate", _) => self.home(&[], rest),
            ("self", _) => self.home(from, rest),
            ("super", _) => self.home(from.split_last()?.1, rest),
            _ if is_child && !rest.is_empty() => self.home(&child, rest),
            (_, Some(target)) => self.home(from, &[target, rest].concat()),
            _ => (!is_child).then_some(&module.file),
        }
    }
}

impl Module {
    fn add_use(&mut self, mut path: Names, tree: &UseTree, is_reexport: bool) {
        let (name, alias) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_use(path, &step.tree, is_reexport);
            }
            UseTree::Group(group) => {
                for tree in &group.items {
                    self.add_use(path.clone(), tree, is_reexport);
                }
                return;
            }
            // Its names cannot be followed, so even a re-export counts as a use.
            UseTree::Glob(_) => return self.needs.push([path, vec!["*".into()]].concat()),
            UseTree::Name(it) => (&it.ident, None),
            UseTree::Rename(it) => (&it.ident, Some(it.rename.to_string())),
        };
        path.extend((name != "self").then(|| name.to_string()));
        let alias = alias.unwrap_or_else(|| path[path.len() - 1].clone());
        self.aliases.insert(alias, path.clone());
        if is_reexport {
            self.reexports.push(path);
        } else {
            self.needs.push(path);
        }
    }

    /// A macro's body need not parse, so its paths are read from its tokens.
    fn add_tokens(&mut self, tokens: TokenStream) {
        let mut paths: Vec<Names> = Vec::new();
        let mut punctuation = String::new();
        for token in tokens {
            match token {
                TokenTree::Punct(mark) => {
                    punctuation.push(mark.as_char());
                    continue;
                }
                TokenTree::Ident(name) => match paths.last_mut() {
                    Some(path) if punctuation == "::" => path.push(name.to_string()),
                    // An exported macro's `$crate` expands in a game's crate, not here.
                    _ if punctuation.ends_with('$') => paths.push(vec![format!("${name}")]),
                    _ => paths.push(vec![name.to_string()]),
                },
                TokenTree::Group(group) => self.add_tokens(group.stream()),
                TokenTree::Literal(_) => {}
            }
            punctuation.clear();
        }
        self.needs.extend(paths);
    }
}

/// The file that a `#[path]` names, for a module declared in `parent`.
fn given_file(attributes: &[Attribute], parent: &str) -> Option<String> {
    let attribute = attributes.iter().find(|it| it.path().is_ident("path"))?;
    let value = &attribute.meta.require_name_value().ok()?.value;
    let file: LitStr = parse_quote!(#value);
    Some(
        Path::new(parent)
            .with_file_name(file.value())
            .to_str()?
            .into(),
    )
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| {
        let condition = attribute.parse_args::<syn::Ident>();
        attribute.path().is_ident("cfg") && condition.is_ok_and(|it| it == "test")
    })
}

impl Visit<'_> for Module {
    fn visit_item_mod(&mut self, item: &ItemMod) {
        if !is_for_tests(&item.attrs) {
            self.children.push(item.clone());
        }
    }

    fn visit_item_use(&mut self, item: &ItemUse) {
        if !is_for_tests(&item.attrs) {
            let is_reexport = !matches!(item.vis, Visibility::Inherited);
            self.add_use(Names::new(), &item.tree, is_reexport);
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let names = path.segments.iter().map(|it| it.ident.to_string());
        self.needs.push(names.collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.add_tokens(call.tokens.clone());
    }

    // The path in `pub(in path)` imports nothing.
    fn visit_visibility(&mut self, _: &Visibility) {}
}
