//! A card game whose dealer crashes halfway through. The deck is hidden and the hands are private,
//! yet the next host deals on from the same deck.
//!
//! It runs on the simulator, so it opens no socket: `cargo run --bin cards`.
#![deny(warnings)]

use std::fmt;

use serde::{Deserialize, Serialize};
use torchpass::{prelude::*, sim::Cluster};

const NAMES: [&str; 3] = ["North", "East", "South"];
const HAND_SIZE: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Card(u8);

#[derive(Migratable, Default)]
#[migratable(hooks)]
struct Table {
    /// Only the host sees it. Heirs are sent a copy that their game cannot read until they host.
    #[sync(hidden)]
    deck: Vec<Card>,
    #[sync]
    pile: Vec<Card>,
}

#[derive(Migratable, Default)]
struct Hand {
    /// Only its player and the host see it.
    #[sync(private)]
    cards: Vec<Card>,
}

#[torchpass::check]
impl MigratableHooks for Table {
    fn on_session_start(&mut self, _cx: &mut Context) {
        self.deck = (0..52).map(Card).collect();
        fastrand::shuffle(&mut self.deck);
    }

    fn on_player_joined(&mut self, cx: &mut Context, player: PlayerId) {
        if let Some(hand) = cx.get_mut(Ref::<Hand>::player(player)) {
            hand.cards
                .extend((0..HAND_SIZE).map_while(|_| self.deck.pop()));
        }
    }
}

#[torchpass::methods]
impl Table {
    /// Plays a card from the sender's hand, and draws another.
    #[rpc(host)]
    fn play(&mut self, cx: &mut Context, card: Card) -> Result<(), &'static str> {
        let hand = cx
            .get_mut(Ref::<Hand>::player(cx.sender()))
            .filter(|hand| hand.cards.contains(&card))
            .ok_or("that card is not in your hand")?;
        hand.cards.retain(|&held| held != card);
        hand.cards.extend(self.deck.pop());
        self.pile.push(card);
        Ok(())
    }
}

#[torchpass::check]
fn main() {
    let game = || Game::new("cards", "1").system::<Table>().player::<Hand>();
    let mut cluster = Cluster::new(1, game);
    let players @ [north, east, south] = cluster.start();

    println!("North deals, and everyone plays a card.");
    for player in players {
        play_a_card(&mut cluster.cx(player));
    }
    cluster.run_for(Duration::from_secs(1));
    show(&mut cluster, players);
    let mut deck = table(&cluster.cx(north)).deck.clone();
    assert!(table(&cluster.cx(east)).deck.is_empty());
    assert!(hand(&cluster.cx(east), south).is_empty());

    println!("\nNorth crashes just as South plays. East takes over, and the card counts.");
    cluster.crash(north);
    play_a_card(&mut cluster.cx(south));
    cluster.run_until(|cluster| table(&cluster.cx(south)).pile.len() == 4);
    show(&mut cluster, players);

    let top = deck.pop().expect("the deck has 40 cards");
    assert_eq!(hand(&cluster.cx(south), south).last(), Some(&top));
    assert_eq!(table(&cluster.cx(east)).deck, deck);
    println!("\nSouth drew {top}, which was on top of North's deck.");
}

#[torchpass::check]
fn play_a_card(cx: &mut Context) {
    let card = hand(cx, cx.me())[0];
    cx.send(Ref::system(), Table::play(card));
}

/// Prints what each player's own structs hold.
fn show(cluster: &mut Cluster, players: [PlayerId; 3]) {
    let row = |viewer: &str, deck: &str, hands: [String; 3], pile: &str| {
        let [north, east, south] = hands;
        println!("  {viewer:<12}{deck:<6}{north:<10}{east:<10}{south:<10}{pile}");
    };
    row("", "deck", NAMES.map(String::from), "pile");
    for (viewer, name) in players.into_iter().zip(NAMES) {
        if cluster.players().contains(&viewer) {
            let cx = cluster.cx(viewer);
            let Table { deck, pile } = table(&cx);
            let deck = if deck.is_empty() {
                "?".to_owned()
            } else {
                deck.len().to_string()
            };
            let hands = players.map(|player| spread(hand(&cx, player)));
            row(&format!("{name} sees"), &deck, hands, &spread(pile));
        }
    }
}

fn table<'a>(cx: &'a Context) -> &'a Table {
    cx.get(Ref::system()).expect("a system is always there")
}

fn hand<'a>(cx: &'a Context, player: PlayerId) -> &'a [Card] {
    let hand = cx.get(Ref::<Hand>::player(player));
    hand.map_or(&[], |hand| &hand.cards)
}

fn spread(cards: &[Card]) -> String {
    let cards: Vec<String> = cards.iter().map(Card::to_string).collect();
    if cards.is_empty() {
        "?".to_owned()
    } else {
        cards.join(" ")
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rank = b"23456789TJQKA"[usize::from(self.0 % 13)];
        let suit = ['♣', '♦', '♥', '♠'][usize::from(self.0 / 13 % 4)];
        write!(f, "{}{suit}", char::from(rank))
    }
}
