//! Places the rows of a table in its buffer.

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::random::Draw;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Table {
    /// Whether the kernel is told each row's length.
    pub with_lengths: bool,
    /// Each row's start and length, in elements.
    pub rows: Vec<(u64, u64)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Arrangement {
    InOrder,
    /// Backwards or shuffled, with gaps and unequal lengths.
    Scattered,
    /// One row is one element too short.
    Short,
    /// Each row is one element longer than the last, or shorter.
    Triangular,
    /// One row starts inside another, or at its start.
    Aliased,
}

impl Table {
    /// `count` rows of about `width` elements, none longer than `longest`.
    pub fn new(
        rng: &mut Rng,
        with_lengths: bool,
        count: usize,
        width: u64,
        longest: u64,
        arrangement: Arrangement,
    ) -> Self {
        let mut rows = vec![(0, width); count];
        if count == 0 {
            return Table { with_lengths, rows };
        }
        // Faults favour the ends, which a scan is likeliest to miss.
        let [one, other] = [(); 2].map(|()| {
            let any = rng.usize(..count);
            rng.pick(&[0, count - 1, any, any])
        });
        match arrangement {
            // A shared length must hold for every row.
            _ if !with_lengths => {}
            Arrangement::Scattered => {
                rows.iter_mut().for_each(|row| row.1 = (width + rng.u64(..4)).min(longest))
            }
            Arrangement::Short => rows[one].1 = width.saturating_sub(1),
            Arrangement::Triangular => {
                rows.iter_mut().zip(1..).for_each(|(row, len)| row.1 = width.min(len));
                if rng.bool() {
                    rows.reverse();
                }
            }
            Arrangement::InOrder | Arrangement::Aliased => {}
        }

        let mut order: Vec<usize> = (0..count).collect();
        let scattered =
            arrangement == Arrangement::Scattered || (arrangement != Arrangement::InOrder && rng.bool());
        match scattered {
            true if rng.percent(25) => order.reverse(),
            true => rng.shuffle(&mut order),
            false => {}
        }
        let mut next = 0;
        for row in order {
            rows[row].0 = next;
            next += rows[row].1 + if scattered { rng.u64(..3) } else { 0 };
        }
        if arrangement == Arrangement::Aliased {
            let victim = if one == other { (one + 1) % count } else { other };
            rows[victim].0 = rows[one].0 + rng.pick(&[0, 0, 1, width / 2, width.saturating_sub(1)]);
        }
        Table { with_lengths, rows }
    }

    /// How many elements its buffer needs.
    pub fn span(&self) -> u64 {
        self.rows.iter().map(|(start, len)| start + len).max().unwrap_or(0)
    }
}
