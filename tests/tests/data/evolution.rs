//! A later build loads what an earlier one saved.

use torchpass::{Snapshot, prelude::*};

use crate::support::{game_of, load, read, refusal, saved, skipped};

mod first {
    use serde::{Deserialize, Serialize};
    use torchpass::prelude::*;

    #[derive(Serialize, Deserialize, Clone, Default, PartialEq)]
    pub enum Class {
        #[default]
        Knight,
        Mage,
    }

    #[derive(Serialize, Deserialize, Clone, Default, PartialEq)]
    pub struct Stats {
        pub strength: u8,
        pub luck: u8,
        pub class: Class,
    }

    #[derive(Migratable, Default)]
    pub struct Hero {
        #[sync]
        pub hp: u8,
        #[sync]
        pub mana: u8,
        #[sync]
        pub title: String,
        #[sync]
        pub stats: Vec<Stats>,
    }

    #[torchpass::methods]
    impl Hero {
        #[rpc(host)]
        pub fn heal(&mut self, _cx: &mut Context, by: u8) {
            self.hp += by;
        }
    }

    #[derive(Migratable, Default)]
    pub struct Ghost;

    pub fn game() -> Game {
        Game::new("data", "1").system::<Hero>().component::<Ghost>()
    }
}

mod second {
    use serde::{Deserialize, Serialize};
    use torchpass::prelude::*;

    #[derive(Serialize, Deserialize, Clone, PartialEq, Debug)]
    pub enum Class {
        #[serde(alias = "Mage")]
        Wizard,
        Thief,
        Knight,
    }

    #[derive(Serialize, Deserialize, Clone, PartialEq, Debug)]
    pub struct Stats {
        pub class: Class,
        #[serde(default)]
        pub wit: u8,
        #[serde(alias = "strength")]
        pub might: f32,
    }

    #[derive(Migratable, Clone, PartialEq, Debug)]
    #[migratable(alias = "Hero")]
    pub struct Champion {
        #[sync]
        pub stats: Vec<Stats>,
        #[sync]
        pub speed: u8,
        #[sync(hidden)]
        pub title: Option<String>,
        #[sync(alias = "life", alias = "hp")]
        pub health: i64,
    }

    impl Default for Champion {
        fn default() -> Self {
            Self {
                stats: Vec::new(),
                speed: 5,
                title: None,
                health: 0,
            }
        }
    }

    #[derive(Migratable, Default)]
    pub struct Weather(#[sync] pub u8);

    #[derive(Migratable, Default)]
    pub struct Pockets(#[sync] pub u8);

    pub fn game() -> Game {
        let game = Game::new("data", "2").system::<Weather>();
        game.system::<Champion>().player::<Pockets>()
    }
}

fn first_save() -> Snapshot {
    saved(first::game, |cx| {
        let stats = vec![first::Stats {
            strength: 3,
            luck: 4,
            class: first::Class::Mage,
        }];
        let hero = first::Hero {
            hp: 70,
            mana: 9,
            title: "Sir".into(),
            stats,
        };
        *cx.get_mut(Ref::system()).unwrap() = hero;
        cx.spawn(first::Ghost);
        cx.send_after(
            Duration::from_secs(9),
            Ref::system(),
            first::Hero::heal(200),
        );
    })
}

#[test]
fn fields_and_types_can_be_added_removed_reordered_renamed_and_widened() {
    let snapshot = first_save();
    assert_eq!(
        (snapshot.game(), snapshot.version()),
        ("data".into(), "1".into())
    );
    let (mut cluster, host) = load(second::game, &snapshot);

    let expected = second::Champion {
        stats: vec![second::Stats {
            class: second::Class::Wizard,
            wit: 0,
            might: 3.0,
        }],
        speed: 5,
        title: Some("Sir".into()),
        health: 70,
    };
    assert_eq!(read(&mut cluster, host, second::Champion::clone), expected);
    assert_eq!(
        skipped(&cluster, host),
        ["Ghost", "Hero.heal()", "Hero.mana", "Hero.stats.luck"]
    );

    let joiner = cluster.join();
    assert_eq!(read(&mut cluster, joiner, |it: &second::Weather| it.0), 0);
    // The player who saved has the new state too, for when they come back.
    assert_eq!(cluster.cx(joiner).iter::<second::Pockets>().count(), 3);
}

#[test]
fn a_value_that_does_not_fit_its_new_type_is_refused_by_name() {
    #[derive(Migratable, Default)]
    struct Hero {
        #[sync]
        hp: bool,
    }
    assert_eq!(
        refusal(game_of::<Hero>, &first_save()),
        "bad value in `Hero`: `hp`: invalid type: integer `70`, expected a boolean"
    );
}

#[test]
fn a_new_nested_field_without_a_default_is_refused_with_the_fix() {
    #[derive(serde::Serialize, serde::Deserialize, Clone, PartialEq)]
    struct Stats {
        wit: u8,
    }
    #[derive(Migratable, Default)]
    struct Hero {
        #[sync]
        stats: Vec<Stats>,
    }
    assert_eq!(
        refusal(game_of::<Hero>, &first_save()),
        "bad value in `Hero`: `stats`: `wit` is missing (a new field needs `#[serde(default)]`)"
    );
}

#[test]
fn a_timer_whose_arguments_no_longer_fit_is_refused_before_any_hook_runs() {
    #[derive(Migratable, Default)]
    #[migratable(hooks)]
    struct Hero(#[sync] i8);
    #[torchpass::check]
    impl MigratableHooks for Hero {
        fn on_spawn(&mut self, _: &mut Context) {
            panic!("the game was touched");
        }
    }
    #[torchpass::methods]
    impl Hero {
        #[rpc(host)]
        fn heal(&mut self, _cx: &mut Context, by: i8) {
            self.0 += by;
        }
    }
    let refusal = refusal(game_of::<Hero>, &first_save());
    assert!(
        refusal.contains("`Hero`: `heal()`") && refusal.contains("200"),
        "{refusal}"
    );
}

#[test]
fn an_alias_can_name_a_generic_types_old_arguments() {
    #[derive(Migratable, Default)]
    #[migratable(alias = "Bag<u8>")]
    struct Bag<T>(#[sync] T);

    let fill = |cx: &mut Context| *cx.get_mut(Ref::system()).unwrap() = Bag(7_u8);
    let (mut cluster, host) = load(game_of::<Bag<u16>>, &saved(game_of::<Bag<u8>>, fill));

    assert_eq!(read(&mut cluster, host, |bag: &Bag<u16>| bag.0), 7);
}
