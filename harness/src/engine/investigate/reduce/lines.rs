//! Reduces any text: by chunks, then by lines and the bracketed blocks that they open.

use std::ops::Range;

use anyhow::Result;

use super::{Oracle, sweep};

/// Those of `--split-input-file`.
pub fn drop_chunks(text: &str, oracle: &mut Oracle<'_>) -> Result<()> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let markers = (1..lines.len()).filter(|index| lines[*index].starts_with("// -----"));
    let bounds: Vec<usize> = [0]
        .into_iter()
        .chain(markers)
        .chain([lines.len()])
        .collect();
    let chunks: Vec<Range<usize>> = bounds.windows(2).map(|pair| pair[0]..pair[1]).collect();
    if chunks.len() > 1 {
        drop_some(&lines, &mut vec![true; lines.len()], chunks, oracle)?;
    }
    Ok(())
}

pub fn reduce(text: &str, oracle: &mut Oracle<'_>) -> Result<()> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let (levels, mut kept) = (levels(&lines), vec![true; lines.len()]);
    let mut has_shrunk = true;
    while std::mem::take(&mut has_shrunk) {
        for level in &levels {
            let left = level
                .iter()
                .filter(|block| kept[block.start])
                .cloned()
                .collect();
            has_shrunk |= drop_some(&lines, &mut kept, left, oracle)?;
        }
    }
    Ok(())
}

fn drop_some(
    lines: &[&str],
    kept: &mut Vec<bool>,
    blocks: Vec<Range<usize>>,
    oracle: &mut Oracle<'_>,
) -> Result<bool> {
    sweep(blocks, |blocks| {
        let mut fewer = kept.clone();
        blocks
            .iter()
            .for_each(|block| fewer[block.clone()].fill(false));
        let left = lines
            .iter()
            .zip(&fewer)
            .filter(|(_, is_kept)| **is_kept)
            .map(|(line, _)| *line);
        // A marker at the top would make an empty chunk.
        let left: Vec<&str> = left
            .skip_while(|line| line.starts_with("// -----"))
            .collect();
        let is_accepted = oracle(&left.concat(), left.len())?;
        if is_accepted {
            *kept = fewer;
        }
        Ok(is_accepted)
    })
}

/// For each depth of nesting, the runs of lines whose brackets balance.
fn levels(lines: &[&str]) -> Vec<Vec<Range<usize>>> {
    let (mut levels, mut open): (Vec<Vec<Range<usize>>>, Vec<usize>) = (Vec::new(), Vec::new());
    for (index, line) in lines.iter().enumerate() {
        let code = pattern!(r#""(?:[^"\\]|\\.)*"|//.*"#).replace_all(line, "");
        let balance = code.matches(['(', '[', '{']).count().cast_signed()
            - code.matches([')', ']', '}']).count().cast_signed();
        let start = match balance {
            0 => index,
            1.. => {
                open.extend(std::iter::repeat_n(index, balance.unsigned_abs()));
                continue;
            }
            _ => open
                .drain(open.len().saturating_sub(balance.unsigned_abs())..)
                .next()
                .unwrap_or(index),
        };
        levels.resize(levels.len().max(open.len() + 1), Vec::new());
        levels[open.len()].push(start..index + 1);
    }
    levels
}

#[cfg(test)]
mod tests {
    #[test]
    fn blocks_go_whole_and_a_definition_goes_after_its_use() {
        let text =
            "def a\nfn f {\n  use a // }\n}\nfn g {\n  x \"{\"\n  if {\n    bug\n    y\n  }\n}\n";
        let mut best = String::new();
        let mut oracle = |text: &str, _| {
            let is_valid = !text.contains("use a") || text.contains("def a");
            let is_good = is_valid && text.contains("bug");
            is_good.then(|| best = text.to_owned());
            Ok(is_good)
        };
        super::reduce(text, &mut oracle).unwrap();
        assert_eq!(best, "fn g {\n  if {\n    bug\n  }\n}\n");
    }
}
