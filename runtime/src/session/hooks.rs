use std::{any::TypeId, time::Duration};

use super::{context::Context, objects::HookKind};
use crate::{ids::PlayerId, replica::LeaveReason};

/// Defines the trait, and the [`Hook`] that calls each of its methods on a value of any type.
macro_rules! hooks {
    ($($(#[$doc:meta])* $variant:ident => fn $method:ident($($arg:ident: $ty:ty as $held:ty),*);)*) => {
        /// What a type does as the game goes on. Every hook is optional, and costs nothing unless
        /// it is overridden.
        ///
        /// The derive implements this with no hooks, unless the type says `#[migratable(hooks)]`.
        /// While a hook runs its value is lent out, so use `self` rather than asking `cx` for it.
        /// Each hook has an [`Event`](crate::Event) twin.
        #[diagnostic::on_unimplemented(
            message = "`{Self}` does not implement `MigratableHooks`",
            note = "write `impl MigratableHooks for {Self} {{}}`, or let the derive do it by \
                    removing `hooks` from `#[migratable(..)]`"
        )]
        #[allow(unused_variables, reason = "the names document the arguments")]
        pub trait MigratableHooks: 'static {
            $(
                $(#[$doc])*
                fn $method(&mut self, cx: &mut Context<'_>, $($arg: $ty),*) {
                    cx.world.mark_hook_absent(TypeId::of::<Self>(), HookKind::$variant);
                }
            )*

            /// On the host, the game's veto on a player's seeing this object, as for stealth or a line of sight.
            ///
            /// It is asked in each tick, for each player whose [view](crate::View) holds the object. It is not
            /// asked about systems, player state, or a player's own objects.
            fn is_visible_to(&self, cx: &Context<'_>, player: PlayerId) -> bool {
                cx.world.objects.hooks.note_default_veto(TypeId::of::<Self>());
                true
            }
        }

        pub(super) enum Hook<'a> {
            $($variant { $($arg: $held),* },)*
        }

        impl Hook<'_> {
            pub(super) fn kind(&self) -> HookKind {
                match self {
                    $(Self::$variant { .. } => HookKind::$variant,)*
                }
            }

            pub(super) fn run<T: MigratableHooks>(&self, value: &mut T, cx: &mut Context<'_>) {
                match *self {
                    $(Self::$variant { $($arg),* } => value.$method(cx, $($arg),*),)*
                }
            }
        }
    };
}

hooks! {
    /// On the first host, once ever: not after a migration, nor when a saved game is loaded.
    SessionStart => fn on_session_start();

    /// On the host, each tick. `dt` is the time since the last: at most a quarter second, and zero
    /// in a [pause](Context::set_paused).
    HostUpdate => fn on_host_update(dt: Duration as Duration);

    /// On the host, when a new player is in and has their state. The first host is one too.
    PlayerJoined => fn on_player_joined(player: PlayerId as PlayerId);

    /// On the host, when a player has gone. Their objects are orphaned afterwards.
    PlayerLeft => fn on_player_left(
        player: PlayerId as PlayerId,
        reason: &LeaveReason as &'a LeaveReason,
        was_host: bool as bool
    );

    /// On the host, in place of `on_player_joined`, when a player is back to their state.
    PlayerRestored => fn on_player_restored(player: PlayerId as PlayerId);

    /// On the host, just before an absent player's state is dropped: the game has asked for that,
    /// their [`rejoin_window`](crate::Config::rejoin_window) is over, or 4,096 others have left since.
    PlayerForgotten => fn on_player_forgotten(player: PlayerId as PlayerId);

    /// On the host, before a handover's last frame, before a save, and every
    /// [`capture_interval`](crate::Config::capture_interval). Copy state that is kept elsewhere,
    /// such as in a physics engine, into synced fields here.
    BeforeCapture => fn on_before_capture();

    /// On the host, after a takeover or a load. Copy that state back out here.
    AfterRestore => fn on_after_restore();

    /// On the new host, after `on_after_restore`. The previous host is still among the players.
    BecameHost => fn on_became_host(previous: PlayerId as PlayerId);

    /// On every machine, when the component appears there, as it does on coming into view. Off the host, the synced fields are
    /// already the host's, and whatever this writes to them is undone, except to one's own owner fields.
    Spawn => fn on_spawn();

    /// On every machine, when the component has been removed, or has [left this player's view](Context::has_left_view).
    Despawn => fn on_despawn();

    /// On everyone but the new host, once its first tick is here.
    HostChanged => fn on_host_changed(previous: PlayerId as PlayerId, new: PlayerId as PlayerId);

    /// On a machine that stops being host, by a handover or by losing a merge.
    LostHost => fn on_lost_host();
}

/// What the derive implements for a type without `#[migratable(hooks)]`. The compiler shows this
/// name to whoever implements [`MigratableHooks`] as well.
#[expect(non_camel_case_types, reason = "it is read as a sentence")]
pub trait forgot_the_attribute_migratable_hooks: 'static {}

#[doc(hidden)]
#[diagnostic::do_not_recommend]
impl<T: forgot_the_attribute_migratable_hooks> MigratableHooks for T {}
