//! A network's graph for one example, read off the library's table of back-propagation.

use downslope::diff::Backward;
use serde::Serialize;

#[derive(Serialize)]
pub struct Wiring {
    /// From the inputs to the loss.
    layers: Vec<Vec<Part>>,
    wires: Vec<Wire>,
    side: f64,
}

/// A value, and the slope of the loss with respect to it.
#[derive(Clone, Serialize)]
struct Part {
    name: String,
    value: f64,
    gradient: f64,
}

#[derive(Serialize)]
struct Wire {
    from: String,
    to: String,
    weight: Option<Part>,
}

impl Wiring {
    /// `loss` is the formula of `network`, for one example. It is `None` where that has no value.
    pub fn new(loss: &str, values: &[(&str, f64)], units: usize) -> Option<Wiring> {
        let job = values.iter().fold(downslope::diff(loss), |job, &(name, x)| job.at(name, x));
        let rows = job.wrt("d").steps().run().ok()?.backward?;
        let part = |name: &str, row: &Backward| Part {
            name: name.into(),
            value: row.value,
            gradient: row.gradient,
        };
        let place = |name: &str| rows.iter().position(|row| row.node == name);
        let variable = |name: &str| Some(part(name, &rows[place(name)?]));
        // The one operation that a variable goes into.
        let user = |name: &str| {
            let place = place(name)?;
            rows.iter().find(|row| row.slopes.iter().any(|slope| slope.0 == place))
        };
        let (mut hidden, mut wires) = (Vec::new(), Vec::new());
        let mut join = |from: &str, to: &str, weight| {
            wires.push(Wire { from: from.into(), to: to.into(), weight })
        };
        for j in 1..=units {
            let (name, out) = (format!("h[{j}]"), format!("w[{j}]"));
            hidden.push(part(&name, &rows[user(&out)?.slopes.last()?.0]));
            join("u", &name, variable(&format!("a[{j}]")));
            join("v", &name, variable(&format!("b[{j}]")));
            join(&name, "score", variable(&out));
        }
        join("score", "loss", None);
        let layers = vec![
            vec![variable("u")?, variable("v")?],
            hidden,
            vec![part("score", user("d")?)],
            vec![part("loss", rows.last()?)],
        ];
        Some(Wiring { layers, wires, side: variable("side")?.value })
    }
}
