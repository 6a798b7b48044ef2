//! Trains a two-layer network, written as a formula, to tell two crescents of points apart.
//!
//! The points in `crescents.csv` are synthetic: two half circles, with normal noise.

use downslope::{Method, Table, minimize, objective};

/// Six hidden units, and a score that is positive for side 1.
const NETWORK: &str = "
    hidden(j) = tanh(wu[j]*u + wv[j]*v + bias[j]);
    score = sum(j = 1..6, out[j]*hidden(j)) + offset;";

fn main() -> downslope::Result<()> {
    let points = Table::open(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/crescents.csv"))?;
    let cross_entropy = format!("{NETWORK} mean(softplus(score) - side*score)");
    let job = minimize(&cross_entropy).data(&points).method(Method::Adam);
    let trained = job.rate(0.02).batch(32).iterations(3000).run()?;
    println!("{trained}");

    let right = format!("{NETWORK} mean(if(score > 0, side, 1 - side))");
    let names: Vec<&str> = trained.point.iter().map(|(name, _)| name).collect();
    let mut accuracy = objective(&right, Some(&points), &names)?;
    let (share, _) = accuracy.value_and_gradient(trained.point.values())?;
    println!("{:.1}% of the points are put on the right side.", 100.0 * share);
    Ok(())
}
