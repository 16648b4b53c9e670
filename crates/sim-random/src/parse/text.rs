//! Reads the short text of a distribution.
//!
//! ```text
//! value    = number | "[" value, … "]" | call { "." call }
//! call     = name "(" argument, … ")"
//! argument = [ name "=" ] value
//! ```

use super::DistError;
use super::value::{Call, Value};

/// How deep brackets may nest, and how many modifiers may follow a call.
const DEEPEST: usize = 16;

pub(super) fn parse(text: &str) -> Result<Value, DistError> {
    let mut parser = Parser { text, rest: text.trim_start(), depth: 0 };
    let value = parser.value()?;
    match value {
        _ if parser.rest.is_empty() => Ok(value),
        Value::Number(_) if parser.rest.starts_with('%') => {
            Err(parser.expected("the value itself, with no percentage,"))
        }
        Value::Number(_) => Err(parser.expected("the end (decimals take a point)")),
        _ => Err(parser.expected("the end")),
    }
}

#[derive(Clone, Copy)]
struct Parser<'a> {
    text: &'a str,
    /// What is left, which never starts with a space.
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn value(&mut self) -> Result<Value, DistError> {
        if let Some(number) = self.number() {
            return Ok(Value::Number(number));
        }
        if self.eat('[') {
            let mut items = Vec::new();
            self.items(']', |parser| parser.value().map(|item| items.push(item)))?;
            return Ok(Value::List(items));
        }
        let mut call = self.call("a number, or a distribution such as exponential(mean=3)")?;
        while self.eat('.') {
            if call.modifiers.len() == DEEPEST {
                return Err(self.expected("at most 16 modifiers"));
            }
            call.modifiers.push(self.call("a modifier such as truncated, at_least or scaled")?);
        }
        Ok(Value::Call(Box::new(call)))
    }

    fn call(&mut self, expected: &'static str) -> Result<Call, DistError> {
        let name = self.name().ok_or_else(|| self.expected(expected))?;
        if !self.eat('(') {
            return Err(self.expected("`(`"));
        }
        let mut call = Call { name: name.to_owned(), ..Call::default() };
        self.items(')', |parser| {
            let mut ahead = *parser;
            match ahead.name() {
                Some(key) if ahead.eat('=') => {
                    *parser = ahead;
                    call.named.push((key.to_owned(), parser.value()?));
                }
                _ if call.named.is_empty() => call.unnamed.push(parser.value()?),
                _ => return Err(parser.expected("a name and `=` (decimals take a point)")),
            }
            Ok(())
        })?;
        Ok(call)
    }

    /// Reads items with commas between them, up to `close`.
    fn items(
        &mut self,
        close: char,
        mut item: impl FnMut(&mut Self) -> Result<(), DistError>,
    ) -> Result<(), DistError> {
        self.depth += 1;
        if self.depth > DEEPEST {
            return Err(self.expected("at most 16 levels of brackets"));
        }
        let (mut between_digits, mut has_spaced_comma) = (None, false);
        while !self.eat(close) {
            item(self)?;
            let comma = *self;
            if self.eat(',') {
                let is_digit = |c: char| c.is_ascii_digit();
                if comma.before().ends_with(is_digit) && comma.rest[1..].starts_with(is_digit) {
                    between_digits.get_or_insert(comma);
                }
                has_spaced_comma |= comma.rest[1..].starts_with(char::is_whitespace);
            } else if !self.rest.starts_with(close) {
                return Err(self.expected(if close == ')' { "`,` or `)`" } else { "`,` or `]`" }));
            }
        }
        self.depth -= 1;
        // `[1,5, 2,5]` may mean two numbers or four.
        match between_digits {
            Some(comma) if has_spaced_comma => {
                Err(comma.expected("a decimal point, or a space after this comma as after others,"))
            }
            _ => Ok(()),
        }
    }

    fn number(&mut self) -> Option<f64> {
        let word = self.word(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
        let number = word.parse().ok()?;
        self.skip(word.len());
        Some(number)
    }

    fn name(&mut self) -> Option<&'a str> {
        let word = self.word(|c| c.is_alphanumeric() || "_-".contains(c));
        word.starts_with(char::is_alphabetic).then(|| {
            self.skip(word.len());
            word
        })
    }

    fn word(&self, is_part: fn(char) -> bool) -> &'a str {
        self.rest.split(|c| !is_part(c)).next().unwrap_or_default()
    }

    fn eat(&mut self, symbol: char) -> bool {
        let is_next = self.rest.starts_with(symbol);
        if is_next {
            self.skip(symbol.len_utf8());
        }
        is_next
    }

    fn skip(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start();
    }

    fn before(&self) -> &'a str {
        &self.text[..self.text.len() - self.rest.len()]
    }

    fn expected(&self, expected: &'static str) -> DistError {
        let found = match self.rest {
            "" => "the end".to_owned(),
            rest => format!("`{}`", rest.chars().take(20).collect::<String>()),
        };
        DistError::Syntax { column: self.before().chars().count() + 1, expected, found }
    }
}
