//! Parses and type-checks the text of a guard.
//!
//! ```text
//! any     = all { "or" all }
//! all     = single { "and" single }
//! single  = "not" single | "(" any ")" | "true" | "false" | FACT [ "(" NAME ")" ] [ COMPARISON operand ]
//! operand = NUMBER [ UNIT ] | VALUE [ "*" NUMBER ] | NUMBER "*" VALUE
//! ```

use std::ops::Range;

use throng_protocol::command::Seconds;

use super::vocabulary::{KEYWORDS, is_letter};
use super::{Comparison, Condition, Operand, Vocabulary};
use crate::base::keys::kind::Unit;
use crate::base::keys::{Diagnostic, Located, Reader, Span, quoted};

const MAX_BYTES: usize = 1024;
const MAX_NESTING: usize = 16;
const COMPARISONS: [(&str, Comparison); 6] = [
    ("<", Comparison::Less),
    ("<=", Comparison::AtMost),
    (">", Comparison::Greater),
    (">=", Comparison::AtLeast),
    ("==", Comparison::Equal),
    ("!=", Comparison::Unequal),
];

type ParseError = (Span, Diagnostic);

/// Any character beyond ASCII counts as a letter, since many scripts need combining marks.
impl Condition {
    /// Reports every unknown fact and wrong unit, up to the first mistake of syntax.
    pub fn parse_or_report(
        text: &Located<String>,
        vocabulary: &Vocabulary,
        reader: &Reader,
    ) -> Option<Condition> {
        let report = |mistakes: Vec<ParseError>| {
            mistakes.into_iter().for_each(|(span, what)| reader.error(span, what))
        };
        Condition::parse(text, vocabulary).map_err(report).ok()
    }

    fn parse(
        text: &Located<String>,
        vocabulary: &Vocabulary,
    ) -> Result<Condition, Vec<ParseError>> {
        if text.value.len() > MAX_BYTES {
            return Err(vec![(text.span, format!("a guard has at most {MAX_BYTES} bytes").into())]);
        }
        let mut parser = Parser { text, vocabulary, token: 0..0, mistakes: Vec::new() };
        parser.advance();
        match parser
            .any(0)
            .and_then(|condition| parser.expect("", "`and` or `or`").map(|()| condition))
        {
            Ok(condition) if parser.mistakes.is_empty() => return Ok(condition),
            Ok(_) => {}
            Err(mistake) => parser.mistakes.push(mistake),
        }
        Err(parser.mistakes)
    }
}

struct Parser<'a> {
    text: &'a Located<String>,
    vocabulary: &'a Vocabulary,
    token: Range<usize>,
    mistakes: Vec<ParseError>,
}

impl<'a> Parser<'a> {
    /// The next token; empty at the end.
    fn peek(&self) -> &'a str {
        &self.text.value[self.token.clone()]
    }

    fn span(&self) -> Span {
        self.text.part(self.token.clone())
    }

    fn advance(&mut self) {
        let rest = self.text.value[self.token.end..].trim_start();
        let run = |part: fn(char) -> bool| rest.find(|c| !part(c)).unwrap_or(rest.len());
        let length = match rest.chars().next() {
            None => 0,
            Some(c) if is_letter(c) => run(|c| is_letter(c) || c.is_ascii_digit() || c == '.'),
            Some('0'..='9' | '.' | '-') => run(|c| matches!(c, '0'..='9' | '.' | '-')),
            Some('<' | '>' | '=' | '!' | '&' | '|') => run(|c| "<>=!&|".contains(c)),
            Some(other) => other.len_utf8(),
        };
        let start = self.text.value.len() - rest.len();
        self.token = start..start + length;
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.peek() == token;
        if found {
            self.advance();
        }
        found
    }

    fn expect(&mut self, token: &str, expected: &str) -> Result<(), ParseError> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected(expected)) }
    }

    fn unexpected(&self, expected: &str) -> ParseError {
        let found = if self.peek().is_empty() { "the end".into() } else { quoted(self.peek()) };
        let diagnostic = Diagnostic::new(format!("expected {expected}, found {found}"));
        let spellings =
            [("&&", "and"), ("||", "or"), ("!", "not"), ("=", "=="), ("=<", "<="), ("=>", ">=")];
        match spellings.iter().find(|(foreign, _)| *foreign == self.peek()) {
            Some((_, ours)) => (self.span(), diagnostic.help(format!("write `{ours}`"))),
            None => (self.span(), diagnostic),
        }
    }

    fn any(&mut self, depth: usize) -> Result<Condition, ParseError> {
        self.joined("or", Condition::Any, |parser| {
            parser.joined("and", Condition::All, |parser| parser.single(depth))
        })
    }

    fn joined(
        &mut self,
        word: &str,
        join: fn(Vec<Condition>) -> Condition,
        part: impl Fn(&mut Self) -> Result<Condition, ParseError>,
    ) -> Result<Condition, ParseError> {
        let mut parts = vec![part(self)?];
        while self.eat(word) {
            parts.push(part(self)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { join(parts) })
    }

    fn single(&mut self, depth: usize) -> Result<Condition, ParseError> {
        if depth > MAX_NESTING {
            Err((self.span(), format!("a guard nests at most {MAX_NESTING} deep").into()))
        } else if self.eat("not") {
            Ok(Condition::Not(Box::new(self.single(depth + 1)?)))
        } else if self.eat("(") {
            let inner = self.any(depth + 1)?;
            self.expect(")", "`)`").map(|()| inner)
        } else if let Ok(value) = self.peek().parse() {
            self.advance();
            Ok(Condition::Constant(value))
        } else if self.peek().starts_with(is_letter) && !KEYWORDS.contains(&self.peek()) {
            self.test()
        } else {
            Err(self.unexpected("a fact"))
        }
    }

    /// A fact's name, with whatever follows it in brackets.
    fn fact_name(&mut self) -> Result<(String, Span), ParseError> {
        let (name, token) = (self.peek(), self.token.clone());
        self.advance();
        if self.peek() != "(" {
            return Ok((name.into(), self.text.part(token)));
        }
        let Some((inside, _)) = self.text.value[self.token.end..].split_once(')') else {
            return Err((self.span(), "this bracket is never closed".into()));
        };
        self.token.end += inside.len() + 1;
        let span = self.text.part(token.start..self.token.end);
        self.advance();
        Ok((format!("{name}({})", inside.trim()), span))
    }

    fn test(&mut self) -> Result<Condition, ParseError> {
        let (name, span) = self.fact_name()?;
        let name = &*name;
        let comparison = COMPARISONS.iter().find(|(symbol, _)| self.eat(symbol));
        if comparison.is_none() && self.peek().starts_with(['=', '<', '>']) {
            return Err(self.unexpected("a comparison"));
        }
        let start = self.span();
        let compared =
            comparison.map(|&(_, how)| self.operand().map(|with| (how, with))).transpose()?;

        let example = |unit| match unit {
            Unit::Percent => format!("write `{name} < 20%`"),
            Unit::Duration => format!("write `{name} > 5s`"),
            Unit::Boolean => format!("write `{name}` or `not {name}`"),
            _ => format!("write `{name} < 5`"),
        };
        let mistake = match (self.vocabulary.fact(name), compared) {
            (Err(unknown), _) => (span, unknown),
            (Ok((fact, Unit::Boolean)), None) => return Ok(Condition::Is(fact)),
            (Ok((fact, unit)), Some((how, (operand, written))))
                if unit != Unit::Boolean
                    && written
                        .map_or(unit != Unit::Percent || operand.value.is_some(), |written| {
                            written == unit
                        }) =>
            {
                return Ok(Condition::Compare(fact, unit, how, operand));
            }
            (Ok((_, unit)), compared) => {
                let (span, fault) = match compared {
                    Some(_) => (start, "cannot be compared with this"),
                    None => (span, "must be compared with something"),
                };
                let cause = format!("{} is a {}, and {fault}", quoted(name), unit.name());
                (span, Diagnostic::new(cause).help(example(unit)))
            }
        };
        self.mistakes.push(mistake);
        Ok(Condition::Constant(false))
    }

    /// The operand, and the unit that was written after its number.
    fn operand(&mut self) -> Result<(Operand, Option<Unit>), ParseError> {
        if self.peek().starts_with(is_letter) {
            let value = Some(self.value()?);
            let factor = if self.eat("*") { self.number()? } else { 1.0 };
            return Ok((Operand { value, factor }, None));
        }
        let number = self.number()?;
        if self.eat("*") {
            return Ok((Operand { value: Some(self.value()?), factor: number }, None));
        }
        let (factor, unit) = match self.peek() {
            "%" => (number, Unit::Percent),
            "m" => (number, Unit::Distance),
            word if word.starts_with(is_letter) && !KEYWORDS.contains(&word) => {
                let seconds = format!("{number}{word}").parse();
                let units = ["m", "%", "ms", "s", "min", "h"];
                let Seconds(seconds) =
                    seconds.map_err(|_| (self.span(), Diagnostic::unknown("unit", word, units)))?;
                (seconds, Unit::Duration)
            }
            _ => return Ok((Operand { value: None, factor: number }, None)),
        };
        self.advance();
        Ok((Operand { value: None, factor }, Some(unit)))
    }

    fn value(&mut self) -> Result<Located<String>, ParseError> {
        if !self.peek().starts_with(is_letter) || KEYWORDS.contains(&self.peek()) {
            return Err(self.unexpected("a number or an archetype's value"));
        }
        let value = Located { value: self.peek().to_owned(), span: self.span() };
        self.advance();
        Ok(value)
    }

    fn number(&mut self) -> Result<f32, ParseError> {
        let number = self.peek().parse().ok().filter(|number: &f32| number.is_finite());
        let number = number.ok_or_else(|| self.unexpected("a number"))?;
        self.advance();
        Ok(number)
    }
}
