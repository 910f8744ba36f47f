//! Draws each kernel's speed over Polly as a bar on a logarithmic scale.

use itertools::Itertools;

use crate::results::{Measurement, Subject};
use crate::variant::Language;

const WIDTH: usize = 720;
/// The room for the names, and for the figure beside the longest bar.
const LEFT: f64 = 200.0;
const RIGHT: f64 = 50.0;
const TOP: usize = 50;
const ROW: usize = 16;

/// An SVG document, unless no kernel ran beside Polly.
pub fn draw(results: &[Measurement]) -> Option<String> {
    let bars = results
        .iter()
        .flat_map(Measurement::subjects)
        .filter_map(|subject| Some((subject, subject.speed_over_polly()?)))
        .collect_vec();
    let (least, most) = bars.iter().map(|(_, speed)| speed.log2()).minmax().into_option()?;
    let (first, last) = (least.floor().min(0.0), most.ceil().max(1.0));
    let x = |speed: f64| LEFT + (speed.log2() - first) / (last - first) * (WIDTH as f64 - LEFT - RIGHT);
    let bottom = TOP + ROW * bars.len();

    let grid = (first as i32..=last as i32).map(|power| {
        let speed = 2f64.powi(power);
        let (x, colour) = (x(speed), if power == 0 { "black" } else { "#ddd" });
        format!(
            r#"<path d="M{x:.1} {TOP}V{bottom}" stroke="{colour}"/>
<text x="{x:.1}" y="{TOP}" dy="-6" text-anchor="middle">{speed}×</text>"#
        )
    });
    let rows = bars
        .iter()
        .enumerate()
        .map(|(row, &(subject, speed))| bar(subject, speed, x(1.0), x(speed), TOP + ROW * row + ROW / 2));
    Some(format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="11">
<rect width="100%" height="100%" fill="white"/>
<text x="50%" y="20" text-anchor="middle" font-size="14">Speed of polyguard over the faster of Polly and tuned Polly</text>
{shapes}
</svg>
"#,
        height = bottom + ROW,
        shapes = grid.chain(rows).join("\n"),
    ))
}

fn bar(subject: Subject, speed: f64, from: f64, to: f64, y: usize) -> String {
    let colour = match subject.language {
        Language::C => "#4477aa",
        Language::Rust => "#ee7733",
    };
    format!(
        r#"<text x="{LEFT}" y="{y}" dx="-8" dy="4" text-anchor="end">{name}</text>
<path d="M{from:.1} {y}H{to:.1}" stroke="{colour}" stroke-width="11"/>
<text x="{end:.1}" y="{y}" dx="4" dy="4">{speed:.2}</text>"#,
        name = subject.name(),
        end = from.max(to),
    )
}
