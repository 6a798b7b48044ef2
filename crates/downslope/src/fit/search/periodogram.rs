//! The frequencies that stand out in unevenly spaced data.

use realfft::RealFftPlanner;

/// The grid is this many times the data's span, which sets how finely frequencies are spaced.
const PADDING: f64 = 4.0;
const LARGEST_GRID: usize = 1 << 18;
const PEAKS: usize = 8;

/// The strongest angular frequencies in `y` against `x`, strongest first. On evenly spaced `x`,
/// none is above the Nyquist frequency, so each is the lowest of its aliases.
pub fn peaks(planner: &mut RealFftPlanner<f64>, x: &[f64], y: &[f64]) -> Vec<f64> {
    let (low, high) =
        x.iter().fold((f64::MAX, f64::MIN), |(low, high), &x| (low.min(x), high.max(x)));
    let size = (16 * x.len()).next_power_of_two().min(LARGEST_GRID);
    let length = (high - low) * if 4 * x.len() > size { PADDING / 2.0 } else { PADDING };
    if !(length > 0.0 && length.is_finite()) {
        return Vec::new();
    }
    let transform = planner.plan_fft_forward(size);
    let (mut grid, mut spectrum) = (transform.make_input_vec(), transform.make_output_vec());
    let (mean, cells) = (y.iter().sum::<f64>() / y.len() as f64, size as f64 / length);
    for (x, y) in x.iter().zip(y) {
        let place = (x - low) * cells;
        let (cell, share) = (place as usize, place - (place as usize) as f64);
        grid[cell] += (1.0 - share) * (y - mean);
        grid[cell + 1] += share * (y - mean);
    }
    if transform.process(&mut grid, &mut spectrum).is_err() {
        return Vec::new();
    }
    let highest = (length / (2.0 * least_gap(x))) as usize;
    let power: Vec<f64> =
        spectrum.iter().take(highest.saturating_add(2)).map(|bin| bin.norm_sqr()).collect();
    let mut tops: Vec<usize> = (2..power.len())
        .map(|k| k - 1)
        .filter(|&k| power[k] > power[k - 1].max(power[k + 1]))
        .collect();
    tops.sort_unstable_by(|&a, &b| power[b].total_cmp(&power[a]));
    let frequency = |k: usize| {
        let (before, top, after) = (power[k - 1], power[k], power[k + 1]);
        (k as f64 + 0.5 * (after - before) / (2.0 * top - before - after)) * std::f64::consts::TAU
            / length
    };
    tops.into_iter().take(PEAKS).map(frequency).collect()
}

/// The least distance between two different values, among the first few thousand.
fn least_gap(x: &[f64]) -> f64 {
    let mut first = x[..x.len().min(4096)].to_vec();
    first.sort_unstable_by(f64::total_cmp);
    first
        .windows(2)
        .map(|pair| pair[1] - pair[0])
        .filter(|&gap| gap > 0.0)
        .fold(f64::INFINITY, f64::min)
}
