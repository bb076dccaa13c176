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
    /// The first row without its numbers, which one change shows alike in many outputs.
    pub fn gist(&self) -> String {
        let side = |line: &Option<Line>| {
            line.as_ref().map_or(String::new(), |line| {
                pattern!(r"\d+").replace_all(&line.text, "N").into_owned()
            })
        };
        self.rows.first().map_or(String::new(), |row| {
            format!("{} → {}", side(&row.left), side(&row.right))
        })
    }

    pub fn between(self, left: &str, right: &str) -> Self {
        Self {
            left: left.to_owned(),
            right: right.to_owned(),
            ..self
        }
    }
}
