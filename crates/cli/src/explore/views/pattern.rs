//! Synthetic points on two sides, for a network to tell apart.

use std::f64::consts::{PI, TAU};
use std::fmt::Write;

use downslope::Result;

pub const POINTS: usize = 160;

/// The table with the columns `u`, `v` and `side`. It is the same every time.
pub fn csv(pattern: &str) -> Result<String> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = String::from("u,v,side\n");
    for side in (0..POINTS).map(|row| (row % 2) as f64) {
        let (way, [along, a, b]) = (2.0 * side - 1.0, [(); 3].map(|()| random.f64()));
        let around = |radius: f64, angle: f64| [radius * angle.cos(), radius * angle.sin()];
        let [u, v] = match pattern {
            "clusters" => around(0.9 * a.sqrt(), TAU * along).map(|x| x + 0.7 * way),
            "ring" => {
                around(if side == 1.0 { 0.8 * a.sqrt() } else { 1.25 + 0.5 * a }, TAU * along)
            }
            "quadrants" => {
                [0.15 + 1.5 * a, way * (0.15 + 1.5 * b)].map(|x| x * (along - 0.5).signum())
            }
            "crescents" => {
                let [u, v] = around(0.95 + 0.4 * a, PI * along);
                [way * (u - 0.55), way * (v - 0.3)]
            }
            _ => refuse!(
                "there is no pattern `{pattern}`; choose clusters, ring, quadrants or crescents"
            ),
        };
        let _ = writeln!(text, "{u:.2},{v:.2},{side}");
    }
    Ok(text)
}
