pub fn begin(horde: &mut crate::Horde) {
    horde.wave = 99; // with the feature
}
