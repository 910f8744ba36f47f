// Sobel's edge detector, on an image type with accessors.
// RUN: %differential %s -march=native
#[path = "Inputs/harness.rs"]
mod harness;
use harness::{data, run};
use std::hint::black_box;

#[derive(Debug)]
struct Image {
    width: usize,
    height: usize,
    pixels: Vec<u8>,
}

impl Image {
    fn get(&self, x: usize, y: usize) -> i32 {
        i32::from(self.pixels[y * self.width + x])
    }

    fn set(&mut self, x: usize, y: usize, value: u8) {
        self.pixels[y * self.width + x] = value;
    }
}

#[inline(never)]
fn kernel(edges: &mut Image, src: &Image) {
    for y in 1..src.height - 1 {
        for x in 1..src.width - 1 {
            let right = src.get(x + 1, y - 1) + 2 * src.get(x + 1, y) + src.get(x + 1, y + 1);
            let left = src.get(x - 1, y - 1) + 2 * src.get(x - 1, y) + src.get(x - 1, y + 1);
            let below = src.get(x - 1, y + 1) + 2 * src.get(x, y + 1) + src.get(x + 1, y + 1);
            let above = src.get(x - 1, y - 1) + 2 * src.get(x, y - 1) + src.get(x + 1, y - 1);
            edges.set(x, y, ((right - left).abs() + (below - above).abs()).min(255) as u8);
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    let image = |missing: usize| Image { width: 120, height: 100, pixels: data(120 * 100 - missing) };
    for (name, missing) in [("ok/edges", 0), ("fail/short-source", 300)] {
        let src = image(missing);
        run(name, image(0), |edges| black_box::<fn(_, _)>(kernel)(edges, &src));
    }
    0
}
