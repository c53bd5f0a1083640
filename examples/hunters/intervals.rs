//! 95% confidence intervals.

const RESAMPLES: usize = 2000;

/// For a figure that is worked out from all games together, by the bootstrap. It resamples whole games, since the
/// deaths within one are not independent.
pub fn of_figure<T: Copy>(games: &[T], figure: impl Fn(&[T]) -> f64) -> [f64; 2] {
    let mut random = fastrand::Rng::with_seed(1);
    let mut resample = || Vec::from_iter(games.iter().map(|_| games[random.usize(..games.len())]));
    let mut figures = Vec::from_iter((0..RESAMPLES).map(|_| figure(&resample())));
    figures.sort_by(f64::total_cmp);
    [figures[RESAMPLES / 40], figures[RESAMPLES - 1 - RESAMPLES / 40]]
}

/// Wins out of games, with Wilson's interval.
pub fn describe_wins(wins: usize, games: usize) -> String {
    let (share, count, z) = (wins as f64 / games as f64, games as f64, 1.96);
    let spread = z * (share * (1.0 - share) / count + (z / count).powi(2) / 4.0).sqrt();
    let [low, high] = [-spread, spread]
        .map(|spread| 100.0 * (share + z * z / count / 2.0 + spread) / (1.0 + z * z / count));
    format!("{wins} of {games} ({low:.0}% to {high:.0}%)")
}
