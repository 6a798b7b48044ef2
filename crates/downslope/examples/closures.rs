//! Minimises Rust closures: without a gradient, with one, and one step at a time.

use downslope::solve::{Bounds, Newton, Stepper, Tolerances, ValueOnly};
use downslope::{Method, minimize_fn, minimize_with_gradient};

fn main() -> downslope::Result<()> {
    // The surface area of a can that holds one litre, by its radius in centimetres.
    let area = |x: &[f64]| std::f64::consts::TAU * x[0] * x[0] + 2000.0 / x[0];
    println!("{}", minimize_fn(area, &[1.0]).bounds("x", 0.1, 20.0).run()?);

    let bowl = |x: &[f64], gradient: &mut [f64]| {
        gradient.copy_from_slice(&[2.0 * (x[0] - 1.0), 8.0 * (x[1] + 2.0)]);
        (x[0] - 1.0).powi(2) + 4.0 * (x[1] + 2.0).powi(2)
    };
    let job = minimize_with_gradient(bowl, &[0.0, 0.0]).method(Method::Momentum);
    println!("{}", job.rate(0.1).beta(0.3).iterations(5).trace().run()?);

    let bounds = Bounds::NONE;
    let mut newton = Newton::new(ValueOnly::new(area), &[1.0], &bounds, Tolerances::default());
    while newton.step().is_continue() {
        println!("radius {:.6}, area {:.6}", newton.point()[0], newton.value());
    }
    Ok(())
}
