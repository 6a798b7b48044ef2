//! The command line that does what a view shows.

use std::fmt::Display;

use downslope_formula::print::number;

pub struct Command(Vec<String>);

impl Command {
    pub fn new(verb: &str, formula: &str) -> Command {
        Command(["downslope", verb, formula.trim()].map(String::from).into())
    }

    pub fn word(mut self, word: impl Into<Option<String>>) -> Command {
        self.0.extend(word.into());
        self
    }

    pub fn switch(self, name: &str, on: bool) -> Command {
        self.word(on.then(|| format!("--{name}")))
    }

    /// Left out if there are no values; otherwise they go between commas.
    pub fn flag(self, name: &str, values: impl IntoIterator<Item = impl Display>) -> Command {
        let values: Vec<String> = values.into_iter().map(|value| value.to_string()).collect();
        if values.is_empty() { self } else { self.switch(name, true).word(values.join(",")) }
    }

    pub fn number(self, name: &str, value: impl Into<Option<f64>>) -> Command {
        self.flag(name, value.into().map(number))
    }

    pub fn values(self, name: &str, values: &[(&str, f64)]) -> Command {
        self.flag(name, values.iter().map(|&(name, value)| format!("{name}={}", number(value))))
    }

    /// As a POSIX shell reads it.
    pub fn line(&self) -> String {
        let is_plain = |c: char| c.is_alphanumeric() || "=,:./_-".contains(c);
        let quoted = |word: &String| match !word.is_empty() && word.chars().all(is_plain) {
            true => word.clone(),
            false => format!("'{}'", word.replace('\'', r"'\''")),
        };
        self.0.iter().map(quoted).collect::<Vec<_>>().join(" ")
    }
}
