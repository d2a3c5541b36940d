//! A random generator whose stream no upgrade can change, so stored counts always decide alike.

use super::table::TaskTable;

/// SplitMix64.
pub struct SeededRng(u64);

impl SeededRng {
    /// Seeded by the counts alone. The tables must be in their canonical order.
    pub fn seeded_by(tables: &[TaskTable]) -> Self {
        let mut rng = SeededRng(0);
        for cell in tables.iter().flat_map(|table| &table.cells) {
            rng.0 = rng.next() ^ (u64::from(cell.before) << 32 | u64::from(cell.after));
        }
        rng
    }

    pub fn of_seed(seed: u64) -> Self {
        SeededRng(seed)
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// Uniform in `0..limit`.
    pub fn below(&mut self, limit: usize) -> usize {
        ((u128::from(self.next()) * limit as u128) >> 64) as usize
    }
}
