//! Reads a crate's files into one tree, and says where any of its tokens came from.
//!
//! `#[cfg]` is left to the compiler, so a call counts whichever features are on.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Attribute, Item, ItemMod, LitStr, ext::IdentExt, parse_quote};

use crate::stamp::Input;

/// Files that are nested deeper than this include each other, which the compiler reports.
const MAX_DEPTH: usize = 32;

pub struct SourceFile {
    /// As the compiler would show it.
    pub path: PathBuf,
    pub text: String,
    /// Why it could not be read as Rust, which matters only if the compiler can.
    pub mistake: Option<syn::Error>,
}

/// Where a module's `mod name;` and `#[path]` look.
struct Folders {
    children: PathBuf,
    paths: PathBuf,
}

pub struct Sources {
    /// What relative paths start from.
    workspace: PathBuf,
    pub files: Vec<SourceFile>,
    pub inputs: Vec<Input>,
    /// By the name that the parser gave each text.
    by_name: HashMap<String, usize>,
    /// The files that are being read, outermost first.
    open: Vec<PathBuf>,
}

impl Sources {
    pub fn new(workspace: &Path) -> Self {
        Self {
            workspace: workspace.to_owned(),
            files: Vec::new(),
            inputs: Vec::new(),
            by_name: HashMap::new(),
            open: Vec::new(),
        }
    }

    pub fn read_crate(&mut self, root: &Path) -> Option<syn::File> {
        let root = root
            .strip_prefix(&self.workspace)
            .unwrap_or(root)
            .to_owned();
        self.read(&root, folder_of(&root))
    }

    /// The place in `files` of the one that a token is from, unless we made the token up.
    pub fn file_of(&self, span: Span) -> Option<usize> {
        self.by_name.get(&span.file()).copied()
    }

    /// Reads a file whose child modules are in `children`.
    fn read(&mut self, path: &Path, children: PathBuf) -> Option<syn::File> {
        let whole_path = self.workspace.join(path);
        let text = fs::read_to_string(&whole_path).ok();
        self.inputs.push((whole_path, text.clone()));
        let text = text?;
        if self.open.len() > MAX_DEPTH || self.open.iter().any(|it| it == path) {
            return None;
        }
        let parsed = tokens(&text).and_then(|tokens| {
            let first = tokens.clone().into_iter().next();
            self.by_name
                .extend(first.map(|it| (it.span().file(), self.files.len())));
            syn::parse2::<syn::File>(tokens)
        });
        self.files.push(SourceFile {
            path: path.to_owned(),
            text,
            mistake: parsed.as_ref().err().cloned(),
        });
        let mut file = parsed.ok()?;
        self.open.push(path.to_owned());
        self.fill(
            &mut file.items,
            path,
            &Folders {
                children,
                paths: folder_of(path),
            },
        );
        self.open.pop();
        Some(file)
    }

    /// Puts each module's items inline.
    fn fill(&mut self, items: &mut Vec<Item>, file: &Path, folders: &Folders) {
        for item in std::mem::take(items) {
            match item {
                Item::Mod(module) => self.fill_module(module, items, file, folders),
                Item::Macro(call) => {
                    let included = call
                        .mac
                        .parse_body::<LitStr>()
                        .ok()
                        .filter(|_| call.mac.path.is_ident("include"));
                    if let Some(included) = included.map(|it| folder_of(file).join(it.value())) {
                        items.extend(
                            self.read(&included, folder_of(&included))
                                .into_iter()
                                .flat_map(|it| it.items),
                        );
                    }
                    for module in modules_in(call.mac.tokens.clone()) {
                        self.fill_module(module, items, file, folders);
                    }
                    items.push(call.into());
                }
                other => items.push(other),
            }
        }
    }

    fn fill_module(
        &mut self,
        mut module: ItemMod,
        items: &mut Vec<Item>,
        file: &Path,
        folders: &Folders,
    ) {
        let usual = folders.children.join(module.ident.unraw().to_string());
        let given = Vec::from_iter(
            module
                .attrs
                .iter()
                .flat_map(paths_in)
                .map(|it| folders.paths.join(it)),
        );
        if let Some((_, inline)) = &mut module.content {
            let children = given.into_iter().next().unwrap_or(usual);
            self.fill(
                inline,
                file,
                &Folders {
                    paths: children.clone(),
                    children,
                },
            );
            return items.push(module.into());
        }

        let is_moved = module.attrs.iter().any(|it| it.path().is_ident("path"));
        let usual =
            [usual.with_extension("rs"), usual.join("mod.rs")].map(|path| (path, usual.clone()));
        let given = given
            .into_iter()
            .map(|path| (path.clone(), folder_of(&path)));
        for (path, children) in given.chain(usual.into_iter().filter(|_| !is_moved)) {
            if let Some(read) = self.read(&path, children) {
                let attrs = module.attrs.iter().cloned().chain(read.attrs).collect();
                items.push(
                    ItemMod {
                        attrs,
                        content: Some((Default::default(), read.items)),
                        ..module.clone()
                    }
                    .into(),
                );
            }
        }
    }
}

fn folder_of(file: &Path) -> PathBuf {
    file.parent().map(Path::to_owned).unwrap_or_default()
}

/// The tokens of a file, at the offsets that they have in it.
fn tokens(text: &str) -> syn::Result<TokenStream> {
    let is_script = text.starts_with("#!/");
    Ok(text.replacen("#!", "//", usize::from(is_script)).parse()?)
}

/// The files that `#[path = ".."]` names, alone or under `cfg_attr`.
fn paths_in(attribute: &Attribute) -> Vec<String> {
    let tokens = match &attribute.meta {
        syn::Meta::List(list) if list.path.is_ident("cfg_attr") => list.tokens.clone(),
        other => other.to_token_stream(),
    };
    let path = |tokens: &[TokenTree]| match tokens {
        [TokenTree::Ident(key), _, value] if key == "path" => {
            syn::parse2::<LitStr>(value.to_token_stream()).ok()
        }
        _ => None,
    };
    Vec::from_iter(tokens)
        .windows(3)
        .filter_map(path)
        .map(|it| it.value())
        .collect()
}

/// Each `mod name;` in a macro such as `cfg_if!`.
fn modules_in(tokens: TokenStream) -> Vec<ItemMod> {
    let tokens = Vec::from_iter(tokens);
    let mut modules = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match (token, &tokens[index + 1..]) {
            (TokenTree::Group(group), _) => modules.extend(modules_in(group.stream())),
            (TokenTree::Ident(word), [TokenTree::Ident(name), TokenTree::Punct(end), ..])
                if word == "mod" && end.as_char() == ';' =>
            {
                modules.extend(syn::parse2(parse_quote!(mod #name;)).ok());
            }
            _ => {}
        }
    }
    modules
}
