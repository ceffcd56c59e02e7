use std::sync::atomic::{AtomicUsize, Ordering};

static DAYS: AtomicUsize = AtomicUsize::new(0);

pub fn change(_: &mut crate::Horde) {
    DAYS.fetch_add(include_str!("../../seasons.txt").len(), Ordering::Relaxed); //~ TP007
}
