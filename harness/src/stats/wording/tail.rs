//! The exact tail of a sum over tasks, each of which is dealt anew on its own.

/// Chances under this are dropped from a sum, and counted against the test.
const NEGLIGIBLE: f64 = 1e-18;

/// The chance that a sum of independent whole numbers reaches `observed`.
/// Each is given by its chances of being 0, 1, 2 and so on.
pub fn chance_of_reaching(observed: usize, parts: impl Iterator<Item = Vec<f64>>) -> f64 {
    // `chances[at]` is that of a sum of `least + at`. A sum that has got there stays there.
    let (mut chances, mut least, mut reached) = (vec![1.0], 0, 0.0);
    for part in parts {
        let mut next = vec![0.0; chances.len() + part.len()];
        for (value, chance) in part.into_iter().enumerate().filter(|it| it.1 > 0.0) {
            next[value..].iter_mut().zip(&chances).for_each(|(sum, it)| *sum += chance * it);
        }
        let counts = |chance: &f64| *chance >= NEGLIGIBLE;
        let end = next.iter().rposition(counts).map_or(0, |last| last + 1).min(observed - least);
        let start = next[..end].iter().position(counts).unwrap_or(end);
        reached += next.drain(end..).sum::<f64>() + next.drain(..start).sum::<f64>();
        (chances, least) = (next, least + start);
    }
    if observed == 0 { 1.0 } else { reached }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_the_tails_of_coins_and_dice() {
        let coins =
            |heads, tosses| chance_of_reaching(heads, std::iter::repeat_n(vec![0.5; 2], tosses));
        assert_eq!([0, 8, 10, 11].map(|heads| coins(heads, 10) * 1024.0), [1024.0, 56.0, 1.0, 0.0]);
        assert!((coins(501, 1001) - 0.5).abs() < 1e-9);
        let dice = chance_of_reaching(8, std::iter::repeat_n(vec![1.0 / 6.0; 6], 2));
        assert!((dice - 6.0 / 36.0).abs() < 1e-12);
    }
}
