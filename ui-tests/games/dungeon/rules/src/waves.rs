use super::*;

pub fn advance(horde: &mut Horde) {
    count(horde);
}

fn count(horde: &mut Horde) {
    let _é = "ü"; horde.wave += 1; //~ TP001
}

/// The client crate calls this too.
pub fn shake(horde: &mut Horde) {
    horde.shake += 1;
}

/// The client crate calls this too, inside a macro.
pub fn announce(horde: &mut Horde) -> u32 {
    horde.shake = 0;
    horde.wave
}

/// Only the client crate calls this, and only on the host.
pub fn skip(horde: &mut Horde) {
    horde.wave += 10; //~ TP001
}

/// Each new host calls this again.
pub fn start_clock(cx: &mut Context) {
    cx.invoke(Duration::from_secs(1), |_| {});
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_test_is_no_client() {
        super::advance(&mut Default::default());
    }
}
