//! The search by which `samebits why` shrinks an input, whether by lines or by ops: remove groups
//! of items, in groups that halve in size.

use anyhow::Result;

/// A function that is given a candidate's text and its size in lines or ops, and says whether it
/// still shows the difference or failure. If so, that candidate is the new best. An error ends the
/// search.
pub type Oracle<'o> = dyn FnMut(&str, usize) -> Result<bool> + 'o;

/// Calls `try_remove` on ever smaller groups of the items that are left, and says whether any were
/// removed. Later items go first, as they use the earlier ones.
pub fn sweep<T>(
    mut items: Vec<T>,
    mut try_remove: impl FnMut(&[T]) -> Result<bool>,
) -> Result<bool> {
    let mut has_removed = false;
    let mut group_size = items.len();
    while group_size > 0 {
        let mut end = items.len();
        while end > 0 {
            let start = end.saturating_sub(group_size);
            if try_remove(&items[start..end])? {
                items.drain(start..end);
                has_removed = true;
            }
            end = start;
        }
        if group_size == 1 {
            break;
        }
        group_size = group_size.div_ceil(2).min(items.len());
    }
    Ok(has_removed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_halve_and_a_removed_item_is_not_offered_again() {
        for (needed, expected, has_removed) in [
            ("", "abcd", true),
            ("b", "abcd cd ab b a", true),
            ("abcd", "abcd cd ab d c b a", false),
        ] {
            let mut offers: Vec<String> = Vec::new();
            let result = sweep("abcd".chars().collect(), |group| {
                offers.push(group.iter().collect());
                Ok(!group.iter().any(|item| needed.contains(*item)))
            });
            assert_eq!(result.unwrap(), has_removed);
            assert_eq!(offers.join(" "), expected);
        }
    }
}
