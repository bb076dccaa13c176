//! The times as a bar chart in SVG.

use std::fmt::Write;

use anyhow::Result;

const LEFT: f64 = 150.0;
const LONGEST_BAR: f64 = 420.0;
const GROUP_HEIGHT: usize = 120;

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
        let top = index * GROUP_HEIGHT + 26;
        writeln!(
            svg,
            "<text x='12' y='{top}' font-weight='bold'>{} on three targets</text>",
            group.title
        )?;
        let bars = [
            ("lit under QEMU", group.lit, "#8c959f"),
            ("samebits --cold", group.cold, "#9cc3e6"),
            ("samebits", group.warm, "#0969da"),
        ];
        for (row, (name, seconds, colour)) in bars.into_iter().enumerate() {
            let (y, width) = (top + 12 + row * 26, seconds / longest * LONGEST_BAR);
            writeln!(
                svg,
                "<text x='{}' y='{}' text-anchor='end'>{name}</text>",
                LEFT - 8.0,
                y + 15
            )?;
            writeln!(
                svg,
                "<rect x='{LEFT}' y='{y}' width='{width:.1}' height='20' fill='{colour}'/>"
            )?;
            writeln!(
                svg,
                "<text x='{:.1}' y='{}'>{seconds:.0} s</text>",
                LEFT + width + 6.0,
                y + 15
            )?;
        }
    }
    Ok(svg + "</svg>\n")
}
