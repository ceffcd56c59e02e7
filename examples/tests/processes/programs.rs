//! The programs that run to an end by themselves.

use std::{
    io::{self, BufRead, BufReader},
    process::{Command, Stdio},
    thread,
};

use crate::bot::{ARENA, eventually, exit_of, signal};

#[track_caller]
fn assert_tells(program: &str, arguments: &[&str], story: &[&str]) {
    let output = Command::new(program).args(arguments).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{printed}{complaint}");
    let mut lines = printed.lines();
    for step in story {
        let is_told = lines.any(|line| line.contains(step));
        assert!(is_told, "`{step}` is missing or out of order:\n{printed}");
    }
}

#[test]
fn the_demo_survives_a_leave_and_a_kill() {
    let story = [
        "A hosts",
        "A leaves",
        "ticks lost: 0",
        "is killed",
        "takes over",
        "E joins",
        "20 units, all 50 coins",
        "OK",
    ];
    assert_tells(ARENA, &["--units=20"], &story);
}

#[test]
fn the_demo_leaves_no_process_behind_when_interrupted_or_killed() {
    for name in ["INT", "KILL"] {
        let mut command = Command::new(ARENA);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut demo = command.arg("--units=20").spawn().unwrap();
        let mut timeline = BufReader::new(demo.stdout.take().unwrap()).lines();
        assert!(timeline.any(|line| line.unwrap().contains("C joins")));

        signal(&demo, name);
        assert!(!exit_of(&mut demo).success());
        // The bots share the demo's standard error, so it ends when the last of them does.
        let mut stderr = demo.stderr.take().unwrap();
        let reader = thread::spawn(move || io::copy(&mut stderr, &mut io::sink()));
        eventually(|| {
            reader
                .is_finished()
                .then_some(())
                .ok_or("a bot runs on".into())
        });
    }
}

#[test]
fn the_card_game_deals_on_from_the_hidden_deck() {
    let story = [
        "North sees  40",
        "East sees   ?",
        "crashes",
        "East sees   39",
        "South drew",
    ];
    assert_tells(env!("CARGO_BIN_EXE_cards"), &[], &story);
}

#[test]
fn a_hand_written_type_gets_its_hooks_in_order() {
    let story = [
        "A  on_lost_host",
        "B  on_after_restore",
        "B  on_became_host",
        "C  on_host_changed",
        "B crashes",
        "A  on_after_restore",
        "A  on_became_host",
        "A  on_player_left",
        "C  on_host_changed",
        "bang",
    ];
    assert_tells(env!("CARGO_BIN_EXE_by-hand"), &[], &story);
}

#[test]
fn a_hecs_world_follows_the_hunt_through_a_crash() {
    let story = [
        "B sees 2 alive; the wolf hunts Shaun (2v1)",
        "C sees 2 alive; the wolf hunts Shaun (3v1)",
        "crashes",
        "B sees 1 alive; the wolf rests, at 120",
        "C sees 1 alive; the wolf rests, at 120",
    ];
    assert_tells(env!("CARGO_BIN_EXE_hecs"), &[], &story);
}

#[test]
fn the_shooter_hits_what_it_saw_under_two_hosts() {
    assert_tells(
        env!("CARGO_BIN_EXE_shooter"),
        &[],
        &[
            "tracers 1",
            "is killed",
            "tracers 1",
            "5 shots and 5 hits; 0 corrections",
        ],
    );
}
