//! The types, kinds and examples that `docs/messages.md` lists.

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    ToServer,
    ToClient,
}

#[derive(Clone, Debug)]
pub enum Type {
    /// An integer of this many bytes.
    Unsigned(usize),
    Float,
    Text,
    Bytes,
    /// The names of the values, by number.
    Enum(Vec<String>),
    Optional(Box<Type>),
    Array(Box<Type>, usize),
    Struct(Vec<(String, Type)>),
}

pub struct Kind {
    pub direction: Direction,
    pub number: u8,
    pub name: String,
    pub body: Type,
}

/// One column of an example: its bytes, and what the page says that they are.
pub type Line = (Vec<u8>, String);

pub struct Page {
    pub kinds: Vec<Kind>,
    pub examples: Vec<(Direction, Vec<Line>)>,
}

/// The cells of the rows under each heading that names a type.
type Tables<'a> = BTreeMap<&'a str, Vec<Vec<&'a str>>>;

impl Page {
    pub fn read() -> Self {
        let text =
            std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/messages.md")).unwrap();
        let (mut tables, mut kinds, mut examples) = (Tables::new(), Vec::new(), Vec::new());
        let (mut direction, mut type_name, mut lines) = (None, None, text.lines());
        while let Some(line) = lines.next() {
            if let Some(heading) = line.strip_prefix("## ") {
                type_name = None;
                direction = match heading {
                    "To the server" => Some(Direction::ToServer),
                    "To a client" => Some(Direction::ToClient),
                    _ => None,
                };
            } else if let Some(heading) = line.strip_prefix("### `") {
                type_name = heading.strip_suffix('`');
            } else if line == "```text" {
                let block = lines.by_ref().take_while(|line| *line != "```");
                examples.push((direction.expect("an example is under its direction"), example(block)));
            } else if line.starts_with('|') && line.contains('`') {
                let cells: Vec<_> =
                    line.split('|').skip(1).map(|cell| cell.trim().trim_matches('`')).collect();
                match (type_name, direction) {
                    (Some(name), _) => tables.entry(name).or_default().push(cells),
                    (None, Some(direction)) => kinds.push((direction, cells)),
                    (None, None) => {}
                }
            }
        }
        let kind = |(direction, cells): (Direction, Vec<&str>)| Kind {
            direction,
            number: cells[0].parse().unwrap(),
            name: cells[1].to_owned(),
            body: parse_type(cells[2], &tables),
        };
        Self { kinds: kinds.into_iter().map(kind).collect(), examples }
    }

    pub fn kind(&self, direction: Direction, number: u8) -> Option<&Kind> {
        self.kinds.iter().find(|kind| (kind.direction, kind.number) == (direction, number))
    }
}

fn parse_type(name: &str, tables: &Tables) -> Type {
    if let Some(inner) = name.strip_suffix('?') {
        return Type::Optional(Box::new(parse_type(inner, tables)));
    }
    if let Some((inner, count)) = name.strip_suffix(']').and_then(|name| name.rsplit_once('[')) {
        return Type::Array(Box::new(parse_type(inner, tables)), count.parse().unwrap());
    }
    match name {
        "u8" | "u16" | "u32" | "u64" => Type::Unsigned(name[1..].parse::<usize>().unwrap() / 8),
        "f64" => Type::Float,
        "text" => Type::Text,
        "bytes" => Type::Bytes,
        "bool" => Type::Enum(vec!["false".into(), "true".into()]),
        "nothing" => Type::Struct(Vec::new()),
        _ => {
            let rows = tables.get(name).unwrap_or_else(|| panic!("the page has no table for `{name}`"));
            if rows.iter().enumerate().all(|(number, row)| row[0] == number.to_string()) {
                Type::Enum(rows.iter().map(|row| row[1].to_owned()).collect())
            } else {
                Type::Struct(rows.iter().map(|row| (row[0].to_owned(), parse_type(row[1], tables))).collect())
            }
        }
    }
}

/// Bytes with no words beside them belong to the next line.
fn example<'a>(block: impl Iterator<Item = &'a str>) -> Vec<Line> {
    let (mut lines, mut bytes) = (Vec::new(), Vec::new());
    for line in block {
        let (hex, words) = line.split_once("  ").unwrap_or((line, ""));
        bytes.extend(hex.split(' ').map(|byte| u8::from_str_radix(byte, 16).unwrap()));
        if !words.is_empty() {
            lines.push((std::mem::take(&mut bytes), words.trim().to_owned()));
        }
    }
    assert_eq!(bytes, [], "an example ends with bytes that it does not explain");
    lines
}
