//! The tools of an export. An export without bodies has a line for each tool call instead.

use foldhash::HashMap;

use super::event::{ExportedTool, Form};
use super::exchange::Exchange;
use crate::formats::activity::Assembler;
use crate::formats::places::EventRef;
use crate::session::{EventNo, SharedSort, Tool, ToolResult};

/// A session's exchanges, by the numbers of their answers.
pub struct Askers<'s, 'a>(HashMap<u64, Vec<&'s Exchange<'a>>>);

impl<'s, 'a> Askers<'s, 'a> {
    pub fn new(exchanges: &'s [Exchange<'a>]) -> Self {
        let mut by_seq: HashMap<u64, Vec<_>> = HashMap::default();
        for exchange in exchanges {
            by_seq.entry(exchange.last().seq).or_default().push(exchange);
        }
        Askers(by_seq)
    }

    /// The exchange that asked for a tool. Numbers can restart, so of several it is the nearest in time.
    pub fn of(&self, tool: &ExportedTool) -> Option<&'s Exchange<'a>> {
        let distance = |exchange: &&Exchange<'_>| {
            exchange.last().at.zip(tool.span.start).map_or(u64::MAX, |(a, b)| a.micros().abs_diff(b.micros()))
        };
        self.0.get(&tool.call_seq)?.iter().copied().min_by_key(distance)
    }
}

/// Keeps each tool once, in order, and none that a response with its body tells of. Returns how many it dropped.
pub fn drop_copies(tools: &mut Vec<(EventRef, &ExportedTool)>, exchanges: &[Exchange<'_>]) -> u64 {
    let all = tools.len();
    if all > 0 {
        let identity = |tool: &ExportedTool| (tool.span.start, tool.call_seq, tool.call_index);
        // An earlier export can have been made while the tool still ran.
        tools.shared_sort_by_key(|(_, tool)| (identity(tool), tool.span.lost));
        tools.dedup_by_key(|(_, tool)| identity(tool));
        let askers = Askers::new(exchanges);
        tools.retain(|(_, tool)| askers.of(tool).is_none_or(|asker| asker.last().form != Form::Full));
    }
    (all - tools.len()) as u64
}

pub fn add_tools(out: &mut Assembler<'_>, tools: &[(EventNo, &ExportedTool)], exchanges: &[Exchange<'_>]) {
    if tools.is_empty() {
        return;
    }
    let askers = Askers::new(exchanges);
    for &(event, tool) in tools {
        out.activity.tools.push(Tool {
            agent: out.index.placements.of(event).agent,
            event,
            call: askers.of(tool).map(|asker| asker.first_number),
            id: format!("event-{event}").into(),
            name: tool.name.clone(),
            action: tool.action,
            span: tool.span,
            outcome: tool.outcome,
            input_bytes: tool.input_bytes,
            result: (!tool.span.lost).then_some(ToolResult { event, bytes: tool.result_bytes }),
            ..Tool::default()
        });
    }
}
