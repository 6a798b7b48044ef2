//! From a response back to the predictor that gives it, as for a calibration curve.
//!
//! An interval is the stretch around the solution where the response stays inside a band
//! (Fieller, 1954). So it is lopsided where the curve bends, and open where it levels off.

use downslope_formula::find_column;

use super::bands;
use super::predictor::Predictor;
use super::reading::{Points, Wanted};
use crate::Table;
use crate::error::{Result, refuse};
use crate::report::text::{count, list, number};
use crate::report::{Cells, Listing};

/// The places at which to look: evenly over the data, on both kinds of scale, and ever wider beyond.
fn grid([low, high]: [f64; 2]) -> Vec<f64> {
    const INSIDE: usize = 256;
    let (width, shares) = (
        if high > low { high - low } else { low.abs().max(1.0) },
        (0..=INSIDE).map(|i| i as f64 / INSIDE as f64),
    );
    let mut grid: Vec<f64> = shares.clone().map(|share| low + share * (high - low)).collect();
    grid.extend(
        (-16..=60)
            .map(|turn| width * 2f64.powf(f64::from(turn) / 2.0))
            .flat_map(|far| [low - far, high + far]),
    );
    if low >= 0.0 {
        grid.extend(shares.map(|share| high * 2f64.powf(-64.0 * share)).chain([0.0]));
    }
    grid.sort_by(f64::total_cmp);
    grid.dedup();
    grid
}

/// One row, with its unknown predictor free.
struct Line<'l> {
    predictor: &'l Predictor<'l>,
    points: &'l Points,
    row: usize,
    places: &'l [usize],
    unknown: usize,
    factor: f64,
}

impl Line<'_> {
    /// The model, its error, and then the ends of both bands.
    fn at(&self, xs: &[f64]) -> Vec<[f64; 6]> {
        let fill = |column: &Vec<f64>| {
            column.get(self.row).map_or(Vec::new(), |&value| vec![value; xs.len()])
        };
        let mut columns: Vec<Vec<f64>> = self.points.columns.iter().map(fill).collect();
        columns[self.unknown] = xs.to_vec();
        let (means, errors) = self.predictor.evaluate(self.places, &columns, xs.len());
        let one = |((&x, mean), error): ((&f64, f64), f64)| {
            let weight = self.predictor.weight_at(self.points, self.row, x);
            let [a, b, c, d] = bands::about(self.predictor.fit, mean, error, weight, self.factor);
            [mean, error, a, b, c, d]
        };
        xs.iter().zip(means).zip(errors).map(one).collect()
    }

    /// Narrows a stretch to where `holds`, which is true at `from` and false at `to`, stops holding.
    fn edge(&self, [mut from, mut to]: [f64; 2], holds: impl Fn(&[f64; 6]) -> bool) -> [f64; 2] {
        const CUTS: usize = 15;
        for _ in 0..13 {
            let xs: Vec<f64> =
                (1..=CUTS).map(|cut| from + (to - from) * cut as f64 / (CUTS + 1) as f64).collect();
            let held = self.at(&xs).iter().take_while(|here| holds(here)).count();
            (from, to) = (
                held.checked_sub(1).map_or(from, |last| xs[last]),
                xs.get(held).copied().unwrap_or(to),
            );
        }
        [from, to]
    }

    /// If the model passes `response` just after the place `i` on the grid: that place with the
    /// solution, or nothing if it passes by way of a pole.
    fn crossing(
        &self,
        grid: &[f64],
        values: &[[f64; 6]],
        response: f64,
        i: usize,
    ) -> Option<Option<(usize, f64)>> {
        let [here, next] = [i, i + 1].map(|i| values[i][0] - response);
        if here == 0.0 && next != 0.0 && (i == 0 || values[i - 1][0] != response) {
            return Some(Some((i, grid[i])));
        }
        let is_change = here < 0.0 && next > 0.0 || here > 0.0 && next < 0.0;
        let ends = is_change
            .then(|| self.edge([grid[i], grid[i + 1]], |at| (at[0] < response) == (here < 0.0)))?;
        let miss = (self.at(&ends[..1])[0][0] - response).abs();
        Some(
            (miss <= here.abs().min(next.abs()).max(1e-6 * response.abs())).then_some((i, ends[1])),
        )
    }

    /// The ends of the stretch around a solution where the band from `band` on holds `response`.
    fn interval(
        &self,
        grid: &[f64],
        values: &[[f64; 6]],
        (before, x): (usize, f64),
        response: f64,
        band: usize,
    ) -> [f64; 2] {
        let holds = |at: &[f64; 6]| at[band] <= response && response <= at[band + 1];
        if self.at(&[x])[0][band].is_nan() {
            return [f64::NAN; 2];
        }
        let below = (0..=before).rev().find(|&i| !holds(&values[i]));
        let above = (before + 1..grid.len()).find(|&i| !holds(&values[i]));
        [
            below.map_or(f64::NEG_INFINITY, |i| self.edge([x.min(grid[i + 1]), grid[i]], holds)[0]),
            above.map_or(f64::INFINITY, |i| self.edge([x.max(grid[i - 1]), grid[i]], holds)[0]),
        ]
    }
}

pub fn solve(predictor: &Predictor, table: &Table, factor: f64) -> Result<Listing> {
    let is_missing =
        |&&column: &&usize| find_column(table.names(), predictor.column_name(column)).is_none();
    let &[&unknown] = &predictor.predictors.iter().filter(is_missing).collect::<Vec<_>>()[..]
    else {
        let all = list(predictor.predictors.iter().map(|&column| predictor.column_name(column)));
        refuse!(
            "give the response {}, and all but one of the columns that the model reads ({all}); the one left out is solved for",
            predictor.response_name()
        );
    };
    let tight = |name: &str| name.replace(' ', "");
    let responses = table.names().iter().position(|name| {
        predictor.is_response_computed() && tight(name) == tight(&predictor.response_name())
    });
    let points = predictor.read(table, Wanted::Inverse { unknown, responses })?;
    let (span, name) = (predictor.fit.curve.spans[unknown], predictor.column_name(unknown));
    let grid = grid(span);
    let inside = grid.partition_point(|&x| x < span[0])
        ..grid.partition_point(|&x| x <= span[1]).min(grid.len() - 1);
    let (mut rows, mut solutions, mut intervals) = (Vec::new(), Vec::new(), Vec::new());
    let [mut unreached, mut beyond, mut several] = [0; 3];
    for (row, &response) in predictor.responses(&points).iter().enumerate() {
        let first = rows.len();
        if let Some(cell) = points.cell_of_row[row].filter(|_| !response.is_nan()) {
            let line = Line {
                predictor,
                points: &points,
                row,
                places: &points.cells[cell].1,
                unknown,
                factor,
            };
            let values = line.at(&grid);
            let mut found: Vec<_> = inside
                .clone()
                .filter_map(|i| line.crossing(&grid, &values, response, i)?)
                .collect();
            if found.is_empty() {
                // Past a pole the curve is another one, of which the data say nothing.
                let nearest = |stretches: &mut dyn Iterator<Item = usize>| {
                    stretches.filter_map(|i| line.crossing(&grid, &values, response, i)).next()?
                };
                let lower = nearest(&mut (0..inside.start).rev());
                let upper = nearest(&mut (inside.end..grid.len() - 1));
                let distance = |&(_, x): &(usize, f64)| (span[0] - x).max(x - span[1]);
                found.extend(
                    lower
                        .into_iter()
                        .chain(upper)
                        .min_by(|a, b| distance(a).total_cmp(&distance(b))),
                );
            }
            unreached += usize::from(found.is_empty());
            several += usize::from(found.len() > 1);
            for solution in found {
                let [[a, b], [c, d]] =
                    [2, 4].map(|band| line.interval(&grid, &values, solution, response, band));
                beyond += usize::from(!(span[0]..=span[1]).contains(&solution.1));
                rows.push(row);
                solutions.push(solution.1);
                intervals.push([a, b, c, d]);
            }
        }
        if rows.len() == first {
            rows.push(row);
            solutions.push(f64::NAN);
            intervals.push([f64::NAN; 4]);
        }
    }
    let mut listing = predictor.describe(&points, &rows);
    listing.push(name, Cells::Numbers(solutions));
    bands::list(&mut listing, &intervals);
    let [low, high] = span.map(|end| number(end, 4));
    let notes = [
        (unreached, format!("The curve never reaches {}.", count(unreached, "response"))),
        (
            several,
            format!(
                "The curve passes more than once through {}, so each solution has a row.",
                count(several, "response")
            ),
        ),
        (
            beyond,
            format!(
                "For {}, {name} lies outside the data ({low} to {high}), where the model is untested.",
                count(beyond, "response")
            ),
        ),
    ];
    listing.notes.extend(notes.into_iter().filter(|(cases, _)| *cases > 0).map(|(_, note)| note));
    Ok(listing)
}
