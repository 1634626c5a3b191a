//! Tokens of a command that is only words, quotes, operators and redirections. Most are, and the grammar takes many
//! times as long. A test holds the two to the same result.

use super::Joint;
use super::token::{Part, Purpose, Token};

const KEYWORDS: [&str; 17] = [
    "if", "then", "elif", "else", "fi", "for", "select", "while", "until", "do", "done", "case", "in", "esac",
    "function", "coproc", "time",
];

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"-_./=:,@%+~*?^".contains(&byte)
}

/// `None` for anything else, whether valid or not.
pub fn tokens(text: &str) -> Option<Vec<Token>> {
    let bytes = text.as_bytes();
    let mut tokens = Vec::with_capacity(16);
    let (mut at, mut is_in_command, mut needs_word) = (0, false, false);
    while at < bytes.len() {
        let rest = &bytes[at..];
        let joint = match rest {
            [b' ' | b'\t', ..] => {
                at += 1;
                continue;
            }
            [b'&', b'&', ..] => Some((Joint::And, 2)),
            [b'|', b'|', ..] => Some((Joint::Or, 2)),
            [b'|', ..] => Some((Joint::Pipe, 1)),
            [b';' | b'\n', ..] => Some((Joint::Sequence, 1)),
            _ => None,
        };
        if let Some((joint, length)) = joint {
            if !is_in_command || needs_word {
                return None;
            }
            tokens.push(Token::Join(joint));
            (at, is_in_command, needs_word) = (at + length, false, joint != Joint::Sequence);
            continue;
        }
        let starts_word = at == 0 || b" \t".contains(&bytes[at - 1]);
        let length = match rest {
            [b'1' | b'2', b'>', b'>' | b'&', ..] if starts_word => 3,
            [b'1' | b'2', b'>', ..] | [b'>', b'>' | b'&', ..] if starts_word => 2,
            [b'>', ..] if starts_word => 1,
            _ => 0,
        };
        if length > 0 {
            if !is_in_command || needs_word || rest.get(length) == Some(&b'-') {
                return None;
            }
            tokens.push(Token::Redirect(at..at + length));
            (at, needs_word) = (at + length, true);
            continue;
        }
        if !is_in_command {
            tokens.push(Token::Start(Purpose::Command));
        }
        let end = at + part_length(rest)?;
        match rest[0] {
            b'\'' => tokens.push(Token::Part(Part::SingleQuoted, at..end)),
            b'"' => tokens.extend([
                Token::Part(Part::Mark, at..at + 1),
                Token::Part(Part::DoubleQuoted, at + 1..end - 1),
                Token::Part(Part::Mark, end - 1..end),
            ]),
            _ if !is_in_command && KEYWORDS.contains(&&text[at..end]) => return None,
            _ => tokens.push(Token::Part(Part::Bare, at..end)),
        }
        (at, is_in_command, needs_word) = (end, true, false);
    }
    (!needs_word).then_some(tokens)
}

/// The length of the quoted or bare text that `rest` starts with.
fn part_length(rest: &[u8]) -> Option<usize> {
    match rest[0] {
        b'\'' => Some(memchr::memchr(b'\'', &rest[1..])? + 2),
        b'"' => {
            let mut at = 1;
            loop {
                match rest.get(at)? {
                    b'"' => return Some(at + 1),
                    b'$' | b'`' => return None,
                    b'\\' => at += 2,
                    _ => at += 1,
                }
            }
        }
        _ => Some(rest.iter().take_while(|byte| is_word_byte(**byte)).count()).filter(|length| *length > 0),
    }
}
