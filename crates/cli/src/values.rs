//! Reads the values of flags such as `--start a=1,w[1,2]=pi/2`.

/// Names with a value each. A flag that is given twice makes two lists.
pub type List<T> = Vec<(String, T)>;

type Parsed<T> = Result<T, String>;

pub fn entries<T: Copy>(lists: &[List<T>]) -> impl Iterator<Item = (&str, T)> {
    lists.iter().flatten().map(|(name, value)| (name.as_str(), *value))
}

/// Splits at the commas that are outside brackets.
fn items(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let at_comma = move |c: char| {
        depth += i32::from(matches!(c, '[' | '(')) - i32::from(matches!(c, ']' | ')'));
        c == ',' && depth == 0
    };
    text.split(at_comma).map(str::trim).filter(|item| !item.is_empty())
}

fn name(text: &str) -> String {
    match text.trim().split_once('[') {
        Some((stem, index)) => {
            let parts =
                index.trim_end_matches(']').split(',').map(|part| part.trim().trim_matches('`'));
            format!("{stem}[{}]", parts.collect::<Vec<_>>().join(","))
        }
        None => text.trim().trim_matches('`').into(),
    }
}

fn number(text: &str) -> Parsed<f64> {
    let parsed = text.trim().parse().ok().or_else(|| downslope::constant(text).ok());
    parsed.ok_or_else(|| format!("`{}` is not a number", text.trim()))
}

fn assignment<T>(item: &str, value: impl Fn(&str) -> Parsed<T>) -> Parsed<(String, T)> {
    match item.rsplit_once('=') {
        Some((left, right)) => Ok((name(left), value(right)?)),
        None if item.starts_with(|c: char| c.is_ascii_digit()) => {
            Err(format!("`{item}` has no name; write name=value, with a point for decimals"))
        }
        None => Err(format!("`{item}` has no value; write name=value")),
    }
}

pub fn names(text: &str) -> Parsed<List<()>> {
    Ok(items(text).map(|item| (name(item), ())).collect())
}

pub fn numbers(text: &str) -> Parsed<List<f64>> {
    items(text).map(|item| assignment(item, number)).collect()
}

pub fn ranges(text: &str) -> Parsed<List<(f64, f64)>> {
    let end = |text: &str, open: f64| if text.trim().is_empty() { Ok(open) } else { number(text) };
    let range = |text: &str| match text.split_once(':') {
        Some((low, high)) => Ok((end(low, f64::NEG_INFINITY)?, end(high, f64::INFINITY)?)),
        None => Err(format!("`{text}` is not a range; write low:high, low: or :high")),
    };
    items(text).map(|item| assignment(item, range)).collect()
}

pub fn pair(text: &str) -> Parsed<[f64; 2]> {
    let (first, second) = text.split_once(':').ok_or("write two numbers with a colon between")?;
    Ok([number(first)?, number(second)?])
}

pub fn grid(text: &str) -> Parsed<(String, [f64; 3])> {
    assignment(text, |text| {
        let numbers: Vec<f64> = text.split(':').map(number).collect::<Parsed<_>>()?;
        numbers.try_into().map_err(|_| "write from:to:step".to_string())
    })
}
