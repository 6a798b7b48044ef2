//! The page's files, which are built into the binary.

use std::borrow::Cow;

use downslope_formula::syntax::SHAPES;

use super::views::pattern;

macro_rules! files {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("page/", $name)))),*] };
}

const FILES: &[(&str, &str)] = files! {
    "index.html" "icon.svg"
    "analysis.css" "base.css" "formula.css" "gallery.css" "layout.css" "pictures.css" "sections.css"
    "address.js" "analysis.js" "client.js" "controls.js" "dom.js" "examples.js" "formula.js"
    "gallery.js" "grips.js" "knobs.js" "main.js" "pictures.js" "player.js" "samples.js" "scale.js"
    "sections.js" "shapes.js" "slider.js" "store.js" "table.js" "theme.js" "wiring.js"
};

/// The media type and the text at a path.
pub fn asset(path: &str) -> Option<(&'static str, Cow<'static, str>)> {
    let name = if path == "/" { "index.html" } else { path.strip_prefix('/')? };
    let kind = match name.rsplit_once('.')? {
        (stem, "csv") => return Some(("text/csv", pattern::csv(stem).ok()?.into())),
        ("shapes", "txt") => return Some(("text/plain", SHAPES.into())),
        (_, "html") => "text/html",
        (_, "css") => "text/css",
        (_, "svg") => "image/svg+xml",
        _ => "text/javascript",
    };
    FILES.iter().find(|file| file.0 == name).map(|file| (kind, file.1.into()))
}
