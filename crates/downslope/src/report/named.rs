//! Values by name, in a fixed order.

use std::ops::Index;
use std::sync::Arc;

use serde::{Serialize, Serializer};

/// Values by name, in the order that the formula first uses them: `fit.params["k"]`.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Named<T = f64> {
    names: Arc<[String]>,
    values: Vec<T>,
}

impl<T> Named<T> {
    pub fn new(names: Arc<[String]>, values: Vec<T>) -> Self {
        assert_eq!(names.len(), values.len(), "one value for each name");
        Named { names, values }
    }

    pub fn names(&self) -> &Arc<[String]> {
        &self.names
    }

    pub fn values(&self) -> &[T] {
        &self.values
    }

    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.values
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        self.iter().find(|(known, _)| *known == name).map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &T)> {
        self.names.iter().map(String::as_str).zip(&self.values)
    }
}

impl<T> Index<&str> for Named<T> {
    type Output = T;

    fn index(&self, name: &str) -> &T {
        self.get(name).unwrap_or_else(|| panic!("`{name}` is not among {:?}", self.names))
    }
}

impl<T: Serialize> Serialize for Named<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}
