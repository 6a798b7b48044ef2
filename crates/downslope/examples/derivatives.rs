//! Differentiates a formula, then a closure.

use downslope::diff::Method;
use downslope::{diff, differentiate};

fn main() -> downslope::Result<()> {
    println!("{}", diff("x^2*sin(y)").at("x", 2.0).at("y", 1.0).hessian().run()?);

    // A secant, beside the exact slope.
    println!("{}", diff("x^3 - 3x^2 - 2x").at("x", 2.0).method(Method::Forward).h(0.01).run()?);

    let height = |t: f64| 20.0 * t - 4.9 * t * t;
    let speed = differentiate(1e-5, height);
    println!("After one second the ball rises at {:.1} m/s.", speed(1.0));
    Ok(())
}
