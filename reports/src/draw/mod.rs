//! Draws a [`Chart`] with `plotters`.

mod axis;
mod canvas;
mod layout;
mod plot;
mod text;

use crate::Chart;
use canvas::Canvas;
use cellsim_files::{Error, Result};
use layout::{COLUMN_WIDTH, Layout};
use plotters::prelude::*;
use text::{FONT, register_font};

/// The PNG has this many pixels for each of the SVG's, so that it is sharp on a slide.
const PNG_SCALE: u32 = 2;
/// The column of most journals that have two.
const COLUMN_INCHES: f32 = 3.4;

fn as_svg(chart: &Chart, is_printed: bool) -> Result<String> {
    register_font()?;
    let (mut text, layout) = (String::new(), Layout::of(chart, is_printed));
    let size = (layout.size.0 as u32, layout.size.1 as u32);
    let area = SVGBackend::with_string(&mut text, size).into_drawing_area();
    Canvas { area, scale: 1, is_printed }.plot(chart, &layout).map_err(Error::host)?;
    Ok(text)
}

pub(crate) fn svg(chart: &Chart) -> Result<String> {
    let families = format!("font-family=\"{FONT}, Verdana, sans-serif\"");
    Ok(as_svg(chart, false)?.replace(&format!("font-family=\"{FONT}\""), &families))
}

pub(crate) fn pdf(chart: &Chart) -> Result<Vec<u8>> {
    let mut options = svg2pdf::usvg::Options::default();
    options.fontdb_mut().load_font_data(dejavu::sans::regular().into());
    let tree = svg2pdf::usvg::Tree::from_str(&as_svg(chart, true)?, &options);
    let page = svg2pdf::PageOptions { dpi: COLUMN_WIDTH as f32 / COLUMN_INCHES };
    svg2pdf::to_pdf(&tree.map_err(Error::host)?, Default::default(), page).map_err(Error::host)
}

pub(crate) fn png(chart: &Chart) -> Result<Vec<u8>> {
    register_font()?;
    let layout = Layout::of(chart, false);
    let (width, height) = (layout.size.0 as u32 * PNG_SCALE, layout.size.1 as u32 * PNG_SCALE);
    let (mut pixels, mut file) = (vec![0; (3 * width * height) as usize], Vec::new());
    let area = BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area();
    Canvas { area, scale: PNG_SCALE as i32, is_printed: false }
        .plot(chart, &layout)
        .map_err(Error::host)?;
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder
        .write_header()
        .and_then(|mut writer| writer.write_image_data(&pixels))
        .map_err(Error::host)?;
    Ok(file)
}
