//! Runs each `console` block of the README and the docs. A line `...` stands for any lines.

use crate::{root, run};

fn matches(wanted: &[&str], got: &[&str]) -> bool {
    match wanted.split_first() {
        None => got.is_empty(),
        Some((&"...", rest)) => (0..=got.len()).any(|skipped| matches(rest, &got[skipped..])),
        Some((line, rest)) => {
            got.first().is_some_and(|first| first.trim_end() == *line) && matches(rest, &got[1..])
        }
    }
}

#[test]
fn every_example_prints_what_the_manual_shows() {
    let docs = std::fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"))
        .chain([root().join("README.md")]);
    let (mut examples, mut failures) = (0, Vec::new());
    for page in pages {
        let text = std::fs::read_to_string(&page).unwrap();
        let blocks = text.split("```console").skip(1).map(|rest| rest.split_once("```").unwrap().0);
        for example in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
            let (line, wanted) = example.split_once('\n').unwrap_or((example, ""));
            let (_, got, _) = run(&format!("({line}) 2>&1"));
            let [wanted, lines] =
                [wanted, &got].map(|text| text.trim_end().lines().collect::<Vec<_>>());
            failures.extend(
                (!matches(&wanted, &lines)).then(|| format!("{}\n$ {line}\n{got}", page.display())),
            );
            examples += 1;
        }
    }
    assert!(examples > 5 && failures.is_empty(), "{}", failures.join("\n"));
}
