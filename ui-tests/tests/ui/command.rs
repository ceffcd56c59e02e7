//! `cargo torchpass`, installed and run on workspaces of its own.

use std::{collections::BTreeSet, fs};

use serde_json::Value;

use crate::{scratch::Workspace, warnings::marked_in};

/// A file, a line, and the code of a lint. A message that is not a lint has its own text for a code.
type Warning = (String, usize, String);

/// Two crates: `rules`, and a `client` that depends on nothing else.
fn dungeon(name: &str) -> Workspace {
    let workspace = Workspace::new(name);
    workspace.add("rules", "torchpass", "");
    workspace.edit(
        "rules/Cargo.toml",
        "[dependencies]",
        "[features]\nsiege = []\n[dependencies]",
    );
    workspace.add_with("client", "rules.path = '../rules'", "");
    workspace.copy("games/dungeon", ".");
    workspace
}

fn marked(workspace: &Workspace) -> Vec<Warning> {
    let in_file = |(file, text): (String, String)| {
        marked_in(&text)
            .into_iter()
            .map(move |(line, code)| (file.clone(), line, code))
    };
    workspace.files().into_iter().flat_map(in_file).collect()
}

fn diagnostics(workspace: &Workspace, options: &str) -> Vec<Value> {
    let output = workspace.run(format!("torchpass check --message-format=json {options}").trim());

    let lines = output
        .stdout
        .split(|&byte| byte == b'\n')
        .filter(|line| !line.is_empty());
    let messages = lines.map(|line| serde_json::from_slice::<Value>(line).unwrap());
    let diagnostics = Vec::from_iter(
        messages
            .filter(|it| it["reason"] == "compiler-message")
            .map(|it| it["message"].clone()),
    );
    let said = String::from_iter(diagnostics.iter().filter_map(|it| it["rendered"].as_str()));
    assert!(
        output.status.success(),
        "{said}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    diagnostics
}

fn given(workspace: &Workspace, options: &str) -> Vec<Warning> {
    let warning = |it: Value| {
        let (span, code) = (
            &it["spans"][0],
            it["code"]["code"]
                .as_str()
                .filter(|it| it.starts_with("TP")),
        );
        let file = span["file_name"]
            .as_str()
            .unwrap_or_default()
            .replace('\\', "/");
        (
            file,
            span["line_start"].as_u64().unwrap_or(0) as usize,
            code.unwrap_or(it["rendered"].as_str().unwrap()).to_owned(),
        )
    };
    let mut warnings = Vec::from_iter(diagnostics(workspace, options).into_iter().map(warning));
    warnings.sort();
    warnings
}

#[test]
fn calls_and_wrappers_are_followed_across_files_and_crates() {
    let workspace = dungeon("dungeon");
    assert_eq!(given(&workspace, ""), marked(&workspace));

    let mut with_tests = given(&workspace, "--all-targets");
    with_tests.dedup();
    assert_eq!(with_tests, marked(&workspace));
}

#[test]
fn bevy_systems_are_judged_by_how_they_are_added() {
    let workspace = Workspace::new("swarm");
    workspace.add_with_bevy("swarm", "");
    workspace.copy("games/swarm", "swarm");
    let systems = "
        use bevy::prelude::*;
        fn count(mut runs: Local<u32>) { *runs += 1 } //~ TP010
        pub fn plugin(app: &mut App) { app.add_systems(Update, count.run_if(bevy_torchpass::is_host)); }";
    workspace.add_with_bevy("plugin_only", systems);
    workspace.edit("plugin_only/Cargo.toml", "\ntorchpass =", "\n# torchpass =");
    assert_eq!(given(&workspace, ""), marked(&workspace));
}

#[test]
fn it_finds_without_attributes_what_a_build_finds_with_them() {
    let workspace = Workspace::new("same_rules");
    workspace.add_with_bevy("cases", "");
    for folder in ["lints", "lints/quiet", "pass"] {
        for path in fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
        {
            if path.extension().is_some_and(|it| it == "rs") {
                let mut source = fs::read_to_string(&path)
                    .unwrap()
                    .replace("//~ TP008", "")
                    .replace("#![deny(warnings)]", "");
                if !source.contains("#[torchpass(allow") {
                    source = source.replace("#[torchpass::check]", "");
                }
                workspace.write(
                    format!("cases/src/bin/{}", path.file_name().unwrap().display()),
                    &source,
                );
            }
        }
    }
    // Two helpers that only the host calls are out of a macro's sight.
    workspace.edit(
        "cases/src/bin/helpers.rs",
        "self.shown += 1;",
        "self.shown += 1; //~ TP001",
    );
    workspace.edit(
        "cases/src/bin/tp006_async_work.rs",
        "  tokio::spawn(async {})\n    }",
        "  tokio::spawn(async {}) //~ TP006\n    }",
    );
    let (given, marked) = (given(&workspace, "--keep-going"), marked(&workspace));
    let only_in = |these: &[Warning], those: &[Warning]| {
        Vec::from_iter(these.iter().filter(|it| !those.contains(it)).cloned())
    };
    assert!(
        given == marked,
        "missed {:?}, and gave {:?}",
        only_in(&marked, &given),
        only_in(&given, &marked)
    );
}

#[test]
fn a_warning_has_its_place_its_fix_and_its_chain() {
    let workspace = dungeon("rendering");
    let said = workspace
        .cargo("torchpass check")
        .unwrap()
        .replace('\\', "/");
    let expected = fs::read_to_string("games/chain.stderr").unwrap();
    assert!(said.contains(&expected), "{said}");

    let short = workspace
        .cargo("torchpass check --message-format short")
        .unwrap()
        .replace('\\', "/");
    let lines = Vec::from_iter(short.lines().filter(|line| line.contains("[TP0")));
    assert_eq!(lines.len(), marked(&workspace).len());
    assert!(
        lines
            .iter()
            .any(|it| it.starts_with("rules/src/waves.rs:8:25: warning[TP001]: host-only code")),
        "{short}"
    );

    let all = diagnostics(&workspace, "");
    let warning = all
        .iter()
        .find(|it| it["spans"][0]["line_start"] == 8 && it["spans"][0]["column_start"] == 25)
        .unwrap();
    let [start, end] =
        ["byte_start", "byte_end"].map(|it| warning["spans"][0][it].as_u64().unwrap() as usize);
    assert_eq!(
        &fs::read_to_string("games/dungeon/rules/src/waves.rs").unwrap()[start..end],
        "wave"
    );
    assert_eq!(warning["children"][0]["spans"].as_array().unwrap().len(), 2);
    assert_eq!(warning["children"][1]["level"], "help");
}

#[test]
fn cargos_options_choose_what_is_checked() {
    let workspace = dungeon("options");
    let mut expected = marked(&workspace);
    expected.retain(|(file, ..)| file.starts_with("rules"));
    assert_eq!(
        given(&workspace, "--manifest-path rules/Cargo.toml"),
        expected
    );

    expected.push(("rules/src/siege.rs".to_owned(), 2, "TP001".to_owned()));
    expected.sort();
    assert_eq!(given(&workspace, "-p rules --features siege"), expected);

    workspace.add_line("rules", "[package]", "metadata.torchpass.lints = false");
    assert_eq!(given(&workspace, "-p rules"), []);
}

#[test]
fn a_crate_is_found_by_any_path() {
    let workspace = dungeon("paths");
    workspace.edit(
        "rules/Cargo.toml",
        "[features]",
        "[lib]\npath = './../client/../rules/src/lib.rs'\n[features]",
    );
    let lines = |all: Vec<Warning>| {
        BTreeSet::from_iter(all.into_iter().map(|(_, line, code)| (line, code)))
    };
    assert_eq!(lines(given(&workspace, "")), lines(marked(&workspace)));
}

#[test]
fn a_denied_lint_fails_every_run_and_an_allowed_one_is_gone() {
    let workspace = dungeon("levels");
    workspace.cargo("torchpass check").unwrap();
    for options in [
        "--deny warnings",
        "--deny warnings",
        "-- -D warnings",
        "-DTP007",
    ] {
        let said = workspace
            .cargo(&format!("torchpass check {options}"))
            .unwrap_err();
        assert!(said.contains("error[TP007]"), "{said}");
        assert_eq!(
            said.contains("warning[TP001]"),
            options == "-DTP007",
            "{said}"
        );
    }
    let said = workspace
        .cargo("torchpass check --deny TP004 --allow TP001,tp2")
        .unwrap();
    assert!(
        said.contains("warning[TP007]") && !said.contains("TP001") && !said.contains("TP002"),
        "{said}"
    );
    let said = workspace.cargo("torchpass check --deny TP099").unwrap_err();
    assert!(said.contains("there is no lint `TP099`"), "{said}");
}

#[test]
fn a_crate_that_denies_warnings_denies_ours() {
    let workspace = dungeon("denial");
    workspace.edit(
        "client/src/lib.rs",
        "use rules::{",
        "#![deny(missing_abi, warnings)] use rules::{",
    );
    let said = workspace.cargo("torchpass check").unwrap_err();
    assert!(
        said.contains("error[TP001]") && said.contains("warning[TP007]"),
        "{said}"
    );

    workspace.edit(
        "rules/Cargo.toml",
        "[features]",
        "[lints.rust]\nwarnings = 'deny'\n[features]",
    );
    assert!(
        workspace
            .cargo("torchpass check")
            .unwrap_err()
            .contains("error[TP007]")
    );
}

#[test]
fn it_changes_no_file_and_nothing_is_checked_twice() {
    let workspace = dungeon("caching");
    let built = workspace.cargo("check").unwrap();
    let files = workspace.files();
    let first = workspace.cargo("torchpass check").unwrap();
    assert!(
        first.contains("Checking rules") && !first.contains("Checking torchpass"),
        "{first}"
    );

    let ours = |said: &str| {
        Vec::from_iter(
            said.lines()
                .filter(|it| it.starts_with("warning"))
                .map(str::to_owned),
        )
    };
    for (command, earlier) in [("torchpass check", first), ("check", built)] {
        let again = workspace.cargo(command).unwrap();
        assert!(!again.contains("Checking"), "{again}");
        assert_eq!(ours(&again), ours(&earlier));
    }
    assert_eq!(workspace.files(), files);
}

#[test]
fn a_new_call_in_one_crate_changes_the_warnings_of_another() {
    let workspace = dungeon("edits");
    assert_eq!(given(&workspace, ""), marked(&workspace));
    workspace.edit(
        "client/src/lib.rs",
        "    rumble(horde);",
        "    rumble(horde); rules::next_wave(horde);",
    );
    let mut expected = marked(&workspace);
    expected.retain(|(file, line, _)| (file.as_str(), *line) != ("rules/src/waves.rs", 8));
    assert_eq!(given(&workspace, ""), expected);

    // A module that was missing has its calls seen once it is there.
    workspace.edit("client/src/lib.rs", "rules::next_wave(horde);", "");
    workspace.edit(
        "client/src/lib.rs",
        "use rules::{",
        "pub mod menu; use rules::{",
    );
    workspace.cargo("torchpass check").unwrap_err();
    workspace.write(
        "client/src/menu.rs",
        "pub fn preview(it: &mut rules::Horde) { rules::next_wave(it) }",
    );
    assert_eq!(given(&workspace, ""), expected);
}

#[test]
fn a_crate_that_does_not_compile_gets_the_compilers_errors() {
    let workspace = dungeon("broken");
    let errors = |said: String| said[said.find("error").unwrap()..].to_owned();

    for (right, wrong) in [
        ("horde.wave += 10", "horde.weve += 10"),
        ("horde.weve += 10", "horde.wave += ("),
    ] {
        workspace.edit("rules/src/waves.rs", right, wrong);
        let ours = errors(workspace.cargo("torchpass check").unwrap_err());

        assert_eq!(ours, errors(workspace.cargo("check").unwrap_err()));
    }
}

#[test]
fn files_that_windows_saved_get_the_same_warnings() {
    let workspace = dungeon("two words");
    for (file, text) in workspace
        .files()
        .into_iter()
        .filter(|(file, _)| file.ends_with(".rs"))
    {
        workspace.write(file, &format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    assert_eq!(given(&workspace, ""), marked(&workspace));
}

#[test]
fn a_function_that_cannot_be_probed_is_named_and_the_rest_are_checked() {
    // A constant with the name of a probe's variable breaks the probe.
    let source = "
        use torchpass::prelude::*;
        #[derive(Migratable, Default)]
        pub struct Round { wave: u32 }
        pub fn odd(round: &mut Round, cx: &Context) {
            const __torchpass_subject: u8 = 0;
            if cx.is_host() { round.wave = __torchpass_subject.into() }
        }
        pub fn usual(round: &mut Round, cx: &Context) {
            if cx.is_host() { round.wave = 1 }
        }";
    let workspace = Workspace::new("gap");
    workspace.add("gap", "torchpass", source);
    let said = workspace.cargo("torchpass check").unwrap();
    assert!(
        said.contains("warning: torchpass could not check `odd`") && said.contains("lib.rs:10:"),
        "{said}"
    );
    let said = workspace.cargo("torchpass check --deny TP007").unwrap_err();
    assert!(
        said.contains("error: torchpass could not check `odd`"),
        "{said}"
    );
}

#[test]
fn a_target_folder_that_it_makes_is_marked_as_a_cache() {
    let workspace = Workspace::new("target_folder");
    workspace.add_with("plain", "", "");
    let said = workspace
        .cargo("torchpass check --target-dir plain/built")
        .unwrap();
    assert!(
        said.contains("no package here depends on torchpass"),
        "{said}"
    );
    assert!(workspace.has("plain/built/CACHEDIR.TAG") && workspace.has("plain/built/torchpass"));
}

#[test]
fn every_code_is_explained_by_its_own_section() {
    let workspace = Workspace::new("explain");
    let say = |arguments: &str| String::from_utf8(workspace.run(arguments).stdout).unwrap();
    let all = say("torchpass explain");
    for code in torchpass_lints::Lint::ALL.map(|it| it.to_string()) {
        let text = say(&format!("torchpass explain {code}"));
        let (headline, section) = text.split_once('\n').unwrap();
        assert!(
            headline.starts_with(&code) && all.contains(headline),
            "{text}"
        );
        assert_eq!(
            Vec::from_iter(marked_in(section).into_iter().map(|it| it.1)),
            [code]
        );
    }
    assert_eq!(
        say("torchpass check --explain warning[tp4]:"),
        say("torchpass explain TP004")
    );
}
