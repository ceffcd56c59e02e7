use torchpass::prelude::*;

use crate::{story::*, town::*};

const DECK: &str = "the order of the deck";
const HAND: &str = "four aces and a king";

#[test]
fn a_successor_that_was_no_heir_gets_hidden_state_and_a_late_joiner_never_does() {
    let mut cluster = town();
    let [h, _, _, c] = cluster.start();
    cluster.network().tap(c);
    cluster.edit(h, TOWN, |town| town.secret = DECK.into());
    cluster.settle();
    assert!(!cluster.was_sent(c, DECK));

    cluster.session(h).hand_over(Some(c)).unwrap();
    cluster.await_successor(h);
    let ticket = cluster.ticket(c);
    let j = cluster.join_with(game(), &ticket, Config::default());
    cluster.network().tap(j);
    cluster.run_for(secs(3));

    assert_eq!(cluster.read(c, TOWN, |town| town.secret.clone()), DECK);
    assert!(cluster.was_sent(c, DECK));
    assert_eq!(cluster.read(j, TOWN, |town| town.secret.clone()), "");
    assert!(!cluster.was_sent(j, DECK));
}

#[test]
fn no_byte_of_a_secret_is_sent_to_a_player_who_may_not_have_it() {
    each_way(|going| {
        let mut cluster = town();
        let [h, a, _, _, owner, outsider] = cluster.start();
        let hand = Ref::<Bag>::player(owner);
        let pawn = cluster.spawn_owned(1, owner, Orphan::Despawn);
        let whisper = "meet me at the well";
        for secret in [DECK, HAND, whisper] {
            for player in [owner, outsider] {
                cluster.network().tap(player);
            }
            let host = cluster.current_host();
            match secret {
                DECK => cluster.edit(host, TOWN, |town| town.secret = DECK.into()),
                HAND => cluster.edit(host, hand, |bag| bag.hand = HAND.into()),
                _ => _ = cluster.cx(a).send(pawn, Thing::whisper(whisper.into())),
            }
            cluster.settle();
            if secret == whisper {
                cluster.migrate(going);
            }
            assert_eq!(cluster.was_sent(owner, secret), secret != DECK);
            assert!(!cluster.was_sent(outsider, secret), "{secret}");
        }

        // A snapshot, after the migration, holds no more than the frames did.
        cluster.crash(outsider);
        cluster.restart(outsider);
        let packets = cluster.network().take_tapped(outsider);
        let text: String = packets
            .iter()
            .map(|packet| String::from_utf8_lossy(&packet.bytes))
            .collect();
        assert!(!packets.is_empty() && !text.contains(DECK) && !text.contains(HAND));
        assert_ne!(cluster.current_host(), h);
        assert_eq!(cluster.read(a, TOWN, |town| town.secret.clone()), DECK);
        assert_eq!(cluster.read(owner, hand, |bag| bag.hand.clone()), HAND);
    });
}

#[test]
fn heirs_and_former_hosts_keep_secrets_out_of_their_live_structs() {
    let mut cluster = town();
    let [h, a, b] = cluster.start();
    let hand = Ref::<Bag>::player(b);
    cluster.edit(h, TOWN, |town| town.secret = DECK.into());
    cluster.edit(h, hand, |bag| bag.hand = HAND.into());
    cluster.settle();
    let mut secrets = |player| {
        (
            cluster.read(player, TOWN, |town| town.secret.len()),
            cluster.read(player, hand, |bag| bag.hand.len()),
        )
    };
    assert_eq!([secrets(a), secrets(b)], [(0, 0), (0, HAND.len())]);

    cluster.session(h).hand_over(None).unwrap();
    cluster.await_successor(h);

    assert_eq!(cluster.read(h, TOWN, |town| town.secret.clone()), "");
    assert_eq!(cluster.read(h, hand, |bag| bag.hand.clone()), "");
    assert_eq!(cluster.glimpse(a, &Seen::AfterRestore).secret, DECK);
}

#[test]
fn a_private_field_follows_its_objects_owner() {
    let mut cluster = town();
    let [h, heir, _, c, d] = cluster.start();
    let letter = cluster.cx(h).spawn(Thing {
        note: HAND.into(),
        ..Thing::default()
    });

    for owner in [c, heir, d, c] {
        cluster
            .cx(h)
            .set_owner(letter, Some(owner), Orphan::Unowned);
        cluster.settle();
        for player in [heir, c, d] {
            assert_eq!(
                cluster.read(player, letter, |letter| letter.note == HAND),
                player == owner
            );
        }
    }
}

#[test]
fn playing_on_with_no_heir_left_resets_secrets_and_the_new_host_is_told_first() {
    let mut cluster = town();
    cluster.set_config(|| Config::default().heirs(1));
    let [h, a, b, c, _] = cluster.start();
    let hand = Ref::<Bag>::player(c);
    cluster.edit(h, TOWN, |town| (town.secret, town.coins) = (DECK.into(), 3));
    cluster.edit(h, hand, |bag| bag.hand = HAND.into());
    cluster.settle();

    cluster.crash(a);
    cluster.crash(h);
    cluster.play_on(b);
    assert_eq!(cluster.await_successor(h), b);

    let glimpse = cluster.glimpse(b, &Seen::BecameHost(h));
    assert_eq!(
        (glimpse.hidden_state_lost, &*glimpse.secret, glimpse.coins),
        (true, "", 3)
    );
    let position = |wanted: &Event| {
        cluster
            .events(b)
            .iter()
            .position(|event| event == wanted)
            .unwrap()
    };
    assert!(position(&Event::HiddenStateLost) < position(&Event::AfterRestore));
    assert_eq!(cluster.read(c, hand, |bag| bag.hand.clone()), "");
    assert!(
        cluster
            .session(c)
            .last_migration()
            .unwrap()
            .hidden_state_lost
    );
}
