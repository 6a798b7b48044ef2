//! Fits a decay with no starting values, and predicts from it.

use downslope::Table;

fn main() -> downslope::Result<()> {
    let t = [0.0, 1.0, 2.0, 3.0, 4.0, 6.0, 8.0, 12.0];
    let y = [5.02, 3.71, 2.77, 2.21, 1.73, 1.28, 1.00, 0.86];
    let table = Table::new().column("t", &t).column("y", &y);
    let fit = downslope::fit("y ~ a*exp(-t/tau) + c", &table).run()?;
    println!("{fit}");
    println!("At t = 10, y is {:.3}.", fit.predict(&Table::new().column("t", &[10.0]))?[0]);
    Ok(())
}
