//! The demo: real processes play on loopback, and lose two hosts.

mod record;
mod stage;

use anyhow::ensure;
use torchpass::prelude::*;

use crate::cli::Tuning;
use stage::{Name, Stage};

const PLAY_TIME: Duration = Duration::from_millis(1500);
const COINS_EACH: u64 = 10;

pub fn run(tuning: &Tuning) -> anyhow::Result<()> {
    let mut stage = Stage::new(tuning)?;

    let (command, weather): (&[_], _) = if tuning.fog {
        (&["host", "--fog"], ", in a fog")
    } else {
        (&["host"], "")
    };
    let a = stage.start(command)?;
    stage.say(format!(
        "{a} hosts a game with {} units{weather}",
        tuning.units
    ));
    for _ in 0..3 {
        let ticket = stage.last_ticket(a)?;
        let joiner = stage.start(&["join", &ticket])?;
        stage.say(format!("{joiner} joins"));
    }
    stage.play_for(PLAY_TIME)?;

    let mut coins = drop_coins(&mut stage, a)?;
    stage.say(format!("{a} leaves, while the others drop {coins} coins"));
    stage.leave(a)?;
    let (b, ticks_lost) = await_new_host(&mut stage, a)?;
    ensure!(ticks_lost == 0, "a handover must lose no tick");
    stage.play_for(PLAY_TIME)?;

    let more = drop_coins(&mut stage, b)?;
    coins += more;
    stage.kill(b);
    stage.say(format!(
        "{b} is killed outright, while the others drop {more} coins; they give it {} ms",
        tuning.host_timeout
    ));
    let (c, _) = await_new_host(&mut stage, b)?;

    let old_ticket = stage.last_ticket(a)?;
    let newcomer = stage.start(&["join", &old_ticket])?;
    stage.say(format!(
        "{newcomer} joins, with the last ticket that {a} printed"
    ));
    stage.play_for(PLAY_TIME)?;

    check_survivors(&mut stage, c, coins, tuning)
}

/// Has everyone but the host send requests, which are then in flight as it goes.
fn drop_coins(stage: &mut Stage, host: Name) -> anyhow::Result<u64> {
    let mut coins = 0;
    for player in stage.playing().into_iter().filter(|&name| name != host) {
        for _ in 0..COINS_EACH {
            stage.tell(player, "coin")?;
            coins += 1;
        }
    }
    Ok(coins)
}

/// Reports the migration, and returns the new host and how many ticks were lost.
fn await_new_host(stage: &mut Stage, old: Name) -> anyhow::Result<(Name, u64)> {
    let survivors = stage.playing();
    let change = stage.wait_for("a new host", |record| record.host_change(old, &survivors))?;
    stage.say(format!(
        "{} takes over: play paused for {} ms, ticks lost: {}",
        change.new_host,
        change.pause.as_millis(),
        change.ticks_lost,
    ));
    Ok((change.new_host, change.ticks_lost))
}

fn check_survivors(
    stage: &mut Stage,
    host: Name,
    coins: u64,
    tuning: &Tuning,
) -> anyhow::Result<()> {
    let (survivors, units) = (stage.playing(), tuning.units);
    let last = stage.wait_for("a tick that all survivors hold", |record| {
        // In a fog, only the host can count the units.
        record.last_common_tick(host, &survivors)
    })?;
    let compared = stage.record().compare_digests()?;
    ensure!(last.coins == coins, "{} of {coins} coins count", last.coins);
    ensure!(last.units == units as usize, "{} units remain", last.units);

    let names: Vec<String> = survivors.iter().map(Name::to_string).collect();
    let state = if tuning.fog {
        "round and scores"
    } else {
        "state"
    };
    stage.say(format!(
        "{} hold the same {state} at tick {}: {units} units, all {coins} coins, digest {}",
        names.join(", "),
        last.tick,
        last.digest,
    ));
    stage.say(format!(
        "OK: the digests match on all {compared} ticks that two or more players printed"
    ));
    Ok(())
}
