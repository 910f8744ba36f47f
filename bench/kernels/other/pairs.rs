// One of the kernels of pairs.c.

pub fn nbody(pull: &mut [f64], places: &[f64], bodies: &[f64], softening: f64, n: usize, m: usize) {
    for i in 0..n {
        let (mut ax, mut ay, mut az) = (0.0, 0.0, 0.0);
        for j in 0..m {
            let dx = bodies[4 * j] - places[3 * i];
            let dy = bodies[4 * j + 1] - places[3 * i + 1];
            let dz = bodies[4 * j + 2] - places[3 * i + 2];
            let squared = dx * dx + dy * dy + dz * dz + softening;
            let weight = bodies[4 * j + 3] / (squared * squared.sqrt());
            ax += weight * dx;
            ay += weight * dy;
            az += weight * dz;
        }
        pull[3 * i] = ax;
        pull[3 * i + 1] = ay;
        pull[3 * i + 2] = az;
    }
}
