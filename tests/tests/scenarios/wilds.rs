//! A game with views: each player sees what is near their hunter.

use serde::{Deserialize, Serialize};
use torchpass::{Handle, SyncVec, prelude::*, sim::Cluster};

use crate::story::Story;

pub const SIGHT: f32 = 10.0;
/// Out of everyone's sight.
pub const FAR: [f32; 2] = [0.0, 5000.0];
pub const WILDS: Ref<Wilds> = Ref::system();

pub fn game() -> Game {
    Game::new("wilds", "1")
        .system::<Wilds>()
        .component::<Hunter>()
        .component::<Deer>()
        .component::<Antlers>()
        .component::<Cairn>()
}

/// Where the `n`th player to join starts.
pub fn camp(n: usize) -> [f32; 2] {
    [100.0 * n as f32, 0.0]
}

#[derive(Clone, Debug, PartialEq)]
pub enum News {
    Came(ObjectId),
    Left(ObjectId),
    Died(ObjectId),
    Called(String),
}

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Wilds {
    #[sync]
    camps: usize,
    #[sync]
    pub meat: u32,
    #[local]
    pub news: Vec<News>,
    #[local]
    sprites: u64,
}

#[derive(Migratable, Default)]
pub struct Hunter {
    #[sync(owner, location)]
    pub at: [f32; 2],
    #[sync]
    pub quarry: Option<Sprite>,
}

#[derive(Migratable, Default)]
#[migratable(hooks)]
pub struct Deer {
    #[sync(location, smooth, precision = 0.01)]
    pub at: [f32; 2],
    /// In metres a second, along the second axis.
    #[sync]
    pub pace: f32,
    #[sync]
    pub name: String,
    #[sync]
    pub is_hiding: bool,
    #[sync]
    pub tracks: SyncVec<u32>,
    #[sync(hidden)]
    pub meat: u32,
}

#[derive(Migratable, Default)]
pub struct Antlers {
    #[sync(location)]
    pub on: Ref<Deer>,
}

#[derive(Migratable, Default)]
pub struct Cairn {
    #[sync(location)]
    pub tile: (i32, i32),
    #[sync]
    pub stones: u32,
    pub carving: &'static str,
}

#[derive(RewriteRefs, Serialize, Deserialize, Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Sprite(u64);

impl Handle for Sprite {
    fn null() -> Self {
        Self(0)
    }

    fn to_bits(self) -> u64 {
        self.0
    }

    fn from_bits(bits: u64) -> Self {
        Self(bits)
    }
}

#[torchpass::check]
impl MigratableHooks for Wilds {
    fn on_player_joined(&mut self, cx: &mut Context, player: PlayerId) {
        let hunter = cx.spawn(Hunter {
            at: camp(self.camps),
            quarry: None,
        });
        self.camps += 1;
        cx.set_owner(hunter, Some(player), Orphan::Despawn);
        cx.set_view(player, View::around(hunter, SIGHT));
    }

    fn on_host_update(&mut self, cx: &mut Context, dt: Duration) {
        cx.each(|deer: &mut Deer, _| deer.at[1] += deer.pace * dt.as_secs_f32());
    }
}

#[torchpass::methods]
impl Wilds {
    /// Moves some meat from a deer to the store.
    #[rpc(host)]
    pub fn butcher(&mut self, cx: &mut Context, deer: Ref<Deer>) {
        cx.with(deer, |deer, _| deer.meat -= 1);
        self.meat += 1;
    }
}

fn tell(news: News, cx: &mut Context) {
    cx.get_mut(WILDS).expect("systems stay").news.push(news);
}

#[torchpass::check]
#[torchpass(allow(TP001, reason = "the news is this machine's own"))]
impl MigratableHooks for Deer {
    fn is_visible_to(&self, _: &Context, _: PlayerId) -> bool {
        !self.is_hiding
    }

    fn on_spawn(&mut self, cx: &mut Context) {
        let (deer, wilds) = (cx.this::<Self>(), cx.get_mut(WILDS).expect("systems stay"));
        wilds.sprites += 1;
        let sprite = Sprite(wilds.sprites);
        cx.bind_handle(deer, sprite);
        tell(News::Came(deer.id()), cx);
    }

    fn on_despawn(&mut self, cx: &mut Context) {
        let deer = cx.this::<Self>().id();
        tell(
            if cx.has_left_view() {
                News::Left(deer)
            } else {
                News::Died(deer)
            },
            cx,
        );
    }
}

#[torchpass::methods]
impl Deer {
    #[rpc(all, from_host)]
    pub fn bark(&mut self, cx: &mut Context, call: String) {
        tell(News::Called(call), cx);
    }
}

impl Deer {
    pub fn at(at: [f32; 2]) -> Self {
        Self {
            at,
            ..Self::default()
        }
    }
}

pub trait Hunt {
    /// Spawns on whoever hosts.
    fn release<T: Migratable>(&mut self, value: T) -> Ref<T>;
    fn hunter(&mut self, player: PlayerId) -> Ref<Hunter>;
    /// Lets everything arrive, and takes a player's news.
    fn news(&mut self, player: PlayerId) -> Vec<News>;
    fn drive(&mut self, deer: Ref<Deer>, to: [f32; 2]);
}

impl Hunt for Cluster {
    fn release<T: Migratable>(&mut self, value: T) -> Ref<T> {
        self.cx(self.current_host()).spawn(value)
    }

    fn hunter(&mut self, player: PlayerId) -> Ref<Hunter> {
        let cx = self.cx(player);
        let mut hunters = cx.iter::<Hunter>().map(|(hunter, _)| hunter);
        hunters
            .find(|&it| cx.owner(it) == Some(player))
            .expect("a player sees its own")
    }

    fn news(&mut self, player: PlayerId) -> Vec<News> {
        self.settle();
        self.edit(player, WILDS, |wilds| std::mem::take(&mut wilds.news))
    }

    fn drive(&mut self, deer: Ref<Deer>, to: [f32; 2]) {
        self.edit(self.current_host(), deer, |deer| deer.at = to);
    }
}
