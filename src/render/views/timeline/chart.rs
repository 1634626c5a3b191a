//! A timeline drawn with characters. Colour only repeats what the shapes say.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::axis::{Axis, rough};
use super::spans::agent_name;
use crate::analysis::states::{State, StateTimes};
use crate::analysis::timeline::{Branch, Lane, Timeline};
use crate::render::views::states::look_of;
use crate::render::write::look::{BOLD, DIM, Look};
use crate::render::write::{human, inert, width};
use crate::session::text::counted;
use crate::session::{Host, SharedSort, Span, Time, sorted_names};

/// The hosts beyond these share a row.
const HOST_ROWS: usize = 8;
/// Deeper agents are indented no further.
const DEEPEST: usize = 5;
/// A chart with more rows than this repeats its axis at the bottom.
const TALL: usize = 24;
const FIGURE_WIDTH: usize = 9;

#[derive(Clone, Copy, PartialEq)]
struct Mark(char, Style);

const BLANK: Mark = Mark(' ', Style::new());
const FOLD: Mark = Mark('┆', DIM);
const SPAWN: Mark = Mark('▸', BOLD);
const RETURN: Mark = Mark('◂', BOLD);
const COMPACTION: Mark = Mark('◆', AnsiColor::Green.on_default());
const JOB: Mark = Mark('─', AnsiColor::Yellow.on_default());
const CALL: Mark = Mark('|', AnsiColor::Blue.on_default());
const FAILURE: Mark = Mark('!', AnsiColor::Red.on_default());
const HEIGHTS: [char; 7] = ['▂', '▃', '▄', '▅', '▆', '▇', '█'];

impl Mark {
    fn of(state: State) -> Mark {
        let look = look_of(state);
        Mark(look.sign, look.style)
    }
}

struct Row {
    label: String,
    marks: Vec<Mark>,
    figures: String,
}

struct Chart<'t, 'a> {
    timeline: &'t Timeline<'a>,
    axis: Axis,
}

/// The lines of the chart and its legend, or `None` if the window shows no time.
pub fn draw(timeline: &Timeline<'_>, look: &Look) -> Option<String> {
    let shown = timeline.shown()?;
    let origin = timeline.index.span.start?;
    let tree = timeline.tree();
    let names = tree_labels(&tree, timeline);
    let hosts = host_groups(&timeline.activity.hosts);
    let widest = names.iter().chain(hosts.iter().map(|(name, _)| name)).map(|name| name.width()).max();
    let label_width = widest.unwrap_or(0).max("turn".len()).min(look.width * 3 / 10).min(40);
    let figures_width = if look.width >= 60 { 2 * FIGURE_WIDTH } else { 0 };
    let axis = Axis::new(shown, timeline.idle_stretches(), look.width - label_width - 1 - figures_width);
    let chart = Chart { timeline, axis };

    let heading = if timeline.index.is_timed() { figures("model", "tools") } else { String::new() };
    let ruler = || Row { figures: heading.clone(), ..chart.text_row("", chart.axis.labels(origin)) };
    let mut folds: Vec<_> = chart.axis.slices.iter().enumerate().filter(|(_, slice)| slice.is_fold).collect();
    folds.shared_sort_by_key(|(_, slice)| Reverse(slice.end.ms_since(slice.start)));
    let folds =
        folds.into_iter().map(|(column, slice)| (column, format!("┆{}", rough(slice.end.ms_since(slice.start)))));
    let turns = timeline
        .turns
        .iter()
        .filter_map(|(number, turn)| Some((chart.axis.column(turn.span.start?), number.to_string())));
    let notes = [chart.text_row("idle", folds.collect()), chart.text_row("turn", turns.collect())];
    let mut rows: Vec<Row> = tree.iter().zip(names).map(|(branch, name)| chart.agent_row(branch.lane, name)).collect();
    let agent_rows = rows.len();
    rows.extend(chart.job_row());
    let legend = legend(&rows, look);
    rows.extend(hosts.into_iter().map(|(name, requests)| chart.host_row(name, &requests)));
    let host_legend = host_legend(&rows[agent_rows..], !timeline.activity.hosts.is_empty(), look);

    let notes = notes.into_iter().filter(|row| row.marks.iter().any(|mark| *mark != BLANK));
    let foot = (rows.len() > TALL).then(ruler);
    let line = |row: Row| {
        let runs = row.marks.chunk_by(|a, b| a.1 == b.1);
        let plot: String =
            runs.map(|run| look.paint(run[0].1, &run.iter().map(|mark| mark.0).collect::<String>())).collect();
        let figures = if figures_width > 0 {
            format!("{:>figures_width$}", width::fit(&row.figures, figures_width - 1))
        } else {
            String::new()
        };
        format!("{} {plot}{figures}", width::pad(&row.label, label_width)).trim_end().to_owned() + "\n"
    };
    let lines: String = [ruler()].into_iter().chain(notes).chain(rows).chain(foot).map(line).collect();
    Some(format!("{lines}\n{}", flow(legend.into_iter().chain(host_legend), look.width)))
}

fn figures(first: &str, second: &str) -> String {
    format!("{first}{second:>FIGURE_WIDTH$}")
}

fn tree_labels(tree: &[Branch<'_, '_>], timeline: &Timeline<'_>) -> Vec<String> {
    // Whether each ancestor was its parent's last child.
    let mut closed = Vec::new();
    let label = |branch: &Branch<'_, '_>| {
        closed.truncate(branch.depth.saturating_sub(1));
        let stems: String = closed.iter().take(DEEPEST - 1).map(|is_last| if *is_last { "  " } else { "│ " }).collect();
        closed.push(branch.is_last);
        let twig = if branch.depth == 0 {
            ""
        } else if branch.is_last {
            "└ "
        } else {
            "├ "
        };
        format!("{stems}{twig}{}", inert::line(agent_name(timeline.index, branch.lane.number)))
    };
    tree.iter().map(label).collect()
}

/// The requests to each host, busiest first.
fn host_groups(hosts: &[Host]) -> Vec<(String, Vec<&Host>)> {
    let mut by_name: BTreeMap<&str, Vec<&Host>> = BTreeMap::new();
    hosts.iter().for_each(|host| by_name.entry(&host.host).or_default().push(host));
    let mut groups: Vec<_> = sorted_names(by_name.keys().copied())
        .into_iter()
        .map(|name| (inert::line(name).into_owned(), by_name[name].clone()))
        .collect();
    groups.shared_sort_by_key(|(_, requests)| Reverse(requests.len()));
    if groups.len() > HOST_ROWS {
        let others = groups.split_off(HOST_ROWS - 1);
        groups.push((counted(others.len(), "other host"), others.into_iter().flat_map(|(_, all)| all).collect()));
    }
    groups
}

impl Chart<'_, '_> {
    fn blank(&self) -> Vec<Mark> {
        self.axis.slices.iter().map(|slice| if slice.is_fold { FOLD } else { BLANK }).collect()
    }

    /// The columns of a span that are no folds.
    fn columns(&self, span: Span) -> impl Iterator<Item = usize> {
        let columns = span.bounds().into_iter().flat_map(|(start, end)| self.axis.columns(start, end));
        columns.filter(|column| !self.axis.slices[*column].is_fold)
    }

    /// Writes each text from its column on, unless it would touch one that came earlier in the list.
    fn text_row(&self, label: &str, texts: Vec<(usize, String)>) -> Row {
        let mut marks = vec![BLANK; self.axis.slices.len()];
        for (column, text) in texts {
            let end = column + text.chars().count();
            let mut around = marks.iter().take(end + 1).skip(column.saturating_sub(1));
            if around.all(|mark| *mark == BLANK)
                && let Some(place) = marks.get_mut(column..end)
            {
                place.iter_mut().zip(text.chars()).for_each(|(mark, c)| *mark = Mark(c, DIM));
            }
        }
        Row { label: label.to_owned(), marks, figures: String::new() }
    }

    fn agent_row(&self, lane: &Lane<'_>, label: String) -> Row {
        let timeline = self.timeline;
        let mut marks = self.blank();
        let calls = || timeline.calls.iter().filter(|call| call.agent == lane.number);
        let figures = if timeline.index.is_timed() {
            let lost = calls().filter(|call| call.span.lost).flat_map(|call| self.columns(call.span));
            lost.for_each(|column| marks[column] = Mark::of(State::Unknown));
            self.draw_states(lane, &mut marks);
            let times = StateTimes::of(timeline.stretches(lane));
            figures(&human::duration(times[State::Model]), &human::duration(times[State::Tools]))
        } else {
            calls().flat_map(|call| self.columns(Span::new(call.at, call.at))).for_each(|column| marks[column] = CALL);
            counted(calls().count(), "call")
        };
        let drawn = |mark: &Mark| ![BLANK, FOLD].contains(mark);
        let first = marks.iter().position(drawn);
        let last = marks.iter().rposition(drawn);
        let shown =
            |at: Option<Time>| at.filter(|at| timeline.window.contains(Some(*at))).map(|at| self.axis.column(at));
        let own_compactions =
            timeline.compactions.iter().filter(|it| timeline.index.placements.of(it.event).agent == lane.number);
        for column in own_compactions.filter_map(|compaction| shown(compaction.at)) {
            marks[column] = COMPACTION;
        }
        // Both marks step aside, so that they never hide a short life.
        let spawn = shown(lane.spawned_at)
            .and_then(|column| first.map_or(Some(column), |first| Some(first.checked_sub(1)?.min(column))));
        let returns = timeline
            .activity
            .returns
            .iter()
            .filter(|back| back.agent == lane.number && Some(back.into) == lane.agent.parent);
        let returns =
            returns.filter_map(|back| shown(back.at)).map(|column| column + usize::from(Some(column) == last));
        for (column, mark) in spawn.map(|column| (column, SPAWN)).into_iter().chain(returns.map(|at| (at, RETURN))) {
            let column = column.min(marks.len() - 1);
            marks[column] = mark;
        }
        Row { label, marks, figures }
    }

    /// A column shows the state that fills most of it, but any work before a wait for the user.
    fn draw_states(&self, lane: &Lane<'_>, marks: &mut [Mark]) {
        let mut shares = vec![[0; State::ALL.len()]; marks.len()];
        for stretch in self.timeline.stretches(lane) {
            for column in self.columns(Span::new(Some(stretch.start), Some(stretch.end))) {
                let slice = self.axis.slices[column];
                shares[column][stretch.state as usize] +=
                    1 + stretch.end.min(slice.end).ms_since(stretch.start.max(slice.start));
            }
        }
        for (mark, shares) in marks.iter_mut().zip(shares) {
            let present = State::ALL.into_iter().zip(shares).filter(|(_, share)| *share > 0);
            let largest = present.rev().max_by_key(|(state, share)| (*state != State::User, *share));
            *mark = largest.map_or(*mark, |(state, _)| Mark::of(state));
        }
    }

    fn job_row(&self) -> Option<Row> {
        let jobs = &self.timeline.activity.jobs;
        let mut marks = self.blank();
        jobs.iter().flat_map(|job| self.columns(job.span)).for_each(|column| marks[column] = JOB);
        (!jobs.is_empty()).then(|| Row { label: "jobs".to_owned(), marks, figures: counted(jobs.len(), "job") })
    }

    /// A column's height is the most requests that were in flight at once.
    fn host_row(&self, label: String, requests: &[&Host]) -> Row {
        let sorted = |edge: fn(&Span) -> Option<Time>| {
            let mut edges: Vec<Time> = requests.iter().filter_map(|request| edge(&request.span)).collect();
            edges.shared_sort();
            edges
        };
        let starts = sorted(|span| span.start);
        let ends = sorted(|span| span.end);
        let mut marks = self.blank();
        let in_flight =
            |at| starts.partition_point(|start| *start <= at).saturating_sub(ends.partition_point(|end| *end <= at));
        let mut peaks = vec![0; marks.len()];
        for request in requests {
            for column in self.columns(request.span) {
                let at = request.span.start.max(Some(self.axis.slices[column].start));
                peaks[column] = at.map_or(1, in_flight).max(peaks[column]).clamp(1, HEIGHTS.len());
                marks[column] = Mark(HEIGHTS[peaks[column] - 1], AnsiColor::Cyan.on_default());
            }
        }
        let failures: Vec<_> = requests.iter().filter(|request| request.error).collect();
        let ends = failures.iter().flat_map(|request| self.columns(Span::new(request.span.end, request.span.end)));
        ends.for_each(|column| marks[column] = FAILURE);
        let figures = match failures.len() {
            0 => counted(requests.len(), "request"),
            failed => format!("{failed} of {} failed", requests.len()),
        };
        Row { label, marks, figures }
    }
}

/// An entry of the legend, and its width.
type Entry = (String, usize);

fn entry(Mark(c, style): Mark, meaning: &str, look: &Look) -> Entry {
    (format!("{} {meaning}", look.paint(style, &c.to_string())), meaning.width() + 2)
}

/// Explains the marks that the rows use.
fn legend(rows: &[Row], look: &Look) -> Vec<Entry> {
    let others = [
        (CALL, "call"),
        (SPAWN, "spawned"),
        (RETURN, "returned"),
        (COMPACTION, "compacted"),
        (JOB, "background job"),
        (FOLD, "idle, folded"),
    ];
    let meanings = State::ALL.into_iter().map(|state| (Mark::of(state), look_of(state).label)).chain(others);
    let used = meanings.filter(|(mark, _)| rows.iter().any(|row| row.marks.contains(mark)));
    used.map(|(mark, meaning)| entry(mark, meaning, look)).collect()
}

fn host_legend(rows: &[Row], has_hosts: bool, look: &Look) -> Vec<Entry> {
    let heights = has_hosts.then(|| entry(Mark(HEIGHTS[0], AnsiColor::Cyan.on_default()), "requests in flight", look));
    let failures = rows.iter().any(|row| row.marks.contains(&FAILURE)).then(|| entry(FAILURE, "failed", look));
    heights.into_iter().chain(failures).collect()
}

fn flow(entries: impl Iterator<Item = Entry>, width: usize) -> String {
    let mut text = String::new();
    let mut used = 0;
    for (entry, length) in entries {
        let gap = if used == 0 {
            ""
        } else if used + 2 + length > width {
            "\n"
        } else {
            "  "
        };
        used = if gap == "  " { used + 2 + length } else { length };
        text.extend([gap, &entry]);
    }
    text + "\n"
}
