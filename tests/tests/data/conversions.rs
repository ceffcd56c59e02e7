//! Saved values and timers, in a build whose types have moved on.

use serde::{Deserialize, Serialize};
use torchpass::{Snapshot, StartError, prelude::*};

use crate::support::{game_of, load, read, refusal, saved, settle, skipped, try_load};

mod before {
    use super::*;

    #[derive(Serialize, Deserialize, Clone, Default, PartialEq)]
    pub enum Oven {
        #[default]
        Clay,
        Solar,
    }

    #[derive(Migratable, Default)]
    pub struct Bakery {
        #[sync]
        pub shelves: [u8; 2],
        #[sync]
        pub stove: Oven,
    }

    #[torchpass::methods]
    impl Bakery {
        #[rpc(host)]
        pub fn order(
            &mut self,
            _cx: &mut Context,
            loaves: u32,
            price: u32,
            wrapped: bool,
            day: u8,
        ) {
            _ = (loaves, price, wrapped, day);
        }
    }
}

#[derive(Serialize, Deserialize, Clone, Default, PartialEq, Debug)]
enum Oven {
    #[default]
    Clay,
    Brick,
}

#[derive(Migratable, Default)]
struct Bakery {
    #[sync]
    shelves: [u8; 3],
    #[sync(alias = "stove")]
    oven: Oven,
    #[sync]
    receipt: String,
}

#[torchpass::methods]
impl Bakery {
    #[rpc(host, alias = "order")]
    fn sell(
        &mut self,
        _cx: &mut Context,
        price: u32,
        note: Option<String>,
        loaves: u32,
        day: String,
    ) {
        self.receipt = format!("{loaves} loaves for {price} on {day}, {note:?}");
    }
}

fn old_save() -> Snapshot {
    saved(game_of::<before::Bakery>, |cx| {
        cx.with(Ref::system(), |it: &mut before::Bakery, _| {
            (it.shelves, it.stove) = ([1, 2], before::Oven::Solar);
        });
        cx.send_after(
            Duration::from_millis(100),
            Ref::system(),
            before::Bakery::order(3, 700, true, 5),
        );
    })
}

fn game() -> Game {
    game_of::<Bakery>()
        .convert("Bakery.shelves", |[a, b]: [u8; 2]| [a, b, 9])
        .convert("Bakery.oven", |_: before::Oven| Oven::Brick)
        .convert("Bakery.sell.day", |day: u8| format!("day {day}"))
}

#[test]
fn an_array_that_grew_and_a_variant_that_was_retired_are_converted() {
    assert!(refusal(game_of::<Bakery>, &old_save()).contains("Bakery"));
    let (mut cluster, host) = load(game, &old_save());
    assert_eq!(
        read(&mut cluster, host, |it: &Bakery| (
            it.shelves,
            it.oven.clone()
        )),
        ([1, 2, 9], Oven::Brick)
    );
}

#[test]
fn a_value_that_fits_is_not_converted() {
    let (mut cluster, host) = load(game, &saved(game, |_| {}));
    assert_eq!(
        read(&mut cluster, host, |it: &Bakery| (
            it.shelves,
            it.oven.clone()
        )),
        ([0; 3], Oven::Clay)
    );
}

#[test]
fn a_timers_arguments_go_by_name_into_an_rpc_that_was_renamed() {
    let (mut cluster, host) = load(game, &old_save());
    settle(&mut cluster);
    assert_eq!(
        read(&mut cluster, host, |it: &Bakery| it.receipt.clone()),
        "3 loaves for 700 on day 5, None"
    );
    assert_eq!(skipped(&cluster, host), ["Bakery.sell.wrapped"]);
}

#[test]
fn a_conversion_for_a_field_or_argument_that_the_game_lacks_is_refused() {
    let typos: [fn() -> Game; 3] = [
        || game().convert("Bakry.oven", |it: u8| it),
        || game().convert("Bakery.ovn", |it: u8| it),
        || game().convert("Bakery.sell.dya", |it: u8| it),
    ];
    for game in typos {
        let error = try_load(game, Config::default(), &old_save()).err();
        assert!(matches!(error, Some(StartError::UnknownConversion { .. })));
    }
}
