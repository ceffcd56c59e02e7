use std::time::Duration;

use super::bench::{Bench, Outcome, STEP};
use crate::{
    ids::Contact,
    membership::Delivery::{self, Reliable, Unreliable},
    net::TransportCapabilities,
};

/// Long enough for what should not happen to show.
const A_WHILE: Duration = Duration::from_secs(1);
const SMALL: usize = Delivery::MAX_UNRELIABLE_BYTES;

type Rule = (&'static str, fn(&mut Bench<'_>) -> Outcome);

pub(super) const ALL: [Rule; 15] = [
    ("its clock keeps time", clock_keeps_time),
    ("a route fits a ticket", |bench| {
        require(
            bench.peer_of(0).is_within_bounds(),
            "it is over `Contact::MAX_ROUTE_BYTES`",
        )
    }),
    ("a dial opens one link", dial_opens_one_link),
    (
        "reliable messages arrive whole, once and in order",
        |bench| {
            let lane = [SMALL].repeat(TransportCapabilities::LANE_BYTES / SMALL);
            deliver(bench, &[&[1, 2], &lane[..], &[1]].concat())
        },
    ),
    ("a message goes to its own player alone", three_players),
    ("the largest unreliable message fits", unreliable_fits),
    ("a message with no link is dropped", no_link_no_message),
    ("any route may be dialled", bad_routes_are_harmless),
    (
        "when two dial each other at once, both keep the same link",
        dials_cross,
    ),
    (
        "a restarted player's link replaces its old one",
        restart_replaces,
    ),
    (
        "a link takes no message before it is reported",
        unreported_is_silent,
    ),
    ("a closed link delivers, and then is silent", close_delivers),
    (
        "shutting down delivers, and takes no new link",
        shut_down_delivers,
    ),
    ("with `bulk`, large messages arrive and are overtaken", bulk),
    ("with `keep_alive`, a busy game is still heard", keep_alive),
];

fn require(holds: bool, flaw: &str) -> Outcome {
    if holds { Ok(()) } else { Err(flaw.into()) }
}

fn clock_keeps_time(bench: &mut Bench<'_>) -> Outcome {
    let mut moves = 0;
    for _ in 0..100 {
        let before = bench.ends[0].transport.now();
        bench.run_for(STEP)?;
        moves += u32::from(bench.ends[0].transport.now() >= before + STEP / 2);
    }
    require(
        moves >= 90,
        "it is slow or coarse, or is not the clock that `wait` waits on",
    )
}

fn three_players(bench: &mut Bench<'_>) -> Outcome {
    bench.connect(0)?;
    bench.add_bystander()?;
    bench.run_for(A_WHILE / 4)?;
    bench.converse(b"between us")?;
    bench.run_for(A_WHILE / 4)?;
    require(
        bench.bystander.iter().all(|it| it.messages.is_empty()),
        "a third player got it",
    )
}

fn dial_opens_one_link(bench: &mut Bench<'_>) -> Outcome {
    bench.connect(0)?;
    bench.converse(b"first")?;
    bench.dial(0);
    bench.dial(1);
    bench.run_for(A_WHILE)?;
    let has_one = bench
        .ends
        .iter()
        .all(|end| end.links_opened == 1 && end.is_linked);
    require(has_one, "another dial replaced the link")
}

fn deliver(bench: &mut Bench<'_>, sizes: &[usize]) -> Outcome {
    bench.connect(0)?;
    let message =
        |(number, &size)| Vec::from_iter((number..number + size).map(|at: usize| (at % 251) as u8));
    let sent = Vec::from_iter(sizes.iter().enumerate().map(message));
    sent.iter().for_each(|it| bench.send(0, Reliable, it));
    bench.until("all of them arriving", |bench| {
        bench.ends[1].messages.len() >= sent.len()
    })?;
    bench.run_for(A_WHILE / 4)?;
    let is_same = bench.ends[1].messages.iter().map(|it| &it[..]).eq(&sent);
    require(is_same, "what arrived is not what was sent")
}

fn unreliable_fits(bench: &mut Bench<'_>) -> Outcome {
    bench.connect(0)?;
    bench.until("one arriving whole", |bench| {
        bench.send(0, Unreliable, &[7; SMALL]);
        bench.ends[1].has(&[7; SMALL])
    })
}

fn no_link_no_message(bench: &mut Bench<'_>) -> Outcome {
    bench.send(0, Reliable, b"too early");
    bench.close(1);
    bench.connect(0)?;
    bench.converse(b"in time")?;
    require(!bench.ends[1].has(b"too early"), "it came on a later link")
}

fn bad_routes_are_harmless(bench: &mut Bench<'_>) -> Outcome {
    let key = bench.peer_of(0).key();
    for route in [Vec::new(), vec![0], vec![0xff; Contact::MAX_ROUTE_BYTES]] {
        bench.ends[0].transport.dial(&Contact::new(key, route));
    }
    bench.connect(0)?;
    bench.converse(b"found")
}

fn dials_cross(bench: &mut Bench<'_>) -> Outcome {
    bench.dial(0);
    bench.dial(1);
    bench.run_for(A_WHILE)?;
    bench.until("a link opening at both ends", |bench| {
        bench.ends.iter().all(|end| end.is_linked)
    })?;
    bench.converse(b"one link")
}

fn restart_replaces(bench: &mut Bench<'_>) -> Outcome {
    bench.connect(0)?;
    // Either end may be the one that decides between two links.
    for (end, word) in [(0, b"once"), (1, b"more")] {
        let _hung = bench.restart(end);
        bench.connect(end)?;
        bench.converse(word)?;
    }
    Ok(())
}

fn unreported_is_silent(bench: &mut Bench<'_>) -> Outcome {
    bench.connect(0)?;
    let _hung = bench.restart(1);
    // For a transport that opens links on a thread of its own.
    bench.ends[0].is_busy = true;
    bench.dial(1);
    bench.run_for(A_WHILE / 2)?;
    bench.send(0, Reliable, b"for the old link");
    bench.ends[0].is_busy = false;
    bench.until("the new link opening", |bench| {
        bench.dial(1);
        bench.ends[1].is_linked && bench.ends[0].links_opened > 1
    })?;
    bench.converse(b"for the new")?;
    require(
        !bench.ends[1].has(b"for the old link"),
        "one for the link that it replaced came on it",
    )
}

fn close_delivers(bench: &mut Bench<'_>) -> Outcome {
    bench.connect(0)?;
    bench.send(1, Reliable, b"too late");
    bench.send(0, Reliable, b"goodbye");
    bench.close(0);
    hears_goodbye(bench)?;
    bench.connect(0)?;
    bench.converse(b"again")?;
    require(
        !bench.ends[0].has(b"too late"),
        "a message came on a later link",
    )
}

fn shut_down_delivers(bench: &mut Bench<'_>) -> Outcome {
    bench.connect(0)?;
    bench.send(0, Reliable, b"goodbye");
    bench.ends[0].transport.shut_down();
    bench.ends[0].is_linked = false;
    hears_goodbye(bench)?;
    bench.dial(1);
    bench.run_for(A_WHILE)?;
    require(bench.ends[0].links_opened == 1, "it took a new link")
}

fn hears_goodbye(bench: &mut Bench<'_>) -> Outcome {
    bench.until("the other end being told", |bench| {
        bench.ends[1].links_lost > 0
    })?;
    require(bench.ends[1].has(b"goodbye"), "the last message was lost")
}

fn bulk(bench: &mut Bench<'_>) -> Outcome {
    if !bench.ends[0].transport.capabilities().bulk {
        return Ok(());
    }
    deliver(bench, &[Delivery::MAX_STRANGER_BYTES + 1, 2 << 20, 1])?;
    bench.ends[1].messages.clear();
    let large = vec![1; 2 << 20];
    bench.send(0, Reliable, &large);
    let (mut steps, mut silent_steps) = (0, 0);
    bench.until("the large one arriving", |bench| {
        bench.send(0, Unreliable, b"pulse");
        steps += 1;
        silent_steps += u32::from(bench.ends[1].messages.is_empty());
        bench.ends[1].has(&large)
    })?;
    // A wait that is as short as a round trip shows nothing.
    require(
        silent_steps <= 40.max(steps / 2),
        "an unreliable message waited for it",
    )
}

fn keep_alive(bench: &mut Bench<'_>) -> Outcome {
    if !bench.ends[0].transport.capabilities().keep_alive {
        return Ok(());
    }
    bench.connect(0)?;
    bench.ends[0]
        .transport
        .keep_alive(b"alive"[..].into(), A_WHILE / 10);
    bench.ends[0].is_busy = true;
    bench.until("ten signs of life", |bench| {
        bench.ends[1].messages.len() + bench.ends[1].times_heard >= 10
    })
}
