//! Draws the measured times as a bar chart in SVG.

use std::fmt::Write;

use anyhow::Result;

/// Where the bars start. The labels are to the left of it.
const LEFT: f64 = 150.0;
const LONGEST_BAR: f64 = 420.0;
const GROUP_HEIGHT: usize = 120;
const ROW_HEIGHT: usize = 26;
const ROW_COLOURS: [&str; 3] = ["#8c959f", "#9cc3e6", "#0969da"];

/// One workload's times, in seconds.
pub struct Bars {
    pub title: String,
    pub lit: f64,
    pub cold: f64,
    pub warm: f64,
}

pub fn draw(groups: &[Bars]) -> Result<String> {
    let longest = groups
        .iter()
        .flat_map(|group| [group.lit, group.cold, group.warm])
        .fold(0.0, f64::max);
    let height = groups.len() * GROUP_HEIGHT + 10;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='640' height='{height}' font-family='sans-serif' font-size='14' \
         fill='#1f2328'>\n<rect width='100%' height='100%' fill='white'/>\n"
    );
    for (index, group) in groups.iter().enumerate() {
        draw_group(&mut svg, group, index * GROUP_HEIGHT + ROW_HEIGHT, longest)?;
    }
    Ok(svg + "</svg>\n")
}

/// Draws a title at `top` and three bars below it. `longest` is the longest time in the whole chart.
fn draw_group(svg: &mut String, group: &Bars, top: usize, longest: f64) -> Result<()> {
    writeln!(
        svg,
        "<text x='12' y='{top}' font-weight='bold'>{} on three targets</text>",
        group.title
    )?;
    let bars = [
        ("lit under QEMU", group.lit),
        ("samebits --cold", group.cold),
        ("samebits", group.warm),
    ];
    for (row, (label, seconds)) in bars.into_iter().enumerate() {
        let colour = ROW_COLOURS[row];
        let width = seconds / longest * LONGEST_BAR;
        let y = top + 12 + row * ROW_HEIGHT;
        let text_y = y + 15;
        let label_x = LEFT - 8.0;
        let time_x = LEFT + width + 6.0;
        writeln!(
            svg,
            "<text x='{label_x}' y='{text_y}' text-anchor='end'>{label}</text>"
        )?;
        writeln!(
            svg,
            "<rect x='{LEFT}' y='{y}' width='{width:.1}' height='20' fill='{colour}'/>"
        )?;
        writeln!(
            svg,
            "<text x='{time_x:.1}' y='{text_y}'>{seconds:.0} s</text>"
        )?;
    }
    Ok(())
}
