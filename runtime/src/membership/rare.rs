/// Defines [`RarePath`] and the list of all its variants.
macro_rules! rare_paths {
    ($($(#[$doc:meta])* $path:ident,)*) => {
        /// A way of recovering that few games ever need. A simulation counts them, to prove that
        /// each one ran.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) enum RarePath {
            $($(#[$doc])* $path,)*
        }

        impl RarePath {
            pub(crate) const ALL: &[Self] = &[$(Self::$path,)*];
        }
    };
}

rare_paths! {
    ClockJumped,
    HostStalled,
    HostReturned,
    SuccessorFailed,
    /// The successor left before this player heard from it, and named another.
    SuccessorPassedOn,
    HandoverAbandoned,
    ElectedOutOfTurn,
    ElectedByMinority,
    ElectedPassedOver,
    FollowedOtherHost,
    MergeLost,
    Stranded,
    /// A whole machine that was stranded for too long hosted alone.
    StrandedTimedOut,
    /// A player who was leaving took the role, to pass it on.
    HostedToLeave,
    SecretsLost,
/// An heir that had only a view hosted from its backup.
HostedFromBackup,
/// Part of a view waited for bandwidth.
ViewThinned,
    /// A player who was ahead of its new host, or on another side, went back.
    RolledBack,
    /// It was sent only what differed.
    Repaired,
    /// Too few of a frame's shards arrived, and the rest were sent again.
    ChainMended,
    /// That was not worth it or did not help, so the next frame had an earlier base.
    ChainBroken,
    /// A player was told that the term was over, and not sent its last frame.
    LastWord,
    SlowPlayerSkipped,
    RequestsResent,
    RequestUnconfirmed,
    PlayerReplaced,
    PlayerRestored,
    JoinerLostHost,
}

/// How often each has run. Counting is no part of any decision, so it needs no `&mut`.
#[derive(Default)]
pub(crate) struct RarePaths([std::cell::Cell<u64>; RarePath::ALL.len()]);

impl RarePaths {
    pub(crate) fn count(&self, path: RarePath) {
        self.0[path as usize].update(|count| count + 1);
    }

    pub(crate) fn get(&self, path: RarePath) -> u64 {
        self.0[path as usize].get()
    }
}
