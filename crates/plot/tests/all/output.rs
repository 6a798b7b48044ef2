use std::fs;

use downslope::{Method, Table, fit, minimize};
use downslope_plot::{Drawing, Figure, PlotFile, Terminal, Theme, View};

use crate::{diff_figure, texts};

fn descent() -> Figure {
    let job = minimize("x^2 + 4y^2").start("x", 2.0).start("y", 1.0).method(Method::Gd).rate(0.2);
    Figure::of_descent(&[job.iterations(11).sketch().run().unwrap()], None, &View::default())
        .unwrap()
}

#[test]
fn the_extension_chooses_the_format() {
    let (folder, figure) = (tempfile::tempdir().unwrap(), descent());
    let starts = [
        ("a.svg", &b"<svg"[..]),
        ("a.PNG", b"\x89PNG"),
        ("a.gif", b"GIF89a"),
        ("a.html", b"<!doctype"),
    ];
    for (name, start) in starts {
        figure.save(folder.path().join(name)).unwrap();
        assert!(fs::read(folder.path().join(name)).unwrap().starts_with(start), "{name}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), starts.len(), "no draft is left");
}

#[test]
fn a_bad_name_is_refused_and_an_old_file_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = |name: &str| PlotFile::new(folder.path().join(name)).unwrap_err().to_string();
    assert!(refusal("a.pdf").contains(".svg, .png, .gif or .html"));
    assert!(refusal("nowhere/a.svg").contains("folder does not exist"));
    let path = folder.path().join("old.svg");
    fs::write(&path, "old").unwrap();
    drop(PlotFile::new(&path).unwrap());
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
}

#[test]
fn a_gif_played_to_its_end_is_the_last_frame() {
    let played = |figure: &Figure| {
        let (bytes, mut options) = (figure.drawing().gif(), gif::DecodeOptions::new());
        options.set_color_output(gif::ColorOutput::RGBA);
        let decoder = options.read_info(&bytes[..]).unwrap();
        let width = usize::from(decoder.width());
        let (mut screen, mut count) = (vec![[0; 4]; width * usize::from(decoder.height())], 0);
        for frame in decoder.into_iter().map(Result::unwrap) {
            let pixels =
                screen[width * usize::from(frame.top)..].iter_mut().zip(frame.buffer.as_chunks().0);
            pixels.filter(|(_, new)| new[3] > 0).for_each(|(old, new)| *old = *new);
            count += 1;
        }
        (screen, count)
    };
    let mut figure = descent();
    let (whole, count) = played(&figure);
    assert_eq!(count, 12);
    // The first and last frames choose the palette.
    figure.frames.drain(1..11);
    assert!(whole == played(&figure).0);
}

#[test]
fn a_page_holds_every_frame_and_fetches_nothing() {
    let page = descent().drawing().html();
    assert_eq!(page.matches("data-pause=").count(), 12);
    assert!(!page.contains("src=") && !page.contains("href=") && !page.contains("url("));
}

#[test]
fn users_text_stays_text() {
    let name = "</title><script>\"&\u{1b}[31m";
    let table = Table::new().column(name, vec![1.0, 2.0, 3.0]).column("y", vec![2.0, 4.0, 7.0]);
    let mut figure =
        Figure::of_fit(&fit("y ~ a*$1", &table).run().unwrap(), &table, &View::default()).unwrap();
    figure.title = name.into();
    let shown = name.replace('\u{1b}', " ");
    assert_eq!(texts(&figure.drawing().svg()).iter().filter(|text| **text == shown).count(), 2);
    assert!(!figure.drawing().html().contains("<script"));
    assert!(!figure.text(Terminal::default()).contains('\u{1b}'));
}

#[test]
fn a_panel_can_be_drawn_alone_at_any_size() {
    let figure = diff_figure("x*y", &[("x", 1.0), ("y", 2.0)], View::default()).only(1);
    for size in [[320.0, 300.0], [0.0, f64::NAN], [1e9, 500.0]] {
        let drawing = Drawing::new(&figure, size, Theme::Dark);
        let rect = drawing.rects[0];
        assert!(rect.width == rect.height && rect.left + rect.width < drawing.size[0]);
        assert!(texts(&drawing.svg()).contains(&"∂f/∂x = 2".into()));
    }
    assert_eq!(serde_json::to_value(&figure).unwrap()["panels"][0]["x"]["label"], "x");
}

#[test]
fn titles_are_typeset_without_changing_their_meaning() {
    let title = |formula| {
        let run = crate::ending(minimize(formula).start("x", 1.0).iterations(1).sketch().run());
        Figure::of_descent(&[run], None, &View::default()).unwrap().title.replace("Minimising ", "")
    };
    assert_eq!(title("2*x**2 - x^10"), "2·x² − x¹⁰");
    assert_eq!(title("x^2.5 + x^2^3 + x^1e1"), "x^2.5 + x^2^3 + x^1e1");
    assert_eq!(title("u = x + 1\nu^2"), "u = x + 1; u²");
}
