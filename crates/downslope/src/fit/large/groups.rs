//! Joins the fits of groups that were spread over several machines.

use std::collections::BTreeMap;

use crate::error::{Result, refuse};
use crate::fit::{Fits, Remarks};
use crate::minimize::formula::left_out;
use crate::{Named, Status};

/// One report for all of `groups`, in a table of this many `rows` and with these `notes`.
///
/// Each part comes with the place in `groups` of each of its own. A group that is in no part had
/// no row to fit.
pub fn join(
    groups: Vec<String>,
    parts: &[(&Fits, &[usize])],
    rows: usize,
    notes: Vec<String>,
) -> Result<Fits> {
    let (Some(&(first, _)), count) = (parts.first(), groups.len()) else {
        refuse!("the data has no row with a value in every column that the fit uses");
    };
    let fitted: usize = parts.iter().flat_map(|(part, _)| &part.rows).sum();
    let mut sources: Vec<Option<(&Fits, usize)>> = vec![None; count];
    for (part, places) in parts {
        if places.len() != part.groups.len() || places.iter().any(|&place| place >= count) {
            refuse!("the partitions disagree on the groups in {:?}", first.by);
        }
        places.iter().enumerate().for_each(|(own, &place)| sources[place] = Some((part, own)));
    }
    fn each<T: Clone>(
        sources: &[Option<(&Fits, usize)>],
        absent: T,
        field: impl Fn(&Fits) -> &[T],
    ) -> Vec<T> {
        let value = |source: &Option<_>| source.and_then(|(part, own)| field(part).get(own));
        sources.iter().map(|source| value(source).unwrap_or(&absent).clone()).collect()
    }
    let named = |field: fn(&Fits) -> &Named<Vec<f64>>| {
        let names = field(first).names();
        let column = |k: usize| each(&sources, f64::NAN, |part| &field(part).values()[k]);
        Named::new(names.clone(), (0..names.len()).map(column).collect())
    };
    let empty = Remarks { notes: vec!["No row has every value.".into()], ..Remarks::default() };
    let remarks: BTreeMap<usize, Remarks> = (0..count)
        .filter_map(|group| {
            let own = sources[group].map_or(Some(&empty), |(part, own)| part.remarks.get(&own));
            Some((group, own?.clone()))
        })
        .collect();
    Ok(Fits {
        by: first.by.clone(),
        groups,
        status: each(&sources, Status::Undefined, |part| &part.status),
        params: named(|part| &part.params),
        stderr: named(|part| &part.stderr),
        rss: each(&sources, f64::NAN, |part| &part.rss),
        dof: each(&sources, 0, |part| &part.dof),
        rows: each(&sources, 0, |part| &part.rows),
        remarks,
        level: first.level,
        noise: first.noise.clone(),
        notes: left_out(rows.saturating_sub(fitted)).into_iter().chain(notes).collect(),
        curve: first.curve.clone(),
    })
}
