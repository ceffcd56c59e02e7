//! A bot's commands, signals and pipes.

use std::{
    collections::HashSet,
    io::{BufRead, BufReader, Write},
    process::Stdio,
    thread,
    time::Duration,
};

use crate::bot::{
    Bot, agree, arena, drop_coins, eventually, exit_of, game_of, signal, take_host, text,
};

#[test]
fn hand_over_passes_the_role_to_the_named_player_and_stays() {
    let mut bots = game_of(3);
    let mut host = take_host(&mut bots);
    let chosen = bots[1].id();
    host.tell(format!("hand-over {chosen}"));

    assert_eq!(bots[1].wait_for("became_host")["previous"], host.id());
    assert_eq!(host.wait_for("host_changed")["new"], chosen);
    assert_eq!(host.all("lost_host").len(), 1);
    bots.push(host);
    let coins = drop_coins(&mut bots);
    agree(&bots, coins);
}

#[test]
fn sigint_and_sigterm_hand_over_and_exit_with_zero() {
    let mut bots = game_of(3);
    for name in ["INT", "TERM"] {
        let mut host = take_host(&mut bots);
        signal(&host.child, name);
        assert_eq!(host.end(), (Some(0), "you left the game".to_owned()));
        agree(&bots, 0);
        assert_eq!(bots[0].wait_for("player_left")["reason"], "left");
    }
}

#[test]
fn commands_wait_for_the_join_and_a_closed_input_plays_on() {
    let host = Bot::host();
    let mut joiner = Bot::spawn(arena(&["join", &host.ticket()]));
    joiner.tell("\u{feff}coin\r\n\n  coin  ");
    joiner.child.stdin = None;

    let bots = [host, joiner];
    agree(&bots, 2);
    assert!(bots[1].all("refused").is_empty());
}

#[test]
fn a_bot_leaves_when_its_output_is_closed() {
    let mut command = arena(&["host"]);
    command.stdin(Stdio::null()).stdout(Stdio::piped());
    let mut host = command.spawn().unwrap();
    let mut output = BufReader::new(host.stdout.take().unwrap());
    output.read_line(&mut String::new()).unwrap();

    drop(output);
    assert_eq!(exit_of(&mut host).code(), Some(0));
}

#[test]
fn each_bad_command_is_refused_and_changes_nothing() {
    let mut bot = Bot::host();
    let stranger = format!("hand-over {}", "a".repeat(32));
    let long = "coin ".repeat(10_000);
    let cases: [(&[u8], &str); 8] = [
        (b"dance", "\"dance\" is not a command"),
        (b"coin 5", "is not a command"),
        (b"leave now", "is not a command"),
        (b"\xff\x1b[2J", "\\u{1b}[2J\" is not a command"),
        (long.as_bytes(), "too long"),
        (b"hand-over bob", "32 hexadecimal digits"),
        (stranger.as_bytes(), "not one of the others"),
        (b"hand-over", "nobody to hand over to"),
    ];
    for (index, (command, expected)) in cases.into_iter().enumerate() {
        bot.tell(command);
        let refusal = eventually(|| {
            bot.all("refused")
                .get(index)
                .cloned()
                .ok_or(expected.into())
        });
        assert!(text(&refusal["reason"]).contains(expected), "{refusal}");
    }
    assert_eq!(agree(&[bot], 0)["epoch"], 1);
}

#[test]
fn the_digest_follows_the_units_as_they_move() {
    let bots = game_of(1);
    let ticks = bots[0].all("tick");
    let digests: HashSet<String> = ticks.iter().map(|tick| text(&tick["digest"])).collect();
    assert!(digests.len() > ticks.len() / 2, "{digests:?}");
}

#[test]
fn a_slow_reader_still_gets_the_last_line() {
    let mut command = arena(&["host"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut host = command.spawn().unwrap();
    // Each is refused, in more lines than a pipe holds.
    let commands = "?\n".repeat(5000) + "leave\n";
    host.stdin
        .take()
        .unwrap()
        .write_all(commands.as_bytes())
        .unwrap();

    let lines = BufReader::new(host.stdout.take().unwrap()).lines();
    let last = lines
        .inspect(|_| thread::sleep(Duration::from_millis(2)))
        .last();

    assert!(last.unwrap().unwrap().contains(r#""event":"ended""#));
    assert_eq!(exit_of(&mut host).code(), Some(0));
}
