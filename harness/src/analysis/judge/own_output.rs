//! Separates what a script printed itself from the steps' outputs that it only passed on.

use memchr::memmem;

/// The script's outputs in two runs, from which the steps' outputs are taken in their order.
pub struct OwnOutput {
    texts: [Vec<u8>; 2],
    /// Where the last one was taken out.
    from: [usize; 2],
}

impl OwnOutput {
    pub fn new(texts: [Vec<u8>; 2]) -> Self {
        Self {
            texts,
            from: [0; 2],
        }
    }

    /// Takes out a step's two outputs, if both runs passed theirs on.
    pub fn remove(&mut self, outputs: &[Vec<u8>; 2]) {
        let Some(offsets) = self
            .find_aligned(outputs)
            .or_else(|| self.find_anywhere(outputs))
        else {
            return;
        };
        for side in 0..2 {
            self.from[side] += offsets[side];
            let start = self.from[side];
            self.texts[side].drain(start..start + outputs[side].len());
        }
    }

    pub fn into_texts(self) -> [Vec<u8>; 2] {
        self.texts
    }

    fn rest(&self, side: usize) -> &[u8] {
        &self.texts[side][self.from[side]..]
    }

    /// At the same offset in both. A short output may also be found elsewhere by chance.
    fn find_aligned(&self, outputs: &[Vec<u8>; 2]) -> Option<[usize; 2]> {
        let longer = usize::from(outputs[1].len() > outputs[0].len());
        let other = 1 - longer;
        let offset = memmem::find_iter(self.rest(longer), &outputs[longer]).find(|&offset| {
            let rest = self.rest(other).get(offset..);
            rest.is_some_and(|rest| rest.starts_with(&outputs[other]))
        })?;
        Some([offset; 2])
    }

    fn find_anywhere(&self, outputs: &[Vec<u8>; 2]) -> Option<[usize; 2]> {
        let find = |side: usize| memmem::find(self.rest(side), &outputs[side]);
        Some([find(0)?, find(1)?])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_both_runs_passed_on_is_taken_out() {
        for (texts, outputs, expected) in [
            (["<1>", "<2>"], ["1", "2"], ["<>", "<>"]),
            (["1 and 1", "1 and 2"], ["1", "2"], ["1 and ", "1 and "]),
            (["a b", "a 22b"], ["", "22"], ["a b", "a b"]),
            (["x 1", "yy 2"], ["1", "2"], ["x ", "yy "]),
            (["1", "3"], ["1", "2"], ["1", "3"]),
        ] {
            let mut own = OwnOutput::new(texts.map(Vec::from));
            own.remove(&outputs.map(Vec::from));
            assert_eq!(own.into_texts(), expected.map(Vec::from));
        }
    }
}
