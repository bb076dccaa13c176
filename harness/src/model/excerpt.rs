//! A few lines of two outputs, side by side.

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    /// The line's number, or the offset of a row of bytes.
    pub at: String,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub left: Option<Line>,
    pub right: Option<Line>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Excerpt {
    /// Whose output each side is.
    pub left: String,
    pub right: String,
    pub rows: Vec<Row>,
    /// How many more rows differ.
    pub omitted: usize,
}

impl Excerpt {
    /// The first row with every number replaced, so that one change reads alike in many outputs.
    pub fn gist(&self) -> String {
        let Some(row) = self.rows.first() else {
            return String::new();
        };
        let [left, right] = [&row.left, &row.right].map(|line| {
            let text = line.as_ref().map_or("", |line| &line.text);
            pattern!(r"\d+").replace_all(text, "N")
        });
        format!("{left} → {right}")
    }

    /// Names the two sides.
    pub fn between(self, left: &str, right: &str) -> Self {
        Self {
            left: left.to_owned(),
            right: right.to_owned(),
            ..self
        }
    }
}
