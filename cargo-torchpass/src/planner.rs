//! Runs the rules on a whole workspace, and writes down their probes as patches to its files.

use std::{ops::Range, path::PathBuf};

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use quote::quote;
use syn::{Token, parse_quote, punctuated::Punctuated};
use torchpass_lints::{Allowed, Crate, CrateId, Extent, Probed, Program, Subject};

use crate::{
    invocation::RUNTIME,
    plan::{Chain, Excerpt, Patch, Plan, PlannedFile},
    sources::{SourceFile, Sources},
    workspace::Workspace,
};

/// A plan for each crate, beside the path of its root.
pub fn plan(workspace: &Workspace, sources: &mut Sources) -> Vec<(PathBuf, Plan)> {
    let (mut crates, mut own_files) = (Vec::new(), Vec::new());
    for member in &workspace.crates {
        let first = sources.files.len();
        let (attributes, items) = sources
            .read_crate(&member.root)
            .map(|it| (it.attrs, it.items))
            .unwrap_or_default();
        crates.push(Crate {
            items,
            dependencies: member.dependencies.clone(),
            is_test: member.is_test,
            is_host_only: false,
            allowed: Allowed::default(),
        });
        own_files.push((
            first..sources.files.len(),
            attributes.iter().any(denies_warnings),
        ));
    }
    let program = Program::survey(&mut crates, Extent::Whole);

    let runtime = quote::format_ident!("{RUNTIME}");
    let mut plans = Vec::new();
    for (index, (member, (own, denies_warnings))) in
        workspace.crates.iter().zip(own_files).enumerate()
    {
        let mut files = Vec::from_iter(sources.files[own.clone()].iter().map(unchanged));
        // The macros report any mistake in an attribute.
        program.probe(
            CrateId(index),
            &mut crates[index].items,
            &parse_quote!(crate::#runtime),
            |function| {
                let braces = function.body.brace_token.span.join();
                let file =
                    &mut files[sources.file_of(braces).expect("a body is in a file") - own.start];
                file.chains.extend(chain(&program, &function, sources));
                let patch = patch(function, &file.text);
                // A function's body holds those of the functions within it, as they are now.
                file.patches
                    .retain(|inner| !patch.replaced.contains(&inner.replaced.start));
                file.patches.push(patch);
            },
        );
        files
            .iter_mut()
            .for_each(|file| file.patches.sort_by_key(|it| it.replaced.start));
        plans.push((
            member.root.clone(),
            Plan {
                wants_lints: member.wants_lints,
                denies_warnings,
                files,
            },
        ));
    }
    plans
}

fn denies_warnings(attribute: &syn::Attribute) -> bool {
    let lints = attribute.parse_args_with(Punctuated::<syn::Meta, Token![,]>::parse_terminated);
    let is_denial = attribute.path().is_ident("deny") || attribute.path().is_ident("forbid");
    is_denial && lints.is_ok_and(|it| it.iter().any(|lint| lint.path().is_ident("warnings")))
}

fn unchanged(file: &SourceFile) -> PlannedFile {
    PlannedFile {
        path: file.path.clone(),
        text: file.text.clone(),
        mistake: file
            .mistake
            .as_ref()
            .map(|it| (it.span().byte_range(), it.to_string())),
        ..PlannedFile::default()
    }
}

fn patch(mut function: Probed<'_>, source: &str) -> Patch {
    let body = function.body.brace_token.span.join().byte_range();
    let seal = function.seal();
    let (replaced, tokens) = if function.has_probes {
        let (attributes, statements) = (function.inner_attributes(), &function.body.stmts);
        (
            body.start + 1..body.end - 1,
            quote!(#(#attributes)* #(#statements)*),
        )
    } else {
        (body.start + 1..body.start + 1, quote!(#seal))
    };
    let mut patch = Patch {
        function: function.signature.ident.span().byte_range(),
        replaced,
        text: String::new(),
        pointers: Vec::new(),
    };
    print(tokens, source, &mut patch);
    patch
}

fn print(tokens: TokenStream, source: &str, patch: &mut Patch) {
    for token in tokens {
        if let TokenTree::Group(group) = &token {
            let (open, close) = match group.delimiter() {
                Delimiter::Parenthesis => ("(", ") "),
                Delimiter::Brace => ("{", "}\n"),
                Delimiter::Bracket => ("[", "] "),
                Delimiter::None => ("", ""),
            };
            patch.text += open;
            print(group.stream(), source, patch);
            patch.text += close;
            continue;
        }
        let (text, range): (_, Range<usize>) = (token.to_string(), token.span().byte_range());
        if source
            .get(range.clone())
            .is_some_and(|written| !written.is_empty() && written != text)
        {
            patch.pointers.push((patch.text.len(), range));
        }
        patch.text += &text;
        if !matches!(&token, TokenTree::Punct(it) if it.spacing() == Spacing::Joint) {
            patch.text.push(' ');
        }
    }
}

fn chain(program: &Program, function: &Probed<'_>, sources: &Sources) -> Option<Chain> {
    let chain = program.chain(function.id).filter(|_| function.has_probes)?;
    let excerpt = |link: &torchpass_lints::Link| {
        let file = &sources.files[sources.file_of(link.span)?];
        Some(Excerpt::new(
            &file.path,
            &file.text,
            &link.span.byte_range(),
        ))
    };
    let first = chain.links.first()?.caller.clone();
    Some(Chain {
        function: function.signature.ident.span().byte_range().start
            ..function.body.brace_token.span.close().byte_range().end,
        is_of_a_step: chain.subject == Subject::Steps,
        origin: chain.origin.to_owned(),
        functions: [first]
            .into_iter()
            .chain(chain.links.iter().map(|it| it.callee.clone()))
            .collect(),
        calls: chain.links.iter().map(excerpt).collect::<Option<_>>()?,
    })
}
