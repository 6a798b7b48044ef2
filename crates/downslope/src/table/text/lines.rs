//! Tells the kinds of line that are not data.

use crate::table::cell::is_missing;

/// A code fence, or a rule such as `----` or `|---|---|`.
pub fn is_decoration(line: &str) -> bool {
    line.starts_with("```")
        || (line.bytes().all(|byte| b"-=+|:,; \t\r\n".contains(&byte))
            && (line.contains("---") || line.contains("===")))
}

/// Whether a line's first cell starts a comment. Spreadsheets start their errors with `#` too.
pub fn starts_comment(first: &str) -> bool {
    let Some(rest) = first.strip_prefix('#') else { return false };
    let code = rest.strip_suffix(['!', '?']).unwrap_or("");
    let error =
        !code.is_empty() && code.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'/' | b'0'));
    !error && !is_missing(first)
}

/// Whether a label marks a row that sums up the others.
pub fn is_summary(label: &str) -> bool {
    const WORDS: [&str; 9] =
        ["total", "totals", "grand total", "sum", "mean", "average", "summe", "gesamt", "totaal"];
    let label = label.strip_suffix(':').unwrap_or(label);
    WORDS.iter().any(|word| label.eq_ignore_ascii_case(word))
}

/// Whether a cell under a column's name reads as its unit.
pub fn is_unit(text: &str) -> bool {
    const SYMBOLS: &str =
        "s m g l L A K V W J N C F H S T M Hz Pa eV Da mol bar rad Ω Ω Ohm ohm dB";
    // `day` and `count` are names of columns, so only their plurals are here.
    const WORDS: &str = "h d hr yr min sec second minute hours days weeks months years deg degree \
        degc degf celsius kelvin volt amp watt metre meter gram counts cps rpm ppm ppb psi atm \
        torr mmhg in ft lb au rfu rlu percent units usd eur gbp yyyy hh";
    let symbol = |word: &str| SYMBOLS.split(' ').any(|symbol| symbol == word);
    let known = |word: &str| {
        let lower = word.to_ascii_lowercase();
        symbol(word)
            || word
                .strip_prefix(['f', 'p', 'n', 'u', 'µ', 'μ', 'm', 'c', 'd', 'h', 'k', 'M', 'G'])
                .is_some_and(symbol)
            || WORDS.split(' ').any(|unit| unit == lower || Some(unit) == lower.strip_suffix('s'))
    };
    let first_word = text.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty());
    let starts_well = text.starts_with(char::is_alphabetic) || text.starts_with("1/");
    matches!(text, "-" | "–" | "—" | "a.u." | "$" | "€" | "£")
        || text.starts_with(['(', '[', '°', '%', '℃'])
        || (starts_well && first_word.is_some_and(known))
}
