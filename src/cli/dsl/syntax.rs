//! Parser for Hlsl2Numpy's settings: nested calls, with C-style comments.

use std::iter::Peekable;

/// `name`, `name(arguments)` or `name(arguments) { body }`.
pub struct Call<'a> {
    pub name: &'a str,
    pub arguments: Vec<Call<'a>>,
    pub body: Vec<Call<'a>>,
}

const PUNCTUATION: [char; 6] = ['(', ')', '{', '}', ',', ';'];
const MAX_NESTING_DEPTH: u32 = 8;

pub fn parse(mut text: &str) -> Result<Vec<Call<'_>>, String> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let find_end = |start: usize, end: &str| text[start..].find(end).map(|offset| start + offset + end.len());
        let is_comment = first == '#' || text.starts_with("//") || text.starts_with("/*");
        let length = match first {
            _ if text.starts_with("/*") => find_end(2, "*/").ok_or("unterminated comment")?,
            _ if is_comment => find_end(1, "\n").unwrap_or(text.len()),
            '"' | '\'' => find_end(1, &text[..1]).ok_or("unterminated quoted name")?,
            _ => text
                .find(|c: char| c.is_whitespace() || PUNCTUATION.contains(&c))
                .unwrap_or(text.len())
                .max(first.len_utf8()),
        };
        let (token, rest) = text.split_at(length);
        tokens.extend((!is_comment && !first.is_whitespace()).then_some(token));
        text = rest;
    }
    parse_until(&mut tokens.into_iter().peekable(), None, 0)
}

fn parse_until<'a>(
    tokens: &mut Peekable<impl Iterator<Item = &'a str>>,
    closer: Option<&str>,
    depth: u32,
) -> Result<Vec<Call<'a>>, String> {
    let mut calls = Vec::new();
    loop {
        let name = match tokens.next() {
            token if token == closer => return Ok(calls),
            None => return Err(format!("a `{}` is missing", closer.unwrap_or_default())),
            Some("," | ";") => continue,
            Some(token) if token.starts_with(PUNCTUATION) || depth > MAX_NESTING_DEPTH => {
                return Err(format!("unexpected `{token}`"));
            }
            Some(token) => token.trim_matches(['"', '\'']),
        };
        let mut parse_delimited = |opener, closer| match tokens.next_if_eq(&opener) {
            Some(_) => parse_until(tokens, Some(closer), depth + 1),
            None => Ok(Vec::new()),
        };
        calls.push(Call { name, arguments: parse_delimited("(", ")")?, body: parse_delimited("{", "}")? });
    }
}

impl Call<'_> {
    pub fn first(&self) -> Result<&str, String> {
        self.arguments.first().map(|argument| argument.name).ok_or_else(|| format!("`{}` needs an argument", self.name))
    }

    pub fn numbers(&self, count: usize) -> Result<Vec<f64>, String> {
        let numbers: Vec<f64> =
            self.arguments.iter().map_while(|argument| argument.name.parse().ok()).take(count).collect();
        if numbers.len() == count { Ok(numbers) } else { Err(format!("`{}` needs {count} numbers", self.name)) }
    }
}
