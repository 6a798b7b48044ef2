//! GIF: one palette for all frames, each of which holds only the pixels that changed.

use downslope_kernel::threads;
use rustc_hash::FxHashMap;
use tiny_skia::Pixmap;

use super::pause;
use super::raster::paint;
use crate::draw::Drawing;

/// Finer than the layout, as a GIF is usually shown enlarged or on a fine screen.
const ZOOM: f32 = 1.25;
/// The palette's last entry, which lets the frame before show through.
const UNCHANGED: u8 = 255;
/// How many frames a thread takes at a time.
const BATCH: usize = 8;

type Pixel = [u8; 4];

impl Drawing<'_> {
    /// The animation, which loops; a figure with one frame gives a still.
    pub fn gif(&self) -> Vec<u8> {
        let (backdrop, last) = (self.painted_backdrop(ZOOM), self.last_frame());
        let (width, height) = (backdrop.width() as u16, backdrop.height() as u16);
        let picture = |frame: usize| {
            let mut pixmap = backdrop.clone();
            paint(&mut pixmap, &self.overlay(frame), ZOOM);
            pixmap
        };
        let palette = palette(&[picture(0), picture(last)]);
        let encode = |nearest: &mut FxHashMap<Pixel, u8>, first: usize| {
            let mut before = first.checked_sub(1).map(picture);
            let frames = (first..=last).take(BATCH).map(|index| {
                let now = picture(index);
                let mut entry = |pixel: Pixel| {
                    let closest =
                        || (0..UNCHANGED).min_by_key(|&k| gap(palette[k as usize], pixel));
                    *nearest.entry(pixel).or_insert_with(|| closest().unwrap_or(0))
                };
                let old = before.as_ref().map_or(&[][..], pixels);
                let entries = pixels(&now).iter().enumerate();
                let entries = entries
                    .map(|(k, new)| if old.get(k) == Some(new) { UNCHANGED } else { entry(*new) });
                let mut frame = changed_rows(entries.collect(), width);
                frame.delay = (pause(index, last) / 10) as u16;
                frame.make_lzw_pre_encoded();
                before = Some(now);
                frame
            });
            frames.collect::<Vec<_>>()
        };
        let batches = threads::map((0..last + 1).step_by(BATCH), FxHashMap::default, encode);
        let colours: Vec<u8> = palette.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect();
        let write = || {
            let mut encoder = gif::Encoder::new(Vec::new(), width, height, &colours)?;
            encoder.set_repeat(gif::Repeat::Infinite)?;
            batches
                .iter()
                .flatten()
                .try_for_each(|frame| encoder.write_lzw_pre_encoded_frame(frame))?;
            encoder.into_inner()
        };
        write().expect("frames of a bounded size encode to memory")
    }
}

fn pixels(pixmap: &Pixmap) -> &[Pixel] {
    pixmap.data().as_chunks().0
}

fn gap(a: Pixel, b: Pixel) -> u64 {
    (0..3).map(|k| u64::from(a[k].abs_diff(b[k])).pow(2)).sum()
}

/// Takes, in turn, the colour that the palette so far serves worst. Flat areas come out exact.
fn palette(pictures: &[Pixmap]) -> [Pixel; 256] {
    let mut counts = FxHashMap::<Pixel, u64>::default();
    for run in pictures.iter().flat_map(|picture| pixels(picture).chunk_by(|a, b| a == b)) {
        *counts.entry(run[0]).or_default() += run.len() as u64;
    }
    let mut colours: Vec<_> =
        counts.into_iter().map(|(pixel, count)| (pixel, count, 1 << 18)).collect();
    std::array::from_fn(|_| {
        let worst = colours.iter().max_by_key(|&&(pixel, count, miss)| (count * miss, pixel));
        let chosen = worst.map_or([0; 4], |colour| colour.0);
        colours.iter_mut().for_each(|(pixel, _, miss)| *miss = gap(*pixel, chosen).min(*miss));
        chosen
    })
}

/// A frame of the rows from the first that changed to the last.
fn changed_rows(entries: Vec<u8>, width: u16) -> gif::Frame<'static> {
    let (changed, wide) = (|&entry: &u8| entry != UNCHANGED, usize::from(width));
    let top = entries.iter().position(changed).unwrap_or(0) / wide;
    let bottom = entries.iter().rposition(changed).unwrap_or(0) / wide + 1;
    let rows = &entries[top * wide..bottom * wide];
    let frame =
        gif::Frame::from_indexed_pixels(width, (bottom - top) as u16, rows, Some(UNCHANGED));
    gif::Frame { top: top as u16, dispose: gif::DisposalMethod::Keep, ..frame }
}
