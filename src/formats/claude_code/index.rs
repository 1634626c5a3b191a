//! Builds each session's index from its agents' logs.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;
use rayon::prelude::*;

use super::event::{Event, Kind, MODEL_CALLS, Mark, Meta, Sender, TitleRank};
use super::links::{Links, Subagent};
use super::log::{self, Draft, Log};
use super::stretch::stretches;
use super::totals::{self, Account, Families, Fork, Reading};
use super::{ClaudeCode, copies};
use crate::formats::shared::providers::maker_of;
use crate::formats::shared::paths::{file_stem, path_parts};
use crate::formats::shared::hash::{hash};
use crate::formats::places::{EventRef, Fragment, Places};
use crate::formats::reader::{Findings, Reader};
use crate::formats::index::{Resolved};
use crate::session::text::counted;
use crate::session::{AgentNo, Call, Cost, Gap, Labels, MAIN, Money, Name, Purpose, SessionIndex, Span, Standing};
use crate::session::{Turn, TurnNo};

pub fn resolve(fragments: &[Fragment<'_, Event>], findings: &mut Findings) -> Vec<Resolved> {
    let (sidecars, groups) =
        rayon::join(|| Sidecars::gather(fragments), || copies::groups(stretches(fragments), fragments));
    let (duplicate_calls, duplicate_events) = (AtomicU64::new(0), AtomicU64::new(0));
    let resolved = groups.into_par_iter().flat_map_iter(|stretches| {
        let mut logs = log::logs(&stretches, fragments);
        let copies = copies::settle(&mut logs, fragments) + logs.iter().map(|log| log.duplicate_calls).sum::<u64>();
        duplicate_calls.fetch_add(copies, Relaxed);
        duplicate_events.fetch_add(logs.iter().map(|log| log.duplicate_lines).sum(), Relaxed);
        let sessions = logs.par_chunk_by(|a, b| a.context.session == b.context.session);
        sessions.filter_map(|logs| Indexer::index(logs, fragments, &sidecars)).collect::<Vec<_>>()
    });
    let (mut resolved, accounts): (Vec<Resolved>, Vec<Account<'_>>) = resolved.unzip();
    findings.duplicate_calls = duplicate_calls.into_inner();
    findings.duplicate_events = duplicate_events.into_inner();
    settle_totals(&mut resolved, &accounts, findings);
    resolved
}

fn settle_totals(sessions: &mut [Resolved], accounts: &[Account<'_>], findings: &mut Findings) {
    let families = Families::new(accounts.iter());
    let sessions = sessions.par_iter_mut().zip(accounts).enumerate();
    let told = sessions.map(|(at, (session, account))| totals::settle(&mut session.index, at, account, &families));
    let untold = told.filter(|is_told| !is_told).count();
    if untold > 0 {
        findings.notes.push(format!(
            "Not counted: usage without a line in {}, as the agent's total there includes a parent's that is not in the input.",
            counted(untold, "forked session")
        ));
    }
}

/// What is said about sessions outside their own lines.
#[derive(Default)]
struct Sidecars<'a> {
    /// Titles by the line they were written for. They are normally found in a later session's file.
    titles: HashMap<u64, &'a str>,
    metas: HashMap<(&'a str, &'a str), &'a Meta>,
}

impl<'a> Sidecars<'a> {
    fn gather(fragments: &[Fragment<'a, Event>]) -> Self {
        let mut sidecars = Sidecars::default();
        for (_, event) in
            EventRef::all(fragments).filter(|(_, event)| matches!(event.kind, Kind::Sidecar | Kind::Bookkeeping))
        {
            for mark in event.marks() {
                match (mark, &event.context.agent) {
                    (Mark::SummaryTitle { leaf, title }, _) => _ = sidecars.titles.insert(*leaf, title),
                    (Mark::Meta(meta), Some(agent)) => {
                        _ = sidecars.metas.insert((&event.context.session, agent), meta);
                    }
                    _ => {}
                }
            }
        }
        sidecars
    }
}

/// A log with its events at hand, each with whether it is inherited.
struct Lines<'l, 'a> {
    log: &'l Log<'a>,
    events: Vec<(&'a Event, bool)>,
}

/// A line on its way into the index.
struct Placed<'l, 'a> {
    place: EventRef,
    event: &'a Event,
    is_inherited: bool,
    turn: Option<TurnNo>,
    /// The response that it is the first line of.
    draft: Option<&'l Draft<'a>>,
}

impl<'l, 'a> Lines<'l, 'a> {
    fn placed(&self, turn_of: impl Fn(usize) -> Option<TurnNo>) -> Vec<Placed<'l, 'a>> {
        let place = |(at, (line, &(event, is_inherited))): (usize, (&log::Line, &(&'a Event, bool)))| {
            let draft = self.log.drafts.get(line.draft as usize).filter(|draft| draft.line as usize == at);
            Placed { place: line.place, event, is_inherited, turn: turn_of(at), draft }
        };
        self.log.lines.iter().zip(&self.events).enumerate().map(place).collect()
    }
}

/// Puts the calls that the main agent made outside its conversation among its lines, by their times.
fn interleave<'l, 'a>(main: Vec<Placed<'l, 'a>>, outside: Vec<Placed<'l, 'a>>) -> Vec<Placed<'l, 'a>> {
    let mut lines: Vec<Placed<'l, 'a>> = Vec::with_capacity(main.len() + outside.len());
    let mut outside = outside.into_iter().peekable();
    for line in main {
        while let Some(earlier) = outside.next_if(|outside| line.event.at.is_some() && outside.event.at < line.event.at)
        {
            lines.push(Placed { turn: lines.last().and_then(|last| last.turn), ..earlier });
        }
        lines.push(line);
    }
    let turn = lines.last().and_then(|last| last.turn);
    lines.extend(outside.map(|line| Placed { turn, ..line }));
    lines
}

struct Indexer<'s, 'a> {
    fragments: &'s [Fragment<'a, Event>],
    sidecars: &'s Sidecars<'a>,
    index: SessionIndex,
    events: Places,
    labels: SharedLabels,
    account: Account<'a>,
}

impl<'s, 'a> Indexer<'s, 'a> {
    fn index(
        logs: &[Log<'a>],
        fragments: &'s [Fragment<'a, Event>],
        sidecars: &'s Sidecars<'a>,
    ) -> Option<(Resolved, Account<'a>)> {
        let agents = logs.iter().map(|log| {
            let inherited = log.lines_around(fragments, |draft| !draft.is_owned);
            Lines { log, events: log.lines.iter().map(|line| line.place.of(fragments)).zip(inherited).collect() }
        });
        let converses = |lines: &Lines<'_, '_>| {
            lines.events.iter().any(|(event, _)| !matches!(event.kind, Kind::Bookkeeping | Kind::Request(_)))
        };
        let (mut main, mut subagents): (Vec<_>, Vec<_>) = agents.partition(|lines| lines.log.context.agent.is_none());
        subagents.retain(converses);
        let has_main = main.iter().any(converses);
        if !has_main && subagents.is_empty() {
            return None;
        }
        let is_model_calls = |lines: &Lines<'_, '_>| lines.log.context.agent.as_deref() == Some(MODEL_CALLS);
        let model_calls = subagents.iter().position(is_model_calls).map(|at| subagents.remove(at));
        let mut index = SessionIndex {
            agent: ClaudeCode::FORMAT.into(),
            id: logs[0].context.session.clone(),
            gaps: [Gap::ApiHosts].into_iter().chain((!has_main).then_some(Gap::MainAgent)).collect(),
            ..SessionIndex::default()
        };
        index.calls.reserve_exact(logs.iter().map(|log| log.drafts.len()).sum());
        let mut indexer = Indexer {
            fragments,
            sidecars,
            index,
            events: Places::default(),
            labels: SharedLabels::default(),
            account: Account::default(),
        };
        indexer.add_agents(main.pop(), model_calls, subagents);
        Some((Resolved { index: Box::new(indexer.index), events: indexer.events }, indexer.account))
    }

    fn add_agents(
        &mut self,
        main: Option<Lines<'_, 'a>>,
        model_calls: Option<Lines<'_, 'a>>,
        subagents: Vec<Lines<'_, 'a>>,
    ) {
        let numbered = || main.iter().map(|lines| (lines, MAIN)).chain(subagents.iter().zip(1..));
        let mut links = Links::default();
        for (lines, agent) in numbered() {
            for (event, _) in lines.events.iter().filter(|(_, inherited)| !inherited) {
                event.marks().iter().for_each(|mark| links.add(agent, event.at, mark));
            }
        }
        let described: Vec<_> = subagents.iter().filter_map(|lines| self.describe(lines.log)).collect();
        (self.index.agents, self.index.missing_subagents) = links.agents(&described);
        let mut main_lines = Vec::new();
        if let Some(main) = &main {
            let turns = self.add_turns(main);
            main_lines = main.placed(|line| turns[line]);
        }
        if let Some(model_calls) = &model_calls {
            main_lines = interleave(main_lines, model_calls.placed(|_| None));
        }
        self.add_lines(&main_lines, MAIN, Purpose::Work);
        if let Some(main) = &main {
            self.account = account(main.log, &main_lines);
        }
        for ((lines, agent), subagent) in subagents.iter().zip(1..).zip(&described) {
            let purpose = self.purpose(lines, agent, subagent, links.briefing(agent));
            if purpose == Purpose::Warmup {
                self.index.agents[agent].label = "warm-up".into();
            }
            // All of a subagent's work was caused by the turn that started it.
            let turn = self
                .index
                .turn_at(lines.events.iter().filter(|(_, inherited)| !inherited).find_map(|(event, _)| event.at));
            self.add_lines(&lines.placed(|_| turn), agent, purpose);
        }
        let all_events = || {
            numbered()
                .map(|(lines, _)| lines)
                .chain(&model_calls)
                .flat_map(|lines| &lines.events)
                .map(|(event, _)| *event)
        };
        self.index.project = all_events().find_map(|event| event.context.cwd.clone());
        if self.index.span.start.is_none() {
            all_events().for_each(|event| self.index.span.include(event.at));
        }
        if self.index.span.start.is_none() {
            self.index.gaps.insert(Gap::Times);
        }
    }

    fn describe(&self, log: &Log<'a>) -> Option<Subagent<'a>> {
        let id = log.context.agent.as_ref()?;
        let meta =
            [&*log.context.session, ""].into_iter().find_map(|session| self.sidecars.metas.get(&(session, &**id)));
        Some(Subagent { id, path: log.path, meta: meta.copied() })
    }

    fn purpose(
        &self,
        lines: &Lines<'_, 'a>,
        agent: AgentNo,
        subagent: &Subagent<'_>,
        briefing: Option<u64>,
    ) -> Purpose {
        // Later warm-ups omit their prompt, and are a lone answer in a file beside the sessions.
        let lies_beside = file_stem(subagent.path).starts_with("agent-")
            && !path_parts(subagent.path).any(|part| part == "subagents");
        let is_lone_answer =
            lines.log.drafts.len() == 1 && lines.events.iter().all(|(event, _)| event.response().is_some());
        if subagent.id.starts_with("acompact") {
            Purpose::Compaction
        } else if subagent.id.starts_with("aside_question") || subagent.id.starts_with("aprompt_suggestion") {
            Purpose::Side
        } else if self.index.agents[agent].spawn_tool.is_some() || subagent.meta.is_some() {
            Purpose::Work
        } else if briefing == Some(hash("Warmup")) || (lies_beside && is_lone_answer) {
            Purpose::Warmup
        } else {
            Purpose::Work
        }
    }

    /// Finds the turns and the title, and returns the turn of each of the main agent's lines.
    fn add_turns(&mut self, main: &Lines<'_, 'a>) -> Vec<Option<TurnNo>> {
        let prompts = prompt_lines(&main.events);
        self.index.title = self.title(&main.events, &prompts);
        let prompts: Vec<usize> = prompts.into_iter().filter(|line| !main.events[*line].1).collect();
        let ends = || prompts.iter().copied().skip(1).chain([main.events.len()]);
        let mut turns: Vec<_> =
            prompts.iter().zip(ends()).map(|(&start, end)| turn(&main.events[start..end])).collect();
        // A second prompt under the same parent is a rewind, which abandons the turns from the first on.
        let mut children = HashMap::default();
        let mut rewinds = vec![0; prompts.len()];
        for (at, line) in prompts.iter().enumerate() {
            if let Some(Mark::Prompt { parent: Some(parent), .. }) = main.events[*line].0.marks().first()
                && let Some(earlier) = children.insert(parent, at)
            {
                rewinds[earlier] = at;
            }
        }
        let mut abandoned_until = 0;
        for (at, turn) in turns.iter_mut().enumerate() {
            abandoned_until = rewinds[at].max(abandoned_until);
            turn.abandoned = at < abandoned_until;
        }
        let mut by_start: Vec<_> = turns.into_iter().zip(prompts.iter().copied().zip(ends())).collect();
        by_start.sort_by_key(|(turn, _)| turn.span.start);
        let mut turn_of_line = vec![None; main.events.len()];
        for ((turn, (start, end)), number) in by_start.into_iter().zip(1..) {
            turn_of_line[start..end].fill(TurnNo::new(number));
            self.index.turns.push(turn);
        }
        turn_of_line
    }

    fn title(&self, events: &[(&'a Event, bool)], prompts: &[usize]) -> Option<String> {
        let titles = events.iter().flat_map(|(event, _)| event.marks()).filter_map(|mark| match mark {
            Mark::Title { rank, title } => Some((*rank, title.as_str())),
            _ => None,
        });
        let stated = titles.max_by_key(|(rank, _): &(TitleRank, _)| *rank).map(|(_, title)| title);
        let summary = || events.iter().rev().find_map(|(event, _)| self.sidecars.titles.get(&event.id).copied());
        let first_prompt = || {
            prompts.iter().find_map(|line| match events[*line].0.marks().first() {
                Some(Mark::Prompt { title, .. }) => title.as_deref(),
                _ => None,
            })
        };
        stated.or_else(summary).or_else(first_prompt).map(str::to_owned)
    }

    fn add_lines(&mut self, lines: &[Placed<'_, 'a>], agent: AgentNo, purpose: Purpose) {
        let mut awaits_summary = false;
        for &Placed { place, event, is_inherited: inherited, turn, draft } in lines {
            self.events.extend([place]);
            let number = self.events.count;
            self.index.standings.push(number, Standing { agent, turn, inherited });
            if inherited {
                continue;
            }
            self.index.span.include(event.at);
            if matches!(event.kind, Kind::Boundary) || (matches!(event.kind, Kind::Summary) && !awaits_summary) {
                self.index.compactions.push(number);
            }
            awaits_summary = match event.kind {
                Kind::Boundary => true,
                Kind::Summary | Kind::Response(_) => false,
                _ => awaits_summary,
            };
            for mark in event.marks() {
                match mark {
                    Mark::RunningTotal(total) => self.index.reported_cost = total.cost.or(self.index.reported_cost),
                    Mark::LineCost(cost) => *self.index.reported_cost.get_or_insert(Money::default()) += *cost,
                    _ => {}
                }
            }
            if let Some(draft) = draft {
                let folder = self.fragments[place.fragment as usize].folder;
                let purpose = draft.best.purpose.unwrap_or(purpose);
                self.add_calls(draft, folder, Call { agent, event: number, turn, purpose, ..Call::default() });
            }
        }
    }

    fn add_calls(&mut self, draft: &Draft<'a>, folder: Option<&Name>, placed: Call) {
        let (best, special) = (draft.best, draft.best.special.as_deref());
        let labels = Labels {
            model: best.model.clone(),
            provider: maker_of(&best.model).map(Name::from),
            tier: special.and_then(|special| special.tier.clone()),
            region: special.and_then(|special| special.region.clone()),
            branch: draft.first.context.branch.clone(),
            device: None,
            folder: folder.cloned(),
        };
        let span = Span::ending_at(draft.span.start, draft.span.end);
        let common = Call { key: draft.key, span, at: span.end.or(span.start), ..placed };
        let others = special.into_iter().flat_map(|special| &special.other_models).map(|(model, usage)| Call {
            labels: self.labels.of(Labels {
                model: model.clone(),
                provider: maker_of(model).map(Name::from),
                ..labels.clone()
            }),
            purpose: Purpose::Side,
            usage: Some(*usage).into(),
            context_tokens: usage.prompt(),
            ..common.clone()
        });
        let others: Vec<_> = others.collect();
        self.index.calls.push(Call {
            labels: self.labels.of(labels),
            usage: best.usage,
            context_tokens: special.and_then(|special| special.largest_pass).unwrap_or(best.prompt_tokens()),
            // The built-in search tool leaves the server's counter at zero.
            web_searches: if best.web_searches > 0 { best.web_searches } else { draft.searches },
            cost: draft.cost.filter(|cost| *cost > Money::default()).map_or(Cost::Unpriced, Cost::Agent),
            incomplete: !draft.has_stopped || draft.is_cut_off || best.has_bad_counter,
            error: draft.is_aborted,
            ..common
        });
        self.index.calls.extend(others);
    }
}

/// The running totals among the main agent's lines, which are the first of their session.
fn account<'a>(log: &Log<'a>, lines: &[Placed<'_, 'a>]) -> Account<'a> {
    let mut readings: Vec<Reading<'a>> = Vec::new();
    let mut latest = None;
    let mut first_open = 0;
    for (line, number) in lines.iter().zip(1..) {
        if line.event.at.is_some() {
            readings[first_open..].iter_mut().for_each(|reading| reading.before = line.event.at);
            first_open = readings.len();
            latest = latest.max(line.event.at);
        }
        if let Some(Mark::RunningTotal(total)) = line.event.marks().first()
            && !line.is_inherited
        {
            readings.push(Reading { total, id: line.event.id, event: number, after: latest, before: None });
        }
    }
    if readings.is_empty() {
        return Account::default();
    }
    let copied = log.copied_opening();
    let fork = copied
        .last()
        .map(|last| Fork { copied_until: last.span.end, lacks_parent: copied.iter().any(|draft| draft.is_owned) });
    Account { readings, began: log.drafts.get(copied.len()).and_then(|draft| draft.span.start), fork }
}

/// The lines that start a turn. A command does so only if the model answers it.
fn prompt_lines(events: &[(&Event, bool)]) -> Vec<usize> {
    let (mut prompts, mut command) = (Vec::new(), None);
    for (line, (event, _)) in events.iter().enumerate() {
        match event.kind {
            Kind::Input { from: Sender::Person, .. } => {
                command = None;
                prompts.push(line);
            }
            Kind::Input { from: Sender::Command, .. } => command = Some(line),
            Kind::Input { from: Sender::Notification, .. } => command = None,
            Kind::Response(_) => prompts.extend(command.take()),
            _ => {}
        }
    }
    prompts
}

/// The turn of a prompt and the lines up to the next one.
fn turn(events: &[(&Event, bool)]) -> Turn {
    let closed_at = events.iter().position(|(event, _)| matches!(event.kind, Kind::TurnEnd));
    let work = events[..closed_at.map_or(events.len(), |at| at + 1)].iter().map(|(event, _)| event);
    let work = work.filter(|event| {
        matches!(event.kind, Kind::Response(_) | Kind::Input { from: Sender::Tool, .. } | Kind::TurnEnd)
    });
    let start = events[0].0.at;
    Turn { span: Span::new(start, work.filter_map(|event| event.at).max().or(start)), abandoned: false }
}
