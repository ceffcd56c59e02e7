#[torchpass::check]
fn main() {
    #[torchpass(allow(TP1))]
    let _ = ();
    #[torchpass(allow(TP099))]
    let _ = ();
}
