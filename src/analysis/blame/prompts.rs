//! What a person had asked for when an edit was made.

use foldhash::HashMap;

use super::Author;
use crate::session::text::{prefix, suffix};
use crate::session::{EventNo, Item, MAIN, RecordNo, Role, Session};

/// A prompt is repeated for each line that it led to, and can hold a whole log.
const MOST_CHARS: usize = 2000;

/// Words with which people open an agreement.
const ASSENTS: &str = "yes yeah yea yep yup ya y ok okay k sure alright right correct agreed agree approved lgtm good \
    great fine perfect cool sounds go proceed continue do let's lets ja oui si sí sim da";
/// Words that stand for something that was said before.
const POINTERS: &str =
    "it that this them these those both all option plan ahead continue first second third former latter";

const MOST_WORDS_AFTER_ASSENT: usize = 15;
const MOST_WORDS_AROUND_POINTER: usize = 6;
/// In any language, a prompt this short cannot describe a change.
const FEWEST_TELLING_BYTES: usize = 12;

pub struct Prompt {
    pub event: EventNo,
    pub text: String,
    /// The end of the answer before the prompt, if the prompt only agrees to it.
    pub answer: Option<String>,
}

#[derive(Default)]
pub struct Prompts(HashMap<RecordNo, Vec<Prompt>>);

impl Prompts {
    pub fn behind(&self, author: Author<'_>) -> Option<&Prompt> {
        let prompts = self.0.get(&author.session.record)?;
        let turn = author.turn();
        let mut earlier = prompts.iter().rev().filter(|prompt| prompt.event <= author.edit.event);
        // A subagent may work on after the person has begun another turn.
        let of_turn = earlier.clone().find(|prompt| author.session.placements.of(prompt.event).turn == turn);
        of_turn.or_else(|| earlier.next())
    }
}

impl FromIterator<(RecordNo, Vec<Prompt>)> for Prompts {
    fn from_iter<I: IntoIterator<Item = (RecordNo, Vec<Prompt>)>>(sessions: I) -> Self {
        Prompts(sessions.into_iter().collect())
    }
}

/// The prompt that opens each turn of a loaded session. Later ones of a turn are commands such as `/copy`.
pub fn of(session: &Session<'_>) -> Vec<Prompt> {
    let items = session.activity.items.iter().filter(|item| item.place.agent == MAIN && !item.place.is_side);
    let items: Vec<&Item> = items.collect();
    let mut prompts = Vec::new();
    let mut turn = None;
    for (at, item) in items.iter().enumerate().filter(|(_, item)| item.is_prompt() && !item.place.is_inherited) {
        let Some(said) = item.plain.as_ref().or(item.said()).filter(|_| item.place.turn > turn) else { continue };
        turn = item.place.turn;
        let answer = is_assent(said.as_written()).then(|| answer_before(item, &items[..at])).flatten();
        prompts.push(Prompt { event: item.place.event, text: start_of(said.trim()), answer: answer.map(end_of) });
    }
    prompts
}

/// The last thing that the person read, which is nothing that they had taken back.
fn answer_before<'a>(prompt: &Item, earlier: &[&'a Item]) -> Option<&'a str> {
    let read = earlier.iter().rev().filter(|item| prompt.place.is_abandoned || !item.place.is_abandoned);
    let answers = read.filter(|item| item.role() == Some(&Role::Assistant) && !item.is_injected());
    answers.filter_map(|item| item.plain_text()).map(str::trim).find(|text| !text.is_empty())
}

/// Whether a prompt makes sense only with the answer before it, as "yes, do that" and "option 2" do.
fn is_assent(prompt: &str) -> bool {
    let prompt = prompt.trim().to_lowercase().replace('’', "'");
    let words = prompt.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|word| !word.is_empty());
    let words: Vec<&str> = words.collect();
    let is_among = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    let opens_with_assent = words.first().is_some_and(|word| is_among(ASSENTS, word));
    let points_back = words.iter().any(|word| is_among(POINTERS, word) || word.parse::<u8>().is_ok());
    !prompt.starts_with('/')
        && (prompt.len() < FEWEST_TELLING_BYTES
            || (opens_with_assent && words.len() <= MOST_WORDS_AFTER_ASSENT)
            || (points_back && words.len() <= MOST_WORDS_AROUND_POINTER))
}

fn start_of(text: &str) -> String {
    let start = prefix(text, MOST_CHARS);
    if start.len() < text.len() { format!("{start}…") } else { text.to_owned() }
}

/// An answer ends in what it proposes.
fn end_of(text: &str) -> String {
    let end = suffix(text, MOST_CHARS);
    if end.len() < text.len() { format!("…{end}") } else { text.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::is_assent;

    #[test]
    fn an_assent_is_told_from_a_request() {
        for assent in ["yes, do that", "Let’s do 1", "OK!", "2", "fix both", "please go ahead", "好的", "👍"] {
            assert!(is_assent(assent), "{assent}");
        }
        let long = "ok, now make the importer skip rows without a price, count them, and print the count when it ends";
        for request in ["Add a retry to the upload", "/simplify", "yesterday's build fails", long] {
            assert!(!is_assent(request), "{request}");
        }
    }
}
