//! Chains of getters and fields, by which a row reads from a hooked call: `0.headers().get('host')`.

use crate::Glob;

/// The most characters of a chain, a condition or a template.
const LONGEST: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chain {
    pub start: Start,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    This,
    Argument(u8),
    Result,
    Thrown,
    /// The row's first `key`, which is read only once.
    Key,
    /// The route that the request has so far.
    Route,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub member: Member,
    /// Its number within the row, under which the agent keeps what it has looked up.
    pub slot: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Member {
    Field(String),
    Getter(String),
    WithText(String, String),
    WithNumber(String, i32),
    /// Of an array of objects.
    Element(i32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    pub is_negated: bool,
    pub chain: Chain,
    pub test: Test,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Test {
    /// It is an object, true, or a number other than 0.
    Holds,
    /// With a slot, like a step's.
    Is(Glob, usize),
    Equals(String),
    /// It is a reading of `System.nanoTime` that has yet to come.
    IsAhead,
}

/// Text with chains in braces. A chain alone is a template of one part.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template(pub Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    Text(String),
    Value(Chain),
}

/// Reads the chains of one row.
#[derive(Default)]
pub(super) struct Parser {
    pub slots: usize,
    pub starts: Vec<Start>,
}

impl Parser {
    fn slot(&mut self) -> usize {
        self.slots += 1;
        self.slots - 1
    }

    pub fn chain(&mut self, text: &str) -> Result<Chain, String> {
        let text = short(text)?;
        let (start, mut rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
        let start = match start {
            "this" => Start::This,
            "result" => Start::Result,
            "thrown" => Start::Thrown,
            "key" => Start::Key,
            "route" if rest.is_empty() => Start::Route,
            _ => Start::Argument(start.parse().map_err(|_| {
                format!(
                    "`{text}` must start with `this`, `result`, `thrown`, `key` or an argument's \
                     position, as in \"0.getPath()\""
                )
            })?),
        };
        self.starts.push(start);
        let mut steps = Vec::new();
        while !rest.is_empty() {
            let (member, after) = member(rest).ok_or_else(|| {
                format!(
                    "`{text}` goes wrong at `{rest}`: a step is `.field`, `.getter()`, \
                     `.get('text')`, `.get(0)` or `[0]`"
                )
            })?;
            steps.push(Step { member, slot: self.slot() });
            rest = after;
        }
        Ok(Chain { start, steps })
    }

    pub fn condition(&mut self, text: &str) -> Result<Condition, String> {
        let whole = short(text)?;
        let text = whole.strip_prefix("not ").unwrap_or(whole).trim_start();
        // A space within quotes is part of the chain.
        let after_quotes = text.rfind("')").unwrap_or(0);
        let end = text[after_quotes..].find(' ').map_or(text.len(), |at| after_quotes + at);
        let (chain, rest) = text.split_at(end);
        let test = match rest.trim().split_once(' ') {
            None if rest.is_empty() => Test::Holds,
            Some(("is", "ahead")) => Test::IsAhead,
            Some(("is", name)) if !name.trim().contains(' ') => {
                Test::Is(Glob::new(name.trim()), self.slot())
            }
            Some(("==", value)) => Test::Equals(value.trim().trim_matches('\'').into()),
            _ => {
                return Err(format!(
                    "`{whole}` is no condition: write \"0.isLast()\", \"0 is com.shop.Order\" or \
                     \"0.kind == text\", with or without \"not \" in front"
                ));
            }
        };
        Ok(Condition { is_negated: text.len() < whole.len(), chain: self.chain(chain)?, test })
    }

    pub fn template(&mut self, text: &str) -> Result<Template, String> {
        let whole = short(text)?;
        if !whole.contains(['{', '}']) {
            let part = match whole.strip_prefix('\'').and_then(|it| it.strip_suffix('\'')) {
                Some(text) => Part::Text(text.into()),
                None => Part::Value(self.chain(whole).map_err(|error| {
                    format!("{error}. Fixed text goes in single quotes, as in \"'nightly'\"")
                })?),
            };
            return Ok(Template(vec![part]));
        }
        let unpaired = || format!("the braces in `{whole}` do not pair up");
        let (mut parts, mut rest) = (Vec::new(), whole);
        while !rest.is_empty() {
            let (text, after) = rest.split_at(rest.find(['{', '}']).unwrap_or(rest.len()));
            parts.extend((!text.is_empty()).then(|| Part::Text(text.into())));
            rest = after;
            if !rest.is_empty() {
                let chain;
                (chain, rest) = rest
                    .strip_prefix('{')
                    .and_then(|it| it.split_once('}'))
                    .ok_or_else(unpaired)?;
                parts.push(Part::Value(self.chain(chain)?));
            }
        }
        Ok(Template(parts))
    }
}

fn short(text: &str) -> Result<&str, String> {
    if text.len() > LONGEST {
        return Err(format!("it has {} characters, and may have {LONGEST}", text.len()));
    }
    Ok(text.trim())
}

/// The step at the start of `text`, and what follows it.
fn member(text: &str) -> Option<(Member, &str)> {
    if let Some((index, rest)) = text.strip_prefix('[').and_then(|it| it.split_once(']')) {
        return Some((Member::Element(index.parse::<u16>().ok()?.into()), rest));
    }
    let text = text.strip_prefix('.')?;
    let is_in_name = |it: char| it.is_alphanumeric() || matches!(it, '_' | '$');
    let (name, rest) = text.split_at(text.find(|it| !is_in_name(it)).unwrap_or(text.len()));
    let name = Some(name.to_owned()).filter(|name| !name.is_empty())?;
    if let Some(rest) = rest.strip_prefix("('") {
        let (argument, rest) = rest.split_once("')")?;
        let is_plain = argument.bytes().all(|it| matches!(it, b' '..=b'~'));
        return is_plain.then(|| (Member::WithText(name, argument.into()), rest));
    }
    Some(match rest.strip_prefix('(').map(|it| it.split_once(')')) {
        None => (Member::Field(name), rest),
        Some(Some(("", rest))) => (Member::Getter(name), rest),
        Some(Some((number, rest))) => (Member::WithNumber(name, number.parse().ok()?), rest),
        Some(None) => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_has_each_kind_of_step() {
        let chain = Parser::default().chain("1.this$0.all()[2].get('a. b)').at(3)").unwrap();
        assert_eq!(chain.start, Start::Argument(1));
        let members: Vec<_> = chain.steps.into_iter().map(|step| step.member).collect();
        let expected = [
            Member::Field("this$0".into()),
            Member::Getter("all".into()),
            Member::Element(2),
            Member::WithText("get".into(), "a. b)".into()),
            Member::WithNumber("at".into(), 3),
        ];
        assert_eq!(members, expected);
    }

    #[test]
    fn conditions_and_templates_take_their_chains_apart() {
        let mut parser = Parser::default();
        let condition = parser.condition("not 0.get('a is b') == h2c").unwrap();
        assert_eq!((condition.is_negated, condition.test), (true, Test::Equals("h2c".into())));
        assert!(matches!(parser.condition("this is a.*.B").unwrap().test, Test::Is(..)));
        let Template(parts) = parser.template("kafka {0.topic()}/{route}").unwrap();
        assert_eq!((parts.len(), &parts[2]), (4, &Part::Text("/".into())));
        assert_eq!(parser.template("'job'").unwrap().0, [Part::Text("job".into())]);
    }

    #[test]
    fn a_mistake_is_pointed_at() {
        let mut parser = Parser::default();
        assert!(parser.chain("request.path()").unwrap_err().contains("must start with `this`"));
        for wrong in ["0.path(", "0..a", "0.a(b)", "0.a[-1]", "0.a b", "0.a('é')"] {
            assert!(parser.chain(wrong).unwrap_err().contains("goes wrong at"), "{wrong}");
        }
        assert!(parser.condition("0.a > 1").unwrap_err().contains("is no condition"));
        assert!(parser.template("a {0.b").unwrap_err().contains("do not pair up"));
        assert!(parser.template("nightly").unwrap_err().contains("single quotes"));
        assert!(parser.chain(&"0.a".repeat(200)).unwrap_err().contains("may have 500"));
    }
}
