//! The few kinds of draw that generators need beyond `fastrand`'s.

use fastrand::Rng;

pub trait Draw {
    fn percent(&mut self, chance: u32) -> bool;
    fn pick<T: Clone>(&mut self, items: &[T]) -> T;
    fn weighted<T: Clone>(&mut self, items: &[(u32, T)]) -> T;
}

impl Draw for Rng {
    fn percent(&mut self, chance: u32) -> bool {
        self.u32(..100) < chance
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.usize(..items.len())].clone()
    }

    fn weighted<T: Clone>(&mut self, items: &[(u32, T)]) -> T {
        let mut ticket = self.u32(..items.iter().map(|(weight, _)| weight).sum::<u32>());
        for (weight, item) in items {
            match ticket.checked_sub(*weight) {
                Some(rest) => ticket = rest,
                None => return item.clone(),
            }
        }
        unreachable!("the ticket is below the total weight")
    }
}
