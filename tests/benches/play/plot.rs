//! Age against loss, as a picture for the manual.

use std::fmt::Write;

pub struct Point {
    pub percent: u32,
    /// The median and the 99th percentile, in milliseconds.
    pub ages: [f64; 2],
}

const SERIES: [(&str, &str); 2] = [("median", "#1f6feb"), ("99th percentile", "#d1542b")];
const LEFT: f64 = 64.0;
const RIGHT: f64 = 520.0;
const TOP: f64 = 48.0;
const BOTTOM: f64 = 270.0;
const GRID_MILLIS: f64 = 50.0;

pub fn svg(points: &[Point]) -> String {
    let last = points.last().expect("there are points");
    let oldest = points.iter().map(|it| it.ages[1]).fold(0.0, f64::max);
    let lines = (oldest / GRID_MILLIS).ceil();
    let x = |percent: u32| LEFT + (RIGHT - LEFT) * f64::from(percent) / f64::from(last.percent);
    let y = |age: f64| BOTTOM - (BOTTOM - TOP) * age / (lines * GRID_MILLIS);

    let mut shapes = String::new();
    let mut labels = vec![
        (
            LEFT,
            24.0,
            "start",
            "Age of what a client draws: frames of 10 datagrams, 60 ms round trip".to_owned(),
        ),
        (
            (LEFT + RIGHT) / 2.0,
            BOTTOM + 40.0,
            "middle",
            "packets lost, each way".to_owned(),
        ),
    ];
    for age in (0..=lines as u32).map(|line| f64::from(line) * GRID_MILLIS) {
        let _ = writeln!(
            shapes,
            r##"<path d="M{LEFT} {:.0}H{RIGHT}" stroke="#ddd"/>"##,
            y(age)
        );
        labels.push((LEFT - 8.0, y(age) + 4.0, "end", format!("{age} ms")));
    }
    for percent in (0..=last.percent).step_by(5) {
        labels.push((x(percent), BOTTOM + 20.0, "middle", format!("{percent}%")));
    }
    for (series, (name, colour)) in SERIES.into_iter().enumerate() {
        let at = |it: &Point| format!("{:.0},{:.0}", x(it.percent), y(it.ages[series]));
        let path = Vec::from_iter(points.iter().map(at)).join(" ");
        let _ = writeln!(
            shapes,
            r#"<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>"#
        );
        labels.push((
            RIGHT + 8.0,
            y(last.ages[series]) + 4.0,
            "start",
            name.to_owned(),
        ));
    }
    for (x, y, anchor, text) in labels {
        let _ = writeln!(
            shapes,
            r#"<text x="{x:.0}" y="{y:.0}" text-anchor="{anchor}">{text}</text>"#
        );
    }
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 640 324\" font-family=\"sans-serif\" font-size=\"13\">\n\
         <rect width=\"640\" height=\"324\" fill=\"#fff\"/>\n{shapes}</svg>\n"
    )
}
