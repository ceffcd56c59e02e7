//! How often members speak, and how long others wait for them.
//!
//! mDNS sends each announcement again 1.1 s later, and no record more than once a second.

use std::time::Duration;

/// Between the beats of a member who publishes the room. Any less, and mDNS would hold some back.
pub(super) const OWNER_BEAT: Duration = Duration::from_millis(2250);
pub(super) const GUEST_BEAT: Duration = Duration::from_millis(4500);

/// How long a silent member keeps its place: until five packets in a row are lost, or six.
pub(super) const OWNER_LEASE: Duration = Duration::from_secs(7);
pub(super) const GUEST_LEASE: Duration = Duration::from_secs(15);

/// Long enough to hear from everyone, if no packet is lost.
pub(super) const ROLL_CALL: Duration = Duration::from_millis(1300);

/// How long a search that has found nothing keeps listening, in case packets were lost.
pub(super) const SEARCH_TIME: Duration = Duration::from_secs(3);

/// How long a joiner listens before it calls a code unknown.
pub(super) const JOIN_TIME: Duration = Duration::from_secs(5);

/// How long caches on the network keep a record. Leases end long before.
pub(super) const RECORD_TTL: Duration = Duration::from_secs(60);
