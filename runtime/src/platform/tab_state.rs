/// What the player has done with the page. A program is always `Visible`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(
    not(target_family = "wasm"),
    expect(dead_code, reason = "only a browser has tabs")
)]
pub(crate) enum TabState {
    Visible,
    Hidden,
    /// This update is the last.
    Closing,
}
