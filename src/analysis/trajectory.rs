//! A session's conversation: the chosen items, and the order in which people read them.

use foldhash::{HashMap, HashSet};

use super::choice::Choice;
use crate::session::{
    Activity, AgentNo, Item, ItemKind, MAIN, Role, Session, SessionIndex, SharedSort, Tool, TurnNo, Window,
};

pub struct Trajectory<'a> {
    pub index: &'a SessionIndex,
    pub window: Window,
    pub items: Vec<Item>,
    /// Whether any item was left out.
    pub is_partial: bool,
    pub activity: Activity,
}

/// What is read next. A subagent's or a side request's items stand together, between `Enter` and `Leave`.
#[derive(Clone, Copy)]
pub enum Reading<'t> {
    /// An item, with its position among the items.
    Item(usize, &'t Item),
    /// The start of a stream, with its first item.
    Enter(&'t Item),
    Leave,
}

/// Items that are read together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Thread {
    Agent(AgentNo),
    Side(u32),
}

impl<'a> Trajectory<'a> {
    /// With no `turns`, all are kept.
    pub fn new(session: Session<'a>, window: Window, turns: &[TurnNo], choice: &Choice) -> Self {
        let Session { index, mut activity, .. } = session;
        let all = activity.items.len();
        let mut items = choice.take_by_tool(&mut activity);
        items.retain(|item| {
            let in_turn = turns.is_empty() || item.place.turn.is_some_and(|turn| turns.contains(&turn));
            in_turn && window.contains(item.place.at) && choice.has_kind(item.kind())
        });
        Trajectory { index, window, is_partial: items.len() < all, items, activity }
    }

    /// The session's own tools, by id.
    pub fn tools(&self) -> HashMap<&str, &Tool> {
        self.activity.tools.iter().map(|tool| (&*tool.id, tool)).collect()
    }

    /// The items of the main agent's own conversation, with their positions.
    fn main_items(&self) -> impl DoubleEndedIterator<Item = (usize, &Item)> {
        let is_main = |item: &Item| thread(item) == Thread::Agent(MAIN) && !item.place.is_inherited;
        self.items.iter().enumerate().filter(move |(_, item)| is_main(item))
    }

    /// The prompt that opens each turn.
    pub fn asks(&self) -> HashMap<TurnNo, &Item> {
        let last_first = self.main_items().rev().filter(|(_, item)| item.is_prompt());
        last_first.filter_map(|(_, item)| Some((item.place.turn?, item))).collect()
    }

    /// The positions of the person's prompts, and of the last thing that the model said before each and in each turn.
    pub fn asks_and_answers(&self) -> HashSet<usize> {
        let mut positions = HashSet::default();
        let mut answered_turn = None;
        for (position, item) in self.main_items().rev() {
            let is_answer = item.role() == Some(&Role::Assistant) && !item.is_injected();
            if item.is_prompt() || item.kind() == ItemKind::Text {
                positions.insert(position);
                answered_turn = None;
            } else if is_answer && answered_turn.replace(item.place.turn) != Some(item.place.turn) {
                positions.insert(position);
            }
        }
        positions
    }

    /// A subagent follows the call that spawned it. Without one it stands where it began, as a side request does.
    pub fn reading_order(&self) -> Vec<Reading<'_>> {
        let calls = self
            .items
            .iter()
            .enumerate()
            .filter(|(_, item)| item.kind() == ItemKind::ToolCall && !item.place.is_inherited);
        let calls: HashMap<&str, usize> = calls.filter_map(|(at, item)| Some((item.tool_id()?, at))).collect();
        // For each thread: its own items, and the first items of the threads nested in it, each with its place.
        let mut threads: HashMap<Thread, Vec<(usize, Reading<'_>)>> = HashMap::default();
        let mut entered = HashSet::from_iter([Thread::Agent(MAIN)]);
        for (at, item) in self.items.iter().enumerate() {
            if entered.insert(thread(item)) {
                let spawn = self.spawn_of(item, &calls);
                let outer = spawn.map_or(Thread::Agent(MAIN), |spawn| thread(&self.items[spawn]));
                threads.entry(outer).or_default().push((spawn.unwrap_or(at), Reading::Enter(item)));
            }
            threads.entry(thread(item)).or_default().push((at, Reading::Item(at, item)));
        }
        let mut take = |thread| {
            let mut readings = threads.remove(&thread).unwrap_or_default();
            readings.shared_sort_by_key(|(at, reading)| (*at, matches!(reading, Reading::Enter(_))));
            readings.into_iter().rev().map(|(_, reading)| reading)
        };
        let mut order = Vec::new();
        let mut pending = take(Thread::Agent(MAIN)).collect::<Vec<_>>();
        while let Some(reading) = pending.pop() {
            if let Reading::Enter(first) = reading {
                pending.extend([Reading::Leave].into_iter().chain(take(thread(first))));
            }
            order.push(reading);
        }
        order
    }

    /// The position of the call that spawned an item's agent, if it is among its parent's items.
    fn spawn_of(&self, item: &Item, calls: &HashMap<&str, usize>) -> Option<usize> {
        if item.place.is_side {
            return None;
        }
        let agent = &self.index.agents[item.place.agent];
        let spawn = *calls.get(agent.spawn_tool.as_deref()?)?;
        (thread(&self.items[spawn]) == Thread::Agent(agent.parent?)).then_some(spawn)
    }
}

fn thread(item: &Item) -> Thread {
    if item.place.is_side { Thread::Side(item.place.stream) } else { Thread::Agent(item.place.agent) }
}
