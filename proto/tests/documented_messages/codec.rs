//! A reader and a writer that follow the text of `docs/messages.md`, and share no code with the real ones.

use crate::page::{Line, Type};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// An integer, an enum's number or a float's bits.
    Number(u64),
    Text(String),
    /// A struct's fields, an array's items, or an optional value if it is present.
    List(Vec<Value>),
}

impl Value {
    pub fn number(&self) -> u64 {
        let Self::Number(number) = self else { panic!("{self:?} is no number") };
        *number
    }

    pub fn items(&self) -> &[Value] {
        let Self::List(items) = self else { panic!("{self:?} is no list") };
        items
    }

    /// Its field names and plain values in order, spelled as `Debug` spells them.
    pub fn words(&self, of: &Type) -> Vec<String> {
        match (of, self) {
            (_, Self::Text(text)) => vec![format!("{text:?}")],
            (Type::Float, _) => vec![format!("{:?}", f64::from_bits(self.number()))],
            (Type::Enum(names), _) => vec![names[self.number() as usize].clone()],
            (_, Self::Number(number)) => vec![number.to_string()],
            (Type::Optional(_), Self::List(items)) if items.is_empty() => vec!["None".into()],
            (Type::Optional(item) | Type::Array(item, _), Self::List(items)) => {
                items.iter().flat_map(|value| value.words(item)).collect()
            }
            (Type::Struct(fields), Self::List(items)) => (fields.iter().zip(items))
                .flat_map(|((name, field), value)| [vec![name.clone()], value.words(field)].concat())
                .collect(),
            (_, Self::List(bytes)) => bytes.iter().map(|byte| byte.number().to_string()).collect(),
        }
    }
}

/// Bases of digits, in the order of a byte column's headers, with the values that one byte holds.
const BASES: [(u64, usize); 6] = [(256, 1), (16, 2), (6, 3), (4, 4), (3, 5), (2, 8)];

fn enum_base(values: usize) -> (u64, usize) {
    match values {
        2 => BASES[5],
        7 => BASES[1],
        _ => panic!("the page gives no base for an enum of {values} values"),
    }
}

/// A body's value, and its columns as an example would show them. `None` if the body is malformed.
pub fn read(body: &[u8], of: &Type) -> Option<(Value, Vec<Line>)> {
    let mut reader = Reader { rest: body, lines: Vec::new() };
    let value = reader.column(of, 1, "")?.pop()?;
    reader.rest.is_empty().then_some((value, reader.lines))
}

struct Reader<'a> {
    rest: &'a [u8],
    lines: Vec<Line>,
}

impl<'a> Reader<'a> {
    fn column(&mut self, of: &Type, n: usize, path: &str) -> Option<Vec<Value>> {
        if n == 0 {
            return Some(Vec::new());
        }
        let start = self.rest;
        let numbers = |numbers: Vec<u64>| numbers.into_iter().map(Value::Number).collect::<Vec<_>>();
        let values = match of {
            Type::Struct(fields) => {
                let mut rows = vec![Vec::new(); n];
                for (name, field) in fields {
                    let column = self.column(field, n, format!("{path}.{name}").trim_start_matches('.'))?;
                    rows.iter_mut().zip(column).for_each(|(row, value)| row.push(value));
                }
                return Some(rows.into_iter().map(Value::List).collect());
            }
            Type::Array(item, count) => {
                let items = self.column(item, n * count, path)?;
                return Some(items.chunks(*count).map(|array| Value::List(array.to_vec())).collect());
            }
            Type::Optional(item) => {
                let present = self.digits(enum_base(2), n)?;
                self.note(start, path, "?", present.iter().map(u64::to_string).collect());
                let mut items = self.column(item, present.iter().sum::<u64>() as usize, path)?.into_iter();
                let take = |&digit: &u64| Value::List(items.by_ref().take(digit as usize).collect());
                return Some(present.iter().map(take).collect());
            }
            Type::Enum(names) => {
                let digits = self.digits(enum_base(names.len()), n)?;
                digits.iter().all(|&digit| digit < names.len() as u64).then(|| numbers(digits))?
            }
            Type::Unsigned(1) => numbers(self.byte_column(n)?),
            Type::Unsigned(width) => numbers(self.integer_column(*width, n)?),
            Type::Float => numbers(self.integer_column(8, n)?),
            Type::Text => {
                let length = self.length()?;
                vec![Value::Text(str::from_utf8(self.take(length)?).ok()?.to_owned())]
            }
            Type::Bytes => {
                let length = self.length()?;
                vec![Value::List(numbers(self.byte_column(length)?))]
            }
        };
        self.note(start, path, "", values.iter().flat_map(|value| value.words(of)).collect());
        Some(values)
    }

    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..count)
    }

    fn integer(&mut self, width: usize) -> Option<u64> {
        Some(self.take(width)?.iter().rfold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    fn length(&mut self) -> Option<usize> {
        match self.integer(1)? {
            255 => self.integer_column(8, 1)?[0].try_into().ok(),
            length => Some(length as usize),
        }
    }

    fn digits(&mut self, (base, per_byte): (u64, usize), n: usize) -> Option<Vec<u64>> {
        let bytes = self.take(n.div_ceil(per_byte))?;
        Some(
            (0..n).map(|i| u64::from(bytes[i / per_byte]) / base.pow((i % per_byte) as u32) % base).collect(),
        )
    }

    /// Which pair of headers it is in, and the offset that follows an odd one.
    fn header(&mut self, width: usize) -> Option<(usize, u64)> {
        let header = self.integer(1)? as usize;
        Some((header.div_ceil(2), if header % 2 == 1 { self.integer(width)? } else { 0 }))
    }

    fn byte_column(&mut self, n: usize) -> Option<Vec<u64>> {
        let (pair, offset) = if n < 3 { (0, 0) } else { self.header(1)? };
        Some(self.digits(*BASES.get(pair)?, n)?.iter().map(|digit| (digit + offset) % 256).collect())
    }

    fn integer_column(&mut self, width: usize, n: usize) -> Option<Vec<u64>> {
        let (pair, offset) = if (width, n) == (2, 1) { (0, 0) } else { self.header(width)? };
        let values = match width.unbounded_shr(pair as u32) {
            0 => return None,
            1 => self.byte_column(n)?,
            narrowed => (0..n).map(|_| self.integer(narrowed)).collect::<Option<_>>()?,
        };
        Some(values.iter().map(|value| value.wrapping_add(offset) & u64::MAX >> (64 - 8 * width)).collect())
    }

    /// Describes the column that was read since `start`.
    fn note(&mut self, start: &[u8], path: &str, suffix: &str, words: Vec<String>) {
        let run = |run: &[String]| match run.len() {
            ..=3 => run.join(", "),
            count => format!("{} × {count}", run[0]),
        };
        let values = words.chunk_by(|a, b| a == b).map(run).collect::<Vec<_>>().join(", ");
        let words = format!("{}{suffix} = {values}", if path.is_empty() { "body" } else { path });
        self.lines.push((start[..start.len() - self.rest.len()].to_vec(), words.trim_end().to_owned()));
    }
}

/// Appends a column in the plain form, where every header is 0.
pub fn write(column: &[&Value], of: &Type, out: &mut Vec<u8>) {
    let items = || column.iter().flat_map(|value| value.items()).collect::<Vec<_>>();
    match of {
        Type::Struct(fields) => {
            for (index, (_, field)) in fields.iter().enumerate() {
                write(&column.iter().map(|row| &row.items()[index]).collect::<Vec<_>>(), field, out);
            }
        }
        Type::Array(item, _) => write(&items(), item, out),
        Type::Optional(item) => {
            write_digits(column.iter().map(|value| value.items().len() as u64).collect(), enum_base(2), out);
            write(&items(), item, out);
        }
        Type::Enum(names) => {
            write_digits(column.iter().map(|value| value.number()).collect(), enum_base(names.len()), out);
        }
        Type::Unsigned(width) => {
            if !matches!((width, column.len()), (_, 0) | (1, ..=2) | (2, 1)) {
                out.push(0);
            }
            column.iter().for_each(|value| out.extend(&value.number().to_le_bytes()[..*width]));
        }
        Type::Float => write(column, &Type::Unsigned(8), out),
        Type::Text => {
            let [Value::Text(text)] = column else { panic!("{column:?} is not one text") };
            write_length(text.len(), out);
            out.extend(text.bytes());
        }
        Type::Bytes => {
            write_length(items().len(), out);
            write(&items(), &Type::Unsigned(1), out);
        }
    }
}

fn write_digits(digits: Vec<u64>, (base, per_byte): (u64, usize), out: &mut Vec<u8>) {
    out.extend(
        digits.chunks(per_byte).map(|byte| byte.iter().rfold(0, |sum, digit| sum * base + digit) as u8),
    );
}

fn write_length(length: usize, out: &mut Vec<u8>) {
    out.push(length.min(255) as u8);
    if length >= 255 {
        write(&[&Value::Number(length as u64)], &Type::Unsigned(8), out);
    }
}
