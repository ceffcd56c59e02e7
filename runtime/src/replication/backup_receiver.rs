//! An heir's end of its backups.

use super::{
    frame::{Frame, FrameAck},
    intake::Intake,
    receiver::{FrameError, FrameReceiver},
};
use crate::{
    codec::Limits,
    ids::{LocalTime, PlayerId, RequestId},
    membership::{Handoff, Packet, PayloadKind, SubscriptionId},
    replica::Replica,
};

pub(crate) struct BackupReceiver {
    intake: Intake,
    receiver: FrameReceiver,
}

/// What an heir must know of the backups that it has taken, though its game sees none of them.
#[derive(Default)]
pub(crate) struct BackupNews {
    /// Calls that were passed to owners.
    pub(crate) forwarded: Vec<(RequestId, PlayerId)>,
    pub(crate) handoff: Option<Handoff>,
    /// More has come of one that is large.
    pub(crate) is_downloading: bool,
}

impl Default for BackupReceiver {
    fn default() -> Self {
        Self {
            intake: Intake::default(),
            receiver: FrameReceiver::new(None),
        }
    }
}

impl BackupReceiver {
    /// Starts afresh, unless the subscription is the same as before.
    pub(crate) fn follow(&mut self, source: Option<(PlayerId, SubscriptionId)>) {
        self.intake.follow(source);
    }

    /// Takes a frame or a piece into the backup that is kept beside `view`.
    pub(crate) fn handle_packet(
        &mut self,
        packet: Packet<'_>,
        view: &mut Replica,
        me: PlayerId,
        limits: &Limits,
    ) -> Result<BackupNews, FrameError> {
        let mut news = BackupNews::default();
        if self.intake.host() != Some(packet.from) {
            return Ok(news);
        }
        let mut next = if packet.kind == PayloadKind::BackupPiece {
            self.intake.handle_piece(&packet.decode(limits)?, limits)?
        } else {
            self.intake.count_whole(&packet.decode(limits)?);
            Some(packet.bytes().to_vec())
        };
        news.is_downloading = self.intake.take_progress().is_some();
        while let Some(bytes) = next {
            let frame: Frame<'_> = packet.with_bytes(&bytes).decode(limits)?;
            // A datagram can overtake the term's first frame.
            let term = frame.version(packet.from).term;
            if !view.is_view() || view.version().is_none_or(|it| it.term != term) {
                break;
            } else if !frame.delta.secrets.are_an_heirs() {
                return Err(FrameError::Implausible);
            }
            let backup = view.backup_mut();
            if let Some(applied) =
                self.receiver
                    .handle_frame(packet.from, &frame, backup, me, limits)?
            {
                self.intake.note_applied();
                news.forwarded.extend(applied.changes.forwarded);
                news.handoff = frame.handoff;
            } else if frame.delta.base > backup.version().map(|it| it.tick) {
                self.intake.keep_if_early(
                    &frame,
                    &bytes,
                    backup.version().filter(|it| it.term == term),
                );
            }
            next = backup
                .version()
                .and_then(|ours| self.intake.poll_early(ours));
        }
        Ok(news)
    }

    /// Call it in each update.
    pub(crate) fn poll_ack(&mut self, view: &Replica, now: LocalTime) -> Option<FrameAck> {
        self.intake
            .poll_ack(false, view.game().filter(|_| view.is_view()), now)
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.intake.is_busy()
    }
}
