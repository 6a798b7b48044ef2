//! Lends Python's data to the library as a [`Table`].
//!
//! A contiguous array of float64 or int64 is borrowed. Any other column stays unread until a job
//! asks for it, and `_columns.py` then converts it.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use downslope::table::{Column, Labels, Memory, Observer, Reading, Share, TimeScale};
use downslope::{Error, Table};
use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList, PyString, PyTuple};

use crate::cluster::Partitions;
use crate::watch::{Watch, raise};

/// The array itself, if it can be read in place. A subclass may hide values, as a mask does.
pub fn borrow<'py, T: Element>(values: &Bound<'py, PyAny>) -> Option<PyReadonlyArray1<'py, T>> {
    let array = values.cast_exact::<PyArray1<T>>().ok()?.try_readonly().ok()?;
    array.as_slice().is_ok().then_some(array)
}

/// The text of a name, which need not be a string.
pub fn name(key: &Bound<'_, PyAny>) -> PyResult<PyBackedStr> {
    key.cast::<PyString>().map_or_else(|_| key.str(), |text| Ok(text.clone()))?.try_into()
}

fn helpers(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    Ok(MODULE.get_or_try_init(py, || py.import("downslope._columns").map(Bound::unbind))?.bind(py))
}

enum Values<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    Integers(PyReadonlyArray1<'py, i64>),
    Times(PyReadonlyArray1<'py, f64>, i64, bool),
    Labels(Labels),
    /// The key by which the source knows the column.
    Unread(Bound<'py, PyAny>),
}

impl<'py> Values<'py> {
    fn borrow(values: &Bound<'py, PyAny>) -> Option<Self> {
        borrow(values).map(Self::Numbers).or_else(|| borrow(values).map(Self::Integers))
    }

    fn column(&self) -> PyResult<Column<'_>> {
        Ok(match self {
            Self::Numbers(values) => Column::Numbers(values.as_slice()?.into()),
            Self::Integers(values) => Column::Integers(values.as_slice()?),
            Self::Times(values, since, utc) => {
                Column::Times { seconds: values.as_slice()?, since: *since, utc: *utc }
            }
            Self::Labels(labels) => Column::Labels(labels.clone()),
            Self::Unread(_) => Column::Unread,
        })
    }
}

struct Entry<'py> {
    name: PyBackedStr,
    values: Values<'py>,
    /// For a column of labels that was converted: its distinct labels, or their dtype.
    labels: Option<Bound<'py, PyAny>>,
}

impl<'py> Entry<'py> {
    fn read(name: PyBackedStr, values: &Bound<'py, PyAny>, as_labels: bool) -> PyResult<Self> {
        let convert = |how| helpers(values.py())?.call_method1(how, (values, &*name));
        if !as_labels {
            let values = match convert("numbers")?.extract()? {
                (numbers, None) => Values::Numbers(numbers),
                (seconds, Some((since, utc))) => Values::Times(seconds, since, utc),
            };
            return Ok(Entry { name, values, labels: None });
        }
        let (array, names, labels): (Bound<PyAny>, Option<Vec<String>>, _) =
            convert("labels")?.extract()?;
        let values = match (Values::borrow(&array).expect("the array was converted"), names) {
            (Values::Integers(codes), Some(names)) => {
                let group = |&code: &i64| u32::try_from(code).unwrap_or(Labels::MISSING);
                Values::Labels(Labels {
                    names,
                    of_row: codes.as_slice()?.iter().map(group).collect(),
                })
            }
            (values, _) => values,
        };
        Ok(Entry { name, values, labels: Some(labels) })
    }
}

fn is_path(value: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(value.is_instance_of::<PyString>() || value.hasattr("__fspath__")?)
}

/// The paths in a list or a tuple of nothing else.
fn paths(source: &Bound<'_, PyAny>) -> Option<Vec<PathBuf>> {
    let listed = source.is_instance_of::<PyList>() || source.is_instance_of::<PyTuple>();
    listed.then(|| source.extract().ok()).flatten()
}

/// Lets Ctrl-C end the reading of files. Only the calling thread can see a signal.
fn observer(watch: Arc<Watch>) -> Observer {
    let caller = std::thread::current().id();
    Arc::new(move |_| {
        if std::thread::current().id() == caller {
            watch.check()
        } else {
            ControlFlow::Continue(())
        }
    })
}

/// Where the columns are that are not entries.
enum Store {
    Nowhere,
    Files(Vec<PathBuf>),
    Partitions(Vec<String>, Arc<Partitions>),
}

pub struct Data<'py> {
    source: Bound<'py, PyAny>,
    store: Store,
    sheet: Option<String>,
    memory: Memory,
    /// For a share of a larger table, the scales of its dates and the numbers of its rows there.
    share: Option<(Vec<TimeScale>, PyReadonlyArray1<'py, u64>)>,
    entries: Vec<Entry<'py>>,
}

impl<'py> Data<'py> {
    pub fn new(source: &Bound<'py, PyAny>, sheet: Option<&str>) -> PyResult<Self> {
        let (mut entries, mut store, mut share) = (Vec::new(), Store::Nowhere, None);
        let mut add = |key: Bound<'py, PyAny>, values: Option<Values<'py>>| {
            let (name, values) = (name(&key)?, values.unwrap_or(Values::Unread(key)));
            entries.push(Entry { name, values, labels: None });
            PyResult::Ok(())
        };
        if let Ok(dict) = source.cast_exact::<PyDict>() {
            dict.iter().try_for_each(|(key, values)| add(key, Values::borrow(&values)))?;
        } else if is_path(source)? {
            store = Store::Files(vec![source.extract()?]);
        } else if let Some(paths) = paths(source) {
            store = Store::Files(paths);
        } else {
            let (keys, partitions, shared): (Vec<Bound<PyAny>>, _, Option<(Vec<u8>, _)>) =
                helpers(source.py())?.call_method1("describe", (source,))?.extract()?;
            share = shared.and_then(|(scales, rows)| Some((bitcode::decode(&scales).ok()?, rows)));
            match partitions {
                Some(object) => {
                    let names = keys
                        .iter()
                        .map(|key| Ok(name(key)?.to_string()))
                        .collect::<PyResult<_>>()?;
                    store = Store::Partitions(names, Arc::new(Partitions::new(object)));
                }
                None => keys.into_iter().try_for_each(|key| add(key, None))?,
            }
        }
        if sheet.is_some() && !matches!(store, Store::Files(_)) {
            return Err(raise(source.py(), Error::Input("a sheet needs a workbook's path".into())));
        }
        let (sheet, memory) = (sheet.map(String::from), Memory::default());
        Ok(Data { source: source.clone(), store, sheet, memory, share, entries })
    }

    /// Limits the memory that files may take.
    pub fn within(self, memory: Memory) -> Self {
        Self { memory, ..self }
    }

    pub fn partitions(&self) -> Option<&Py<PyAny>> {
        if let Store::Partitions(_, partitions) = &self.store {
            Some(&partitions.object)
        } else {
            None
        }
    }

    /// The name of the column that an option means. If the option holds the values themselves,
    /// they become a column, under a name that no parameter has.
    pub fn option(
        &mut self,
        given: Option<&Bound<'py, PyAny>>,
        option: &str,
    ) -> PyResult<Option<PyBackedStr>> {
        let Some(given) = given else { return Ok(None) };
        if given.is_instance_of::<PyString>() {
            return name(given).map(Some);
        }
        let text = PyString::new(given.py(), &format!("({option})"));
        self.entries.push(Entry::read(name(&text)?, given, option == "by")?);
        name(&text).map(Some)
    }

    /// Runs `job` without the GIL, and again if it first needs columns to be read.
    pub fn run<T: Send>(
        &mut self,
        job: impl Fn(&Table) -> downslope::Result<T> + Sync,
    ) -> PyResult<downslope::Result<T>> {
        let py = self.source.py();
        loop {
            let (numbers, labels) = match self.attempt(&job)? {
                Err(Error::Unread { numbers, labels }) if self.partitions().is_none() => {
                    (numbers, labels)
                }
                outcome => return Ok(outcome),
            };
            for place in numbers.into_iter().chain(labels) {
                let entry = &mut self.entries[place];
                if let Values::Unread(key) = &entry.values {
                    let values = helpers(py)?.call_method1("column", (&self.source, key))?;
                    *entry = Entry::read(name(key)?, &values, labels == Some(place))?;
                }
            }
        }
    }

    fn attempt<T: Send>(
        &self,
        job: &(impl Fn(&Table) -> downslope::Result<T> + Sync),
    ) -> PyResult<downslope::Result<T>> {
        let (py, mut watch) = (self.source.py(), None);
        let mut table = match &self.store {
            Store::Nowhere => Table::new(),
            Store::Files(paths) => {
                let observer = Some(observer(Arc::clone(watch.insert(Arc::default()))));
                let reading = Reading { sheet: self.sheet.clone(), memory: self.memory, observer };
                py.detach(|| reading.open(paths)).map_err(|error| raise(py, error))?
            }
            Store::Partitions(names, partitions) => {
                Table::on_cluster(names.clone(), partitions.clone())
            }
        };
        for entry in &self.entries {
            table = table.with(&*entry.name, entry.values.column()?);
        }
        if let Some((scales, rows)) = &self.share {
            table = table.as_share(Share { scales, rows: rows.as_slice()? });
        }
        let outcome = py.detach(|| job(&table));
        drop(table);
        if let Store::Partitions(_, partitions) = &self.store {
            partitions.check()?;
        }
        match watch.and_then(Arc::into_inner).filter(|watch| watch.check().is_break()) {
            Some(interrupted) => interrupted.finish(py, outcome).map(Ok),
            None => Ok(outcome),
        }
    }

    /// As [`Data::run`], for a job whose data is optional.
    pub fn run_on_any<T: Send>(
        py: Python<'py>,
        source: Option<&Bound<'py, PyAny>>,
        (sheet, memory): (Option<&str>, Memory),
        job: impl Fn(Option<&Table>) -> downslope::Result<T> + Sync,
    ) -> PyResult<downslope::Result<T>> {
        match source {
            Some(source) => Data::new(source, sheet)?.within(memory).run(|table| job(Some(table))),
            None => Ok(py.detach(|| job(None))),
        }
    }

    /// What gives the labels in the column `by` their type: they themselves, or their dtype.
    pub fn label_type(&self, by: &str) -> Option<Bound<'py, PyAny>> {
        let entry = self.entries.iter().find(|entry| &*entry.name == by)?;
        match (&entry.labels, &entry.values) {
            (Some(labels), _) => Some(labels.clone()),
            (None, Values::Integers(_)) => Some(numpy::dtype::<i64>(self.source.py()).into_any()),
            (None, _) => Some(numpy::dtype::<f64>(self.source.py()).into_any()),
        }
    }

    pub fn is_polars(&self) -> PyResult<bool> {
        Ok(self.source.get_type().module()?.to_str()?.starts_with("polars"))
    }
}
