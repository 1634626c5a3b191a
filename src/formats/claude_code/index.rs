//! Builds one session's index from its agents' logs.

use super::calls::add_calls;
use super::event::{Event, Kind, Mark};
use super::interrupts::Interrupts;
use super::log::Log;
use super::sidecars::Sidecars;
use super::totals::{Account, Fork, Process, Reading};
use super::transcript::{Transcript, TranscriptLine};
use super::{subagents, turns};
use crate::formats::agents::claude_code::NAME;
use crate::formats::index::{EventFacts, InTurn, IndexBuilder, Resolved};
use crate::formats::places::Fragment;
use crate::session::{AgentNo, BlindSpot, Call, Compaction, EventNo, LimitSign, MAIN, Purpose, SessionIndex, Text};

/// A line, and how its turn is found.
type LineInTurn<'l, 'a> = (TranscriptLine<'l, 'a>, InTurn);

/// Builds a session's index. `None` if the logs hold nothing but bookkeeping.
/// `turn_starts` gives the positions of the main agent's lines that start a turn.
pub fn build<'a>(
    logs: &[Log<'a>],
    fragments: &[Fragment<'a, Event>],
    sidecars: &Sidecars<'a>,
    interrupts: &Interrupts,
    turn_starts: fn(&[TranscriptLine<'_, '_>]) -> Vec<usize>,
) -> Option<(Resolved, Vec<Account<'a>>)> {
    let mut main = None;
    let mut model_calls = Vec::new();
    let mut subagents = Vec::new();
    for log in logs {
        let transcript = Transcript::new(log, fragments);
        if transcript.agent().is_none() {
            main = Some(transcript);
        } else if transcript.is_model_calls() && transcript.converses() {
            model_calls.push(transcript);
        } else if transcript.converses() {
            subagents.push(transcript);
        }
    }
    let has_main = main.as_ref().is_some_and(Transcript::converses);
    if !has_main && model_calls.is_empty() && subagents.is_empty() {
        return None;
    }

    let main_lines = main.as_ref().map_or(&[][..], |main| &main.lines);
    let prompts = turn_starts(main_lines);
    let (turns, abandoned_lines) = turns::turns(main_lines, &prompts);
    let team = subagents::team(main.as_ref(), &subagents, sidecars);
    let mut builder = IndexBuilder::new(NAME.into(), logs[0].context.session.clone(), team, turns);
    turns::set_title(&mut builder, main_lines, &prompts);
    let mut all_lines = main.iter().chain(&subagents).chain(&model_calls).flat_map(|transcript| &transcript.lines);
    builder.session.project = all_lines.find_map(|line| line.event.context.cwd.clone());
    builder.session.has_unrecorded_windows = true;
    builder.session.blind_spots.insert(BlindSpot::ApiHosts);
    if !has_main {
        builder.session.blind_spots.insert(BlindSpot::MainAgent);
    }
    builder.expect_calls(logs.iter().map(|log| log.drafts.len()).sum());

    let is_of = |transcript: &Transcript<'_, '_>, session: &str| *transcript.log.context.session == *session;
    let outside = |session: &str| model_calls.iter().find(|it| is_of(it, session)).map_or(&[][..], |it| &it.lines);
    let process = |session: &'a str, main| {
        let subagents = subagents.iter().filter(|it| is_of(it, session) && !it.is_teammate()).count();
        Process { session, main, subagents }
    };
    let session = logs[0].session();
    let main_lines = interleave(main_lines, outside(session));
    let main_account =
        |main: &Transcript<'_, 'a>| account(main.log, &main_lines, process(session, MAIN), builder.next_event());
    let mut accounts = Vec::from_iter(main.as_ref().map(main_account));
    for ((line, _), number) in main_lines.iter().zip(EventNo::all()) {
        if interrupts.counts(line.place, line.event) {
            builder.add_interrupt(number);
        }
    }
    add_lines(&mut builder, main_lines, MAIN, Purpose::Work, &abandoned_lines, fragments);
    for (agent, transcript) in AgentNo::subagents().zip(&subagents) {
        if transcript.is_teammate() {
            let session = &transcript.log.context.session;
            let lines = interleave(&transcript.lines, outside(session));
            accounts.push(account(transcript.log, &lines, process(session, agent), builder.next_event()));
            add_teammate(&mut builder, &lines, agent, fragments);
            continue;
        }
        let purpose = subagents::purpose(&builder.session.agents[agent], transcript, sidecars);
        if purpose == Purpose::Warmup {
            builder.session.agents[agent].label = Text::stand_in("warm-up");
        }
        let lines = transcript.lines.iter().map(|line| (*line, InTurn::OfSpawn));
        add_lines(&mut builder, lines, agent, purpose, &[], fragments);
    }
    Some((builder.finish(), accounts))
}

/// A teammate reports a cost of its own, which is not in its lead's.
fn add_teammate<'a>(
    builder: &mut IndexBuilder,
    lines: &[LineInTurn<'_, 'a>],
    agent: AgentNo,
    fragments: &[Fragment<'a, Event>],
) {
    let of_others = builder.session.reported_cost.take();
    add_lines(builder, lines.iter().map(|(line, _)| (*line, InTurn::OfSpawn)), agent, Purpose::Work, &[], fragments);
    if let Some(cost) = of_others {
        *builder.session.reported_cost.get_or_insert_default() += cost;
    }
}

/// Puts the calls that the main agent made outside its conversation among its lines, by their times. Each is in the
/// turn of the line before it.
fn interleave<'l, 'a>(main: &[TranscriptLine<'l, 'a>], outside: &[TranscriptLine<'l, 'a>]) -> Vec<LineInTurn<'l, 'a>> {
    let mut lines = Vec::with_capacity(main.len() + outside.len());
    let mut outside = outside.iter().peekable();
    let mut turn = InTurn::None;
    for (position, line) in main.iter().enumerate() {
        while let Some(earlier) = outside.next_if(|other| line.event.at.is_some() && other.event.at < line.event.at) {
            lines.push((*earlier, turn));
        }
        turn = InTurn::OfLine(position);
        lines.push((*line, turn));
    }
    lines.extend(outside.map(|line| (*line, turn)));
    lines
}

fn add_lines<'l, 'a: 'l>(
    builder: &mut IndexBuilder,
    lines: impl IntoIterator<Item = LineInTurn<'l, 'a>>,
    agent: AgentNo,
    purpose: Purpose,
    abandoned_lines: &[bool],
    fragments: &[Fragment<'a, Event>],
) {
    // A compaction is a boundary and the summary after it. Old versions wrote the summary alone.
    let mut awaits_summary = false;
    for (TranscriptLine { place, event, is_inherited, opens }, turn) in lines {
        let is_abandoned = matches!(turn, InTurn::OfLine(line) if abandoned_lines[line]);
        let number = builder.add_event(EventFacts { place, at: event.at, agent, turn, is_inherited, is_abandoned });
        if is_inherited {
            continue;
        }
        match event.kind {
            Kind::Boundary => {
                builder.add_compaction(compaction(number, event));
                awaits_summary = true;
            }
            Kind::Summary if !awaits_summary => builder.add_compaction(compaction(number, event)),
            Kind::Summary | Kind::Response(_) => awaits_summary = false,
            _ => {}
        }
        add_marks(&mut builder.session, event);
        if let Some(draft) = opens {
            let placed =
                Call { agent, event: number, purpose: draft.best.purpose.unwrap_or(purpose), ..Call::default() };
            add_calls(builder, draft, fragments[place.fragment].folder, placed);
        }
    }
}

fn compaction(number: EventNo, event: &Event) -> Compaction {
    let mut compaction = Compaction::new(number, event.at);
    if let Some(Mark::ContextSizes { before, after }) = event.marks().first() {
        compaction.tokens_before = *before;
        compaction.tokens_after = *after;
    }
    compaction
}

fn add_marks(session: &mut SessionIndex, event: &Event) {
    for mark in event.marks() {
        match *mark {
            Mark::RunningTotal(ref total) => session.reported_cost = total.cost.or(session.reported_cost),
            Mark::LineCost(cost) => *session.reported_cost.get_or_insert_default() += cost,
            Mark::LimitHit(ref hit) => session.limit_signs.push(LimitSign::Hit((**hit).clone())),
            _ => {}
        }
    }
}

/// The running totals among the lines of a main agent or a teammate, which become the events from `first` on.
fn account<'a>(log: &Log<'a>, lines: &[LineInTurn<'_, 'a>], process: Process<'a>, first: EventNo) -> Account<'a> {
    let mut readings: Vec<Reading<'a>> = Vec::new();
    let mut latest_time = None;
    // The readings from this one on have had no dated line after them yet.
    let mut first_open = 0;
    for ((line, _), number) in lines.iter().zip(EventNo::all().skip(first.position())) {
        if line.event.at.is_some() {
            for reading in &mut readings[first_open..] {
                reading.next_line_at = line.event.at;
            }
            first_open = readings.len();
            latest_time = latest_time.max(line.event.at);
        }
        if let Some(Mark::RunningTotal(total)) = line.event.marks().first()
            && !line.is_inherited
        {
            readings.push(Reading {
                total,
                process,
                id: line.event.id,
                event: number,
                previous_line_at: latest_time,
                next_line_at: None,
            });
        }
    }
    if readings.is_empty() {
        return Account::default();
    }
    let copied = log.copied_opening();
    let lacks_parent = copied.iter().any(|draft| draft.is_owned);
    Account {
        readings,
        began: log.drafts.get(copied.len()).and_then(|draft| draft.span.start),
        fork: copied.last().map(|last| Fork { copied_until: last.span.end, lacks_parent }),
    }
}
