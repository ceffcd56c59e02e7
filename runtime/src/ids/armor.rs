//! Bytes as text that survives being pasted, and that says what went wrong when it does not.
//!
//! The text is a prefix and then, in Crockford's base 32: a version, the body's length, a check of
//! those two, the body, and a check of everything. That frame is the same in every version, so a
//! newer text can be told from a mistyped one.

use std::sync::LazyLock;

use data_encoding::{Encoding, Specification};

/// Digits and letters, less those that are easily misread.
pub(crate) const ALPHABET: &str = "0123456789abcdefghjkmnpqrstvwxyz";

const HEADER_BYTES: usize = 5;
const CHECK_BYTES: usize = 4;

static BASE32: LazyLock<Encoding> = LazyLock::new(|| {
    let mut specification = Specification::new();
    specification.symbols.push_str(ALPHABET);
    specification.encoding().expect("32 distinct symbols")
});

/// One kind of armored text.
pub(crate) struct Armor {
    pub(crate) prefix: &'static str,
    pub(crate) version: u8,
}

/// Why text could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    Empty,
    Foreign,
    CutOff,
    Mistyped,
    ExtraText,
    Newer,
}

impl Armor {
    pub(crate) fn write(&self, body: &[u8]) -> String {
        let length = u16::try_from(body.len()).expect("an armored body is short");
        let mut bytes = vec![self.version];
        bytes.extend(length.to_le_bytes());
        bytes.extend(check::<2>(&bytes));
        bytes.extend(body);
        bytes.extend(check::<CHECK_BYTES>(&bytes));
        format!("{}{}", self.prefix, BASE32.encode(&bytes))
    }

    pub(crate) fn read(&self, text: &str) -> Result<Vec<u8>, Flaw> {
        let mut symbols = pasted(text);
        let body = self.read_first(&mut symbols)?;
        symbols.next().map_or(Ok(body), |_| Err(Flaw::ExtraText))
    }

    /// The same, among other words. Only a second, different one is extra text.
    pub(crate) fn find(&self, text: &str) -> Result<Vec<u8>, Flaw> {
        let symbols = Vec::from_iter(pasted(text));
        let prefix = Vec::from_iter(pasted(self.prefix));
        // The header's check tells the prefix from a word that happens to hold it.
        let mut starts = (0..symbols.len()).filter(|&at| {
            let rest = symbols[at..].strip_prefix(&prefix[..]);
            rest.is_some_and(|rest| read_header(&mut rest.iter().copied()).is_ok())
        });
        let read_at = |at: usize| self.read_first(symbols[at..].iter().copied());
        let body = read_at(starts.next().unwrap_or(0))?;
        match starts.next().map(read_at) {
            Some(Ok(second)) if second != body => Err(Flaw::ExtraText),
            _ => Ok(body),
        }
    }

    fn read_first(&self, symbols: impl Iterator<Item = char>) -> Result<Vec<u8>, Flaw> {
        let mut symbols = symbols.peekable();
        symbols.peek().ok_or(Flaw::Empty)?;
        for expected in pasted(self.prefix) {
            if symbols.next().ok_or(Flaw::CutOff)? != expected {
                return Err(Flaw::Foreign);
            }
        }

        let mut bytes = read_header(&mut symbols)?;
        let length = usize::from(u16::from_le_bytes([bytes[1], bytes[2]]));
        bytes.extend(decode(&mut symbols, length + CHECK_BYTES)?);
        let (checked, sum) = bytes.split_at(HEADER_BYTES + length);
        if sum != check::<CHECK_BYTES>(checked) {
            Err(Flaw::Mistyped)
        } else if checked[0] != self.version {
            Err(Flaw::Newer)
        } else {
            Ok(checked[HEADER_BYTES..].to_vec())
        }
    }
}

/// The characters of `text` that matter: in lower case, with look-alikes as the digits they stand
/// for, and without what chat programs, mail and keyboards add.
pub(crate) fn pasted(text: &str) -> impl Iterator<Item = char> {
    text.chars()
        .map(narrow)
        .filter(|&c| !is_decoration(c))
        .map(|c| match c.to_ascii_lowercase() {
            'o' => '0',
            'i' | 'l' => '1',
            c => c,
        })
}

/// East Asian keyboards type full-width forms of ASCII.
fn narrow(c: char) -> char {
    match c {
        '\u{ff01}'..='\u{ff5e}' => char::from((u32::from(c) - 0xfee0) as u8),
        c => c,
    }
}

fn is_decoration(c: char) -> bool {
    c.is_whitespace()
        || "\"'`´<>()[]«»‹›「」*_-−.,;!。".contains(c)
        // Soft hyphen, zero-width and direction marks, dashes, curly quotes, byte order mark.
        || matches!(
            c,
            '\u{ad}' | '\u{200b}'..='\u{201f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}'
        )
}

fn read_header(symbols: &mut impl Iterator<Item = char>) -> Result<Vec<u8>, Flaw> {
    let bytes = decode(symbols, HEADER_BYTES)?;
    let is_sound = bytes[3..] == check::<2>(&bytes[..3]);
    is_sound.then_some(bytes).ok_or(Flaw::Mistyped)
}

fn decode(symbols: &mut impl Iterator<Item = char>, bytes: usize) -> Result<Vec<u8>, Flaw> {
    let wanted = BASE32.encode_len(bytes);
    let text: String = symbols.take(wanted).collect();
    if text.chars().count() < wanted {
        return Err(Flaw::CutOff);
    }
    BASE32.decode(text.as_bytes()).map_err(|_| Flaw::Mistyped)
}

fn check<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let hash = blake3::hash(bytes);
    std::array::from_fn(|index| hash.as_bytes()[index])
}
