//! Numbers a session's turns by when they started, whatever order their lines are in.

use crate::session::{SharedSort, Turn, TurnNo};

#[derive(Default)]
pub struct Turns {
    by_start: Vec<Turn>,
    /// The position of each turn's first line, ascending, with the turn's number.
    first_lines: Vec<(usize, TurnNo)>,
}

impl Turns {
    /// Each of `turns` comes with the position of its first line, in whatever list of lines the reader keeps.
    pub fn new(mut turns: Vec<(usize, Turn)>) -> Turns {
        turns.shared_sort_by_key(|(_, turn)| turn.span.start);
        let numbers = (1..).filter_map(TurnNo::new);
        let mut first_lines: Vec<_> = turns.iter().map(|(line, _)| *line).zip(numbers).collect();
        first_lines.sort_unstable();
        Turns { by_start: turns.into_iter().map(|(_, turn)| turn).collect(), first_lines }
    }

    /// For a reader that finds each event's turn by its time.
    pub fn by_time(turns: Vec<Turn>) -> Turns {
        Turns::new(turns.into_iter().enumerate().collect())
    }

    /// A turn holds the lines from its first up to the next turn's.
    pub(super) fn of_line(&self, line: usize) -> Option<TurnNo> {
        let begun = self.first_lines.partition_point(|(first, _)| *first <= line);
        self.first_lines[..begun].last().map(|(_, turn)| *turn)
    }

    pub(super) fn take_list(&mut self) -> Vec<Turn> {
        std::mem::take(&mut self.by_start)
    }
}
