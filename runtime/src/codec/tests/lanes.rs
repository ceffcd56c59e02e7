use fastrand::Rng;

use crate::codec::{CodecError, DecodeBudget, Limits, lanes};

fn unpack(bytes: &[u8], rows: usize, width: usize) -> Result<Vec<i32>, CodecError> {
    lanes::unpack(
        bytes,
        rows,
        width,
        &mut DecodeBudget::new(&Limits::default()),
    )
}

#[test]
fn numbers_of_any_size_come_back_in_lanes_of_any_size() {
    let edges = [
        i32::MIN,
        -32_769,
        -32_768,
        -129,
        -128,
        127,
        128,
        32_767,
        32_768,
        i32::MAX,
    ];
    let mut rng = Rng::with_seed(1);
    for _ in 0..500 {
        let (rows, width) = (rng.usize(..40), rng.usize(1..5));
        let reaches: Vec<i32> = (0..width)
            .map(|_| [0, 100, 30_000][rng.usize(..3)])
            .collect();
        let number = |&reach: &i32| match rng.u8(..20) {
            0 => edges[rng.usize(..edges.len())],
            1 => rng.i32(..),
            _ => rng.i32(-reach..=reach),
        };
        let numbers: Vec<i32> = (reaches.iter().cycle().take(rows * width))
            .map(number)
            .collect();

        let bytes = lanes::pack(&numbers, width).unwrap();

        assert_eq!(unpack(&bytes, rows, width).unwrap(), numbers);
    }
}

#[test]
fn each_lane_takes_only_the_bytes_that_it_needs() {
    let size = |row: [i32; 3]| lanes::pack(&row.repeat(100), 3).unwrap().len();

    assert_eq!(size([0, 0, 0]), 4);
    assert_eq!(size([-100, 0, 0]), 104);
    assert_eq!(size([-100, 0, 30_000]), 304);
}

#[test]
fn a_size_or_a_correction_that_fits_no_lane_is_refused() {
    let error = |bytes: &[u8], rows| unpack(bytes, rows, 2).unwrap_err().to_string();

    // Two lanes with no bytes, and one correction, which passes over three numbers or four.
    assert_eq!(unpack(&[0, 0, 1, 3, 2], 2, 2).unwrap(), [0, 0, 0, 1]);
    assert!(error(&[0, 0, 1, 4, 2], 2).contains("do not match"));
    assert!(error(&[0, 0, 1, 0, 2], 0).contains("do not match"));
    assert!(error(&[3, 0, 0, 0, 0, 0], 1).contains("do not match"));
}
