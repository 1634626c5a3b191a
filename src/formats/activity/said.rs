//! A message, as every reader hands it to the assembler.

use crate::session::{Intake, Role, Text};

#[derive(Clone, Debug)]
pub struct Said {
    pub role: Role,
    pub text: Text,
    /// The program wrote the message, although its role may be the user's.
    pub is_injected: bool,
    pub attachments: u32,
    /// What the person typed, if the program wrapped that in more.
    pub plain: Option<Text>,
}

impl Said {
    /// `None` if the text is blank, or the conversation is not wanted.
    pub fn new(role: Role, text: &str, attachments: u32, intake: Intake) -> Option<Said> {
        if text.trim().is_empty() && attachments == 0 {
            return None;
        }
        Some(Said { role, text: intake.body(text)?, is_injected: false, attachments, plain: None })
    }

    pub fn injected(self, is_injected: bool) -> Said {
        Said { is_injected, ..self }
    }

    pub fn typed_as(self, typed: &str, intake: Intake) -> Said {
        let is_wrapped = !typed.trim().is_empty() && typed.trim() != self.text.trim();
        Said { plain: is_wrapped.then(|| intake.whole(typed)), ..self }
    }
}
