use super::super::{File, Part, Scanner, Slice, has_open_order, statement_at};

const CODE: &str = r#"int global; const int limit = 4;
int read(const char *bytes) {
  int word;
  memcpy(&word, bytes, limit);
  return word;
}
void show(OpBuilder &b, Operation *op, int width, Options &options) {
  int doubled = width * 2;
  b.create<AOp>(op->getLoc(),
                doubled);
  probe(b, read(header), options.depth, global);
  for (int i = 0; i < 2; ++i) {
    use(first(), second());
  }
  (void)printf("%d", (*op).getNumResults());
  int filled = width + 1;
  fill(filled);
  printf("%d", filled);
}
void fill(int &number) {}"#;

fn file() -> File {
    File::parse("a.cpp".into(), "a.cpp".into(), CODE.into()).unwrap()
}

fn slice(line: u32, part: &Part) -> Slice {
    let file = file();
    Scanner::new(&[&file]).slice(&file, line, part).unwrap()
}

fn argument(position: usize) -> Slice {
    slice(
        11,
        &Part::Argument {
            callee: "probe".into(),
            position,
        },
    )
}

#[test]
fn a_value_is_followed_through_locals_to_parameters() {
    let expected = |function: &str, line, parameter: (usize, &str)| Slice {
        function: function.into(),
        computed_at: Some(line),
        parameters: vec![(parameter.0, parameter.1.into())],
        ..Slice::default()
    };
    assert_eq!(slice(10, &Part::Whole), expected("show", 8, (2, "width")));
    assert_eq!(slice(2, &Part::Result), expected("read", 4, (0, "bytes")));
}

#[test]
fn what_comes_from_elsewhere_is_named() {
    let from_helper = argument(1);
    assert_eq!(
        (from_helper.helpers[0].1.line, from_helper.computed_at),
        (2, None)
    );
    assert_eq!(argument(2).state.as_deref(), Some("options.depth"));
    assert_eq!(argument(3).state.as_deref(), Some("global"));
    assert_eq!(slice(18, &Part::Whole).state.as_deref(), Some("filled"));
    assert_eq!(
        slice(15, &Part::Whole),
        Slice {
            function: "show".into(),
            ..Slice::default()
        }
    );
}

#[test]
fn a_line_has_its_innermost_statement() {
    let file = file();
    for (line, expected) in [
        (1, None),
        (10, Some(9..=10)),
        (12, Some(12..=14)),
        (13, Some(13..=13)),
        (99, None),
    ] {
        assert_eq!(statement_at(&file, line), expected, "{line}");
    }
    assert_eq!(
        [9, 12, 13].map(|line| has_open_order(&file, line)),
        [false, false, true]
    );
}
