//! SVG, and a web page around it.

use std::fmt::{self, Display, Formatter, from_fn};

use super::pause;
use crate::draw::Drawing;
use crate::draw::scene::{Item, Rgb};
use crate::figure::Point;

impl Drawing<'_> {
    /// The still picture.
    pub fn svg(&self) -> String {
        self.svg_around(&self.svg_frame(self.last_frame()))
    }

    /// The elements that one frame adds to the backdrop.
    pub fn svg_frame(&self, frame: usize) -> String {
        self.overlay(frame).iter().map(Item::to_string).collect()
    }

    /// The backdrop as a whole document, with `elements` over it in a group of class `frame`.
    pub fn svg_around(&self, elements: &str) -> String {
        let ([width, height], paper) = (self.size, hex(self.theme.paper()));
        let title = self.title();
        let backdrop: String = self.backdrop().iter().map(Item::to_string).collect();
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" role=\"img\" aria-label=\"{title}\" \
             font-family=\"DejaVu Sans, Verdana, sans-serif\" fill=\"none\" fill-rule=\"evenodd\" \
             stroke-width=\".6\" stroke-linecap=\"round\" stroke-linejoin=\"round\">\n\
             <rect width=\"{width}\" height=\"{height}\" fill=\"{paper}\"/>\n\
             {backdrop}<g class=\"frame\">\n{elements}</g>\n</svg>\n"
        )
    }

    /// One page that needs no other file. An animation has a play button and a slider.
    pub fn html(&self) -> String {
        let (title, last) = (self.title(), self.last_frame());
        let frames = (0..=last).map(|frame| {
            let (hidden, wait) = (if frame < last { "none" } else { "inline" }, pause(frame, last));
            format!(
                "<g display=\"{hidden}\" data-pause=\"{wait}\">\n{}</g>\n",
                self.svg_frame(frame)
            )
        });
        let (picture, paper) =
            (self.svg_around(&frames.collect::<String>()), hex(self.theme.paper()));
        let player = if last > 0 { include_str!("player.html") } else { "" };
        format!(
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width\">\n<title>{title}</title>\n\
             <style>body {{ max-width: 70rem; margin: 1rem auto; background: {paper} }} \
             svg {{ width: 100%; height: auto; max-height: 85vh }}</style>\n{picture}{player}</html>\n"
        )
    }

    fn title(&self) -> String {
        escape(&self.theme.text(&self.figure.title, [0.0; 2], 0.0, 1.0, 200.0).text)
    }
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn hex([r, g, b]: Rgb) -> impl Display {
    from_fn(move |f| write!(f, "#{:06x}", u32::from_be_bytes([0, r, g, b])))
}

/// An attribute that is left out when it has its default value of 1.
fn unless_one(name: &str, value: f64) -> impl Display {
    from_fn(move |f| if value == 1.0 { Ok(()) } else { write!(f, " {name}=\"{value:.2}\"") })
}

/// Path data in steps from point to point, to a tenth of a pixel. Each line ends with `end`.
fn path<'a>(lines: impl Iterator<Item = &'a [Point]> + Clone, end: &'a str) -> impl Display {
    from_fn(move |f| {
        for line in lines.clone().filter(|line| !line.is_empty()) {
            let mut last = [0, 0];
            for (index, point) in line.iter().enumerate() {
                let tenths = point.map(|pixel| (pixel * 10.0).round() as i64);
                f.write_str(["M", "l", " "][index.min(2)])?;
                for (gap, step) in [("", tenths[0] - last[0]), (" ", tenths[1] - last[1])] {
                    write!(f, "{}{}", if step < 0 { "-" } else { gap }, step.abs() / 10)?;
                    if step % 10 != 0 {
                        write!(f, ".{}", step.abs() % 10)?;
                    }
                }
                last = tenths;
            }
            f.write_str(end)?;
        }
        Ok(())
    })
}

impl Display for Item {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Item::Stroke { lines, colour, width, opacity, dashed } if !lines.is_empty() => {
                let (d, colour) = (path(lines.iter().map(|line| &line[..]), ""), hex(*colour));
                let dashes = if *dashed { " stroke-dasharray=\"5 5\"" } else { "" };
                let opacity = unless_one("stroke-opacity", *opacity);
                writeln!(
                    f,
                    r#"<path d="{d}" stroke="{colour}" stroke-width="{width}"{opacity}{dashes}/>"#
                )
            }
            Item::Fill { outlines, colour, opacity, edge } if !outlines.is_empty() => {
                let (d, colour) = (path(outlines.iter().map(|line| &line[..]), "z"), hex(*colour));
                write!(
                    f,
                    r#"<path d="{d}" fill="{colour}"{}"#,
                    unless_one("fill-opacity", *opacity)
                )?;
                edge.iter().try_for_each(|&edge| write!(f, r#" stroke="{}""#, hex(edge)))?;
                writeln!(f, "/>")
            }
            // A line of no length with round ends is a disc, in a few bytes.
            Item::Discs { centres, colour, radius, opacity } if !centres.is_empty() => {
                let (d, colour, width) =
                    (path(centres.chunks(1), "h0"), hex(*colour), 2.0 * radius);
                let opacity = unless_one("stroke-opacity", *opacity);
                writeln!(f, r#"<path d="{d}" stroke="{colour}" stroke-width="{width}"{opacity}/>"#)
            }
            Item::Text(text) if !text.text.is_empty() => {
                let ([x, y], size, colour) = (text.at, text.size, hex(text.colour));
                let anchor = ["start", "middle", "end"][(text.anchor * 2.0) as usize];
                write!(f, r#"<text x="{x:.1}" y="{:.1}" font-size="{size}""#, y + text.drop())?;
                if text.upright {
                    write!(f, r#" transform="rotate(-90 {x:.1} {y:.1})""#)?;
                }
                writeln!(
                    f,
                    r#" text-anchor="{anchor}" fill="{colour}">{}</text>"#,
                    escape(&text.text)
                )
            }
            _ => Ok(()),
        }
    }
}
