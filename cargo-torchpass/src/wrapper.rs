//! Stands between cargo and the compiler, for one crate of the workspace.

use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

use anyhow::{Context, Result};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use torchpass_lints::{Lint, Message};

use crate::{
    dep_info::DepInfo,
    exit_code,
    invocation::{self, Invocation},
    plan::{Excerpt, Plan},
    report::Report,
    settings::Settings,
    shadow::{Origin, Shadow},
};

/// One error can hide another, so probes that do not build are taken out this many times.
const MAX_ATTEMPTS: usize = 3;

pub fn run(arguments: Vec<OsString>, mut settings: Settings) -> Result<ExitCode> {
    let invocation = Invocation::new(arguments)?;
    let planned = invocation
        .root()
        .and_then(|root| Some((root, settings.plan_path(root).ok()?)));
    let Some((root, plan_path)) = planned.filter(|(_, path)| path.exists()) else {
        return Ok(exit_code(
            invocation
                .unchanged()
                .status()
                .context("cannot run the compiler")?,
        ));
    };
    let status = invocation
        .plain()
        .status()
        .context("cannot run the compiler")?;
    if !status.success() {
        return Ok(exit_code(status));
    }

    let dep_info = DepInfo::read(invocation.dep_info_path()?)?;
    dep_info.extend(&[&plan_path, &env::current_exe()?], settings.reporting())?;
    let plan = Plan::load(&plan_path)?;
    let Some(runtime) = find_runtime(&invocation, &settings.folder)?.filter(|_| plan.wants_lints)
    else {
        return Ok(ExitCode::SUCCESS);
    };

    if plan.denies_warnings || invocation.denies_warnings() {
        settings.levels.denied.extend(Lint::ALL);
    }
    let folder = settings.folder.join(invocation.unit()?);
    // Under a relative root, what has an absolute path is read where it is.
    let files = Vec::from_iter(
        dep_info
            .files()
            .into_iter()
            .filter(|it| it.is_relative() || root.is_absolute()),
    );
    let mut shadow = Shadow::create(
        folder.join("copy"),
        (root.to_owned(), invocation::import(&runtime)),
        plan,
        &files,
    )
    .with_context(|| format!("cannot copy the crate to {}", folder.display()))?;
    let mut compiler = invocation.shadow(&shadow.path_of(root)?, &folder, &runtime);
    let mut report = Report::new(&settings);
    check(&mut shadow, &mut compiler, &mut report)?;
    Ok(report.emit())
}

/// The compiled torchpass that this crate's types come from. Without one, as when it is optional, there are none.
fn find_runtime(invocation: &Invocation, folder: &Path) -> Result<Option<PathBuf>> {
    let note = |unit: &str| folder.join(unit).join("runtime");
    let direct = |name: &str| {
        invocation
            .dependencies()
            .find(|(unit, _)| unit.rsplit_once('-').is_some_and(|it| it.0 == name))
    };
    let found = direct("torchpass")
        .or_else(|| direct("bevy_torchpass"))
        .map(|(_, file)| file.to_string_lossy().into_owned());
    let found = found.or_else(|| {
        invocation
            .dependencies()
            .find_map(|(unit, _)| fs::read_to_string(note(unit)).ok())
    });
    // For a crate that has torchpass only through this one.
    if let Some(file) = &found {
        let unit = invocation.unit()?;
        fs::create_dir_all(folder.join(&unit))?;
        fs::write(note(&unit), file)?;
    }
    Ok(found.map(PathBuf::from))
}

fn check(shadow: &mut Shadow, compiler: &mut Command, report: &mut Report<'_>) -> Result<()> {
    for file in &shadow.plan.files {
        if let Some((range, mistake)) = &file.mistake {
            report.add_gap(
                "this file",
                Some(Excerpt::new(&file.path, &file.text, range)),
                mistake,
            );
        }
    }
    for attempts_left in (0..MAX_ATTEMPTS).rev() {
        let output = compiler.output().context("cannot run the compiler")?;
        let said = String::from_utf8_lossy(&output.stderr);
        let diagnostics = Vec::from_iter(
            said.lines()
                .filter_map(|line| serde_json::from_str::<Diagnostic>(line).ok()),
        );
        if output.status.success() {
            for diagnostic in &diagnostics {
                let mut texts = [diagnostic].into_iter().chain(&diagnostic.children);
                if let Some((message, origin)) = texts
                    .find_map(|it| Message::within(&it.message))
                    .zip(origin_of(diagnostic, shadow))
                {
                    report.add(&message, &origin);
                }
            }
            break;
        }

        let errors = Vec::from_iter(
            diagnostics
                .iter()
                .filter(|it| it.level == DiagnosticLevel::Error),
        );
        let mut broken = Vec::new();
        for error in &errors {
            if let Some(Origin {
                file,
                patch: Some(patch),
                ..
            }) = origin_of(error, shadow)
                && let function = (file.path.clone(), patch.function.clone())
                && !broken.contains(&function)
            {
                let name = format!("`{}`", &file.text[patch.function.clone()]);
                report.add_gap(
                    &name,
                    Some(Excerpt::new(&file.path, &file.text, &patch.function)),
                    &error.message,
                );
                broken.push(function);
            }
        }
        if broken.is_empty() || attempts_left == 0 {
            report.add_gap(
                "this crate",
                None,
                errors.first().map_or(said.trim(), |it| &it.message),
            );
            break;
        }
        shadow.unpatch(&broken)?;
    }
    Ok(())
}

/// Where a diagnostic points, or else where the macro that it points into was called.
fn origin_of<'a>(diagnostic: &Diagnostic, shadow: &'a Shadow) -> Option<Origin<'a>> {
    let primary = diagnostic.spans.iter().find(|it| it.is_primary);
    let mut spans = std::iter::successors(primary, |it| it.expansion.as_ref().map(|it| &it.span));
    spans.find_map(|it| {
        shadow.origin(
            Path::new(&it.file_name),
            it.byte_start as usize..it.byte_end as usize,
        )
    })
}
