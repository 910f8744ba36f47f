//! The geometry of an iteration space. The inner counter runs to the right and the outer one upwards.

use std::collections::{BTreeMap, BTreeSet};

use askama::Template;
use itertools::Itertools;
use polyguard_report::Space;

use super::words::printable;

/// In pixels, as are all lengths here: the side of the square around a point.
const CELL: i64 = 32;
/// Room for an axis, on the left and below.
const AXIS: i64 = 44;
const MARGIN: i64 = 22;
/// How far an arrow stays from the centres of the points that it joins.
const CLEARANCE: f64 = 8.0;

/// The centre of a point.
type Pixel = (i64, i64);

#[derive(Template)]
#[template(path = "plot.html")]
pub struct Plot {
    width: i64,
    height: i64,
    outer: Axis,
    inner: Axis,
    sizes: String,
    points: Vec<Pixel>,
    /// SVG paths.
    arrows: Vec<String>,
    tiles: Vec<Tile>,
}

struct Axis {
    name: String,
    /// The counter's values, each with its coordinate.
    ticks: Vec<(i64, i64)>,
}

struct Tile {
    /// From 1.
    number: usize,
    hue: usize,
    /// The point that carries the number.
    first: Pixel,
    /// SVG paths.
    area: String,
    outline: String,
}

impl Plot {
    /// `None` if the space is empty.
    pub fn new(space: &Space) -> Option<Self> {
        let range = |axis: usize| space.points.iter().map(|point| point.at[axis]).minmax().into_option();
        let ((bottom, top), (left, right)) = (range(0)?, range(1)?);
        let x = |inner| AXIS + (inner - left) * CELL + CELL / 2;
        let y = |outer| MARGIN + (top - outer) * CELL + CELL / 2;
        let points = space.points.iter().map(|point| (x(point.at[1]), y(point.at[0]))).collect_vec();
        let mut tiles = BTreeMap::<usize, Vec<Pixel>>::new();
        for (point, &pixel) in space.points.iter().zip(&points) {
            if let Some(tile) = point.tile {
                tiles.entry(tile).or_default().push(pixel);
            }
        }
        let ends = space.dependences.iter().filter_map(|&[from, to]| points.get(from).zip(points.get(to)));
        let [outer, inner] = space.axes.each_ref().map(|name| printable(name));
        Some(Plot {
            width: x(right) + CELL / 2 + MARGIN,
            height: y(bottom) + CELL / 2 + AXIS,
            outer: Axis { name: outer, ticks: (bottom..=top).map(|value| (value, y(value))).collect() },
            inner: Axis { name: inner, ticks: (left..=right).map(|value| (value, x(value))).collect() },
            sizes: space.sizes.iter().map(|(name, size)| format!("{} = {size}", printable(name))).join(", "),
            arrows: ends.filter(|(from, to)| from != to).map(|(&from, &to)| arrow(from, to)).collect(),
            tiles: tiles.iter().map(|(&index, points)| Tile::new(index, points)).collect(),
            points,
        })
    }
}

impl Tile {
    /// A tile may have any shape, so it is the union of its points' squares.
    fn new(index: usize, points: &[Pixel]) -> Self {
        let corners = points.iter().map(|&(x, y)| (x - CELL / 2, y - CELL / 2)).collect::<BTreeSet<_>>();
        let sides = corners.iter().flat_map(|&(x, y)| {
            // The neighbour across each side, then where the side starts and which way it runs.
            [
                ((x, y - CELL), (x, y), 'h'),
                ((x, y + CELL), (x, y + CELL), 'h'),
                ((x - CELL, y), (x, y), 'v'),
                ((x + CELL, y), (x + CELL, y), 'v'),
            ]
        });
        let outer_sides = sides.filter(|(neighbour, ..)| !corners.contains(neighbour));
        Tile {
            number: index + 1,
            // Steps of the golden angle keep the colours of nearby tiles apart.
            hue: (210 + index * 137) % 360,
            first: points[0],
            area: corners.iter().map(|(x, y)| format!("M{x} {y}h{CELL}v{CELL}h-{CELL}z")).join(""),
            outline: outer_sides.map(|(_, (x, y), way)| format!("M{x} {y}{way}{CELL}")).join(""),
        }
    }
}

/// An arrow between neighbours is straight. A longer one bends, to miss the points on its way.
fn arrow(from: Pixel, to: Pixel) -> String {
    let [from, to] = [from, to].map(|(x, y)| (x as f64, y as f64));
    let (dx, dy) = (to.0 - from.0, to.1 - from.1);
    let bend = if dx.abs().max(dy.abs()) > CELL as f64 { 0.6 * CELL as f64 / dx.hypot(dy) } else { 0.0 };
    let control = (from.0 + dx / 2.0 + dy * bend, from.1 + dy / 2.0 - dx * bend);
    let [start, end] = [from, to].map(|(x, y)| {
        let (dx, dy) = (control.0 - x, control.1 - y);
        let step = CLEARANCE / dx.hypot(dy);
        format!("{:.0} {:.0}", x + dx * step, y + dy * step)
    });
    format!("M{start}Q{:.0} {:.0} {end}", control.0, control.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outline_leaves_out_the_sides_within_a_tile() {
        let corner = Tile::new(0, &[(16, 16), (48, 16), (16, 48)]);
        assert_eq!(corner.outline, "M0 0h32M0 0v32M0 64h32M0 32v32M32 32v32M32 0h32M32 32h32M64 0v32");
    }

    #[test]
    fn only_long_arrows_bend() {
        assert_eq!(arrow((0, 50), (32, 50)), "M8 50Q16 50 24 50");
        assert_eq!(arrow((0, 50), (64, 50)), "M7 46Q32 31 57 46");
    }
}
