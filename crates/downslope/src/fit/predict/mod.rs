//! Puts a fit to use on other rows: its curve, bands about that, and the way back from a response.

mod bands;
mod inverse;
mod points;
mod predictor;
mod reading;

pub use self::points::points;
use self::predictor::Predictor;
use self::reading::Wanted;
use super::{Family, Fit};
use crate::Table;
use crate::error::Result;
use crate::report::{Cells, Listing};
use crate::statistics::check_level;

impl Fit {
    /// The model on each row of `table`, which needs only the columns that the model reads.
    /// A row with a missing value gives NaN.
    pub fn predict(&self, table: &Table) -> Result<Vec<f64>> {
        let predictor = Predictor::new(self, false)?;
        let points = predictor.read(table, Wanted::Predictors)?;
        Ok(predictor.estimates(&points).0)
    }

    /// For each row of `table`: the model (`fitted`), its `stderr`, the band that holds the true
    /// curve (`confidence_low` and `confidence_high`), and the band that holds one new measurement
    /// (`prediction_low` and `prediction_high`).
    ///
    /// Without a column that indexes parameters, each row is repeated for each of its levels.
    /// The level is the fit's own unless one is given.
    pub fn bands(&self, table: &Table, level: Option<f64>) -> Result<Listing> {
        let (predictor, factor) = (Predictor::new(self, true)?, self.factor_for(level)?);
        let points = predictor.read(table, Wanted::Bands)?;
        let (means, errors) = predictor.estimates(&points);
        let band = |row: usize| {
            bands::about(self, means[row], errors[row], predictor.weight(&points, row), factor)
        };
        let bands: Vec<[f64; 4]> = (0..means.len()).map(band).collect();
        let mut listing = predictor.describe(&points, &(0..means.len()).collect::<Vec<_>>());
        listing.push("fitted", Cells::Numbers(means));
        listing.push("stderr", Cells::Numbers(errors));
        bands::list(&mut listing, &bands);
        Ok(listing)
    }

    /// For each row of `table`, which has the response too: `fitted`, `residual` (the response less
    /// that), and `scaled_residual` (in standard deviations of that row's noise).
    pub fn residuals(&self, table: &Table) -> Result<Listing> {
        let predictor = Predictor::new(self, false)?;
        let points = predictor.read(table, Wanted::Residuals)?;
        let (means, responses) = (predictor.estimates(&points).0, predictor.responses(&points));
        let residuals: Vec<f64> =
            responses.iter().zip(&means).map(|(response, mean)| response - mean).collect();
        let scaled = |row: usize| {
            residuals[row] * predictor.weight(&points, row)
                / (self.deviation * self.noise.variance(means[row]).sqrt())
        };
        let scaled = (0..means.len()).map(scaled).collect();
        let (noun, numbers) = points.numbering.clone();
        let flags = numbers
            .iter()
            .map(|number| self.outliers.binary_search(number).is_ok().into())
            .collect();
        let mut listing = predictor.describe(&points, &(0..means.len()).collect::<Vec<_>>());
        listing.push(noun, Cells::Counts(numbers));
        listing.columns.rotate_right(1);
        if predictor.is_response_computed() {
            listing.push(&predictor.response_name(), Cells::Numbers(responses));
        }
        listing.push("fitted", Cells::Numbers(means));
        listing.push("residual", Cells::Numbers(residuals));
        listing.push("scaled_residual", Cells::Numbers(scaled));
        if self.noise.family == Family::Robust {
            listing.push("outlier", Cells::Counts(flags));
        }
        Ok(listing)
    }

    /// For each response in `table`, the value of the one missing column at which the model has it.
    /// `confidence_low` and `confidence_high` take the response as exact, and `prediction_low` and
    /// `prediction_high` as one new measurement. An open end is infinite.
    ///
    /// A response has a row for each solution among the data, or else for the nearest beyond.
    pub fn invert(&self, table: &Table, level: Option<f64>) -> Result<Listing> {
        inverse::solve(&Predictor::new(self, true)?, table, self.factor_for(level)?)
    }

    fn factor_for(&self, level: Option<f64>) -> Result<f64> {
        Ok(self.coverage_factor(level.map_or(Ok(self.level), check_level)?))
    }
}
