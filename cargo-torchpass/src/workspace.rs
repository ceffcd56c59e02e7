//! The crates of a workspace that may hold a game's code.

use std::{env, ffi::OsString, fs, io, path::PathBuf};

use anyhow::{Result, anyhow};
use cargo_metadata::{MetadataCommand, Package, Target};
use torchpass_lints::CrateId;

use crate::cli::Check;

#[derive(Hash)]
pub struct Workspace {
    pub root: PathBuf,
    pub target_folder: PathBuf,
    /// Those that depend on torchpass, at any remove within the workspace.
    pub crates: Vec<Member>,
}

/// A library, a program, an example or a test.
#[derive(Hash)]
pub struct Member {
    pub root: PathBuf,
    pub is_test: bool,
    /// False under `metadata.torchpass.lints = false`.
    pub wants_lints: bool,
    pub dependencies: Vec<(String, CrateId)>,
}

/// The cargo that ran us.
pub fn cargo() -> OsString {
    env::var_os("CARGO").unwrap_or_else(|| "cargo".into())
}

impl Workspace {
    /// Makes the target folder as cargo would, which marks it as a cache only if it is the one to make it.
    pub fn create_target_folder(&self) -> io::Result<()> {
        if !self.target_folder.exists() {
            fs::create_dir_all(&self.target_folder)?;
            fs::write(
                self.target_folder.join("CACHEDIR.TAG"),
                "Signature: 8a477f597d28d172789f06886806bc55\n",
            )?;
        }
        Ok(())
    }

    pub fn find(options: &Check) -> Result<Self> {
        let mut command = MetadataCommand::new();
        command.cargo_path(cargo()).no_deps();
        command.other_options(Vec::from_iter(
            options.configs.iter().map(|it| format!("--config={it}")),
        ));
        if let Some(path) = &options.manifest_path {
            command.manifest_path(path);
        }
        let metadata = command.exec().map_err(|error| match error {
            cargo_metadata::Error::CargoMetadata { stderr } => {
                anyhow!("{}", stderr.trim().trim_start_matches("error: "))
            }
            other => other.into(),
        })?;

        let games = games(&metadata.packages);
        if games.is_empty() {
            eprintln!(
                "warning: no package here depends on torchpass, so there is nothing for its lints to check"
            );
        }
        let targets = games
            .iter()
            .flat_map(|&package| package.targets.iter().map(move |target| (package, target)));
        let targets = Vec::from_iter(targets.filter(|(_, it)| {
            !it.is_custom_build() && !it.is_proc_macro() && it.src_path.exists()
        }));
        let target_folder = options.target_folder.as_deref().map_or(
            Ok(metadata.target_directory.clone().into()),
            std::path::absolute,
        )?;
        Ok(Self {
            crates: targets
                .iter()
                .map(|&(package, target)| member(package, target, &targets))
                .collect(),
            root: metadata.workspace_root.into(),
            target_folder,
        })
    }
}

fn games(packages: &[Package]) -> Vec<&Package> {
    const OURS: [&str; 2] = ["torchpass", "bevy_torchpass"];
    let (mut games, mut rest) = (Vec::<&Package>::new(), Vec::from_iter(packages));
    rest.retain(|package| !OURS.contains(&package.name.as_str()));
    loop {
        let is_known =
            |name: &str| OURS.contains(&name) || games.iter().any(|game| game.name == name);
        let found = Vec::from_iter(rest.extract_if(.., |package| {
            package.dependencies.iter().any(|it| is_known(&it.name))
        }));
        if found.is_empty() {
            return games;
        }
        games.extend(found);
    }
}

fn member(package: &Package, target: &Target, all: &[(&Package, &Target)]) -> Member {
    let mut dependencies = Vec::new();
    for (index, &(other, library)) in all.iter().enumerate().filter(|(_, (_, it))| is_library(it)) {
        let declared = package
            .dependencies
            .iter()
            .filter(|it| other.name == it.name && it.path.is_some());
        let own = (other.id == package.id && !is_library(target)).then_some(&library.name);
        let names = declared
            .map(|it| it.rename.as_ref().unwrap_or(&library.name))
            .chain(own);
        dependencies.extend(names.map(|name| (name.replace('-', "_"), CrateId(index))));
    }
    Member {
        root: target.src_path.clone().into(),
        is_test: target.is_test() || target.is_bench(),
        wants_lints: package.metadata["torchpass"]["lints"] != false,
        dependencies,
    }
}

fn is_library(target: &Target) -> bool {
    !(target.is_bin() || target.is_example() || target.is_test() || target.is_bench())
}
