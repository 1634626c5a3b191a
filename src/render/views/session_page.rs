//! A session as a page: its timeline, its spend, its overview and its conversation, or the parts that a command is about.

use maud::{Markup, html};

use super::anchors::Anchors;
use super::commits::page::{CommitPages, SESSION_SECTION};
use super::envelope::Envelope;
use super::trajectory::figures::figures;
use super::{overview, session, spend, timeline, trajectory};
use crate::analysis::cache::misses_in;
use crate::analysis::choice::Choice;
use crate::analysis::dimension::Grouping;
use crate::analysis::examples::SpendExamples;
use crate::analysis::filter::Filter;
use crate::analysis::overview::Overview;
use crate::analysis::pricing::Prices;
use crate::analysis::spend::Attribution;
use crate::analysis::timeline::{Clip, Timeline};
use crate::analysis::trajectory::Trajectory;
use crate::render::write::block::Block;
use crate::render::write::look::Look;
use crate::render::write::{charts, html};
use crate::session::{Session, TurnNo};

const SCRIPTS: &[&str] = &[
    charts::SCRIPT,
    include_str!("trajectory/conversation.js"),
    include_str!("overview/copy.js"),
    include_str!("timeline/scripts/axis.js"),
    include_str!("timeline/scripts/viewport.js"),
    include_str!("timeline/scripts/painter.js"),
    include_str!("timeline/scripts/details.js"),
    include_str!("timeline/scripts/chart.js"),
    include_str!("timeline/scripts/controls.js"),
];

/// What a page shows. Each variant includes the parts of the one before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Parts {
    Conversation,
    Timeline,
    All,
}

pub struct SessionPage<'a> {
    pub parts: Parts,
    pub clip: Clip,
    pub look: &'a Look,
    pub prices: &'a Prices,
    /// In a site, what chooses the calls that its summary pages count.
    pub reported: Option<&'a Filter>,
    /// No other session is on the page.
    pub is_alone: bool,
    /// No text is shortened, however large the page gets.
    pub is_full: bool,
    /// The turns to show. If it is empty, all are shown.
    pub turns: &'a [TurnNo],
    pub choice: Choice,
    /// In a site with clones, the commits that sessions are linked with.
    pub commits: Option<&'a CommitPages<'a>>,
}

pub fn envelope(command: &'static str) -> Envelope {
    Envelope::page(command, SCRIPTS)
}

impl<'a> SessionPage<'a> {
    pub fn whole(look: &'a Look, prices: &'a Prices) -> Self {
        SessionPage {
            parts: Parts::All,
            clip: Clip::default(),
            look,
            prices,
            reported: None,
            is_alone: true,
            is_full: false,
            turns: &[],
            choice: Choice::default(),
            commits: None,
        }
    }

    pub fn render(&self, mut session: Session<'_>) -> String {
        let index = session.index;
        let look = self.look;
        let filter = Filter { window: self.clip.window(index.span), ..Filter::default() };
        let attribute = || Attribution::itemised(&session, &filter, &Grouping::new(&[], &look.zone), self.prices);
        let attribution = (self.parts == Parts::All).then(attribute);
        let spent = attribution.as_ref().map(|it| (it, SpendExamples::of(it, &session.activity, &filter, self.prices)));
        let figures = spent
            .as_ref()
            .map(|(attribution, examples)| figures(&session, attribution, examples, &filter, self.prices, look));
        if !look.has_text {
            session.activity.withhold_text();
        }
        let timeline = (self.parts >= Parts::Timeline).then(|| Timeline::new(spans_of(&mut session), self.clip));
        let trajectory = Trajectory::new(session, filter.window, self.turns, &self.choice);
        let prefix = if self.is_alone { String::new() } else { format!("s{}-", look.number_of(index)) };
        let anchors = Anchors::new(&trajectory, prefix);

        let has_chart = timeline.as_ref().is_some_and(|timeline| timeline.shown().is_some());
        let caveats = if timeline.is_some() { session::caveats(index) } else { session::text_caveats(index) };
        let upper = html! {
            (html::blocks(session::heading(index, filter.window, look), look))
            (html::blocks(self.reported.and_then(|filter| session::reported_part(index, filter, look)), look))
            (html::blocks(caveats.into_iter().map(Block::Note), look))
            @if trajectory.is_partial || !filter.window.is_unbounded() {
                p.card.notice { "This page shows only a part of the session. The figures in its heading are those of the whole." }
            }
            @if self.parts == Parts::All { (contents(&anchors, self.commits.is_some())) }
            @if let Some(timeline) = &timeline { (timeline::page::render(timeline, &anchors, look)) }
            @if let Some((attribution, examples)) = &spent {
                (spend::session::render(attribution, examples, misses_in(index, &filter, self.prices), &anchors, look))
                (self.overview(&trajectory, attribution, &anchors))
            }
        };
        let class = if timeline.is_some() { "session timeline" } else { "session trajectory" };
        let mut page = format!("<article class=\"{class}\">{}", upper.0);
        trajectory::page::write(
            &mut page,
            &trajectory,
            &anchors,
            trajectory::page::Manner { is_full: self.is_full, has_chart, figures: &figures.unwrap_or_default() },
            look,
        );
        page + "</article>\n"
    }

    fn overview(&self, trajectory: &Trajectory<'_>, attribution: &Attribution<'_>, anchors: &Anchors) -> Markup {
        let mut overview = Overview::new(
            trajectory.index,
            &trajectory.activity,
            &trajectory.items,
            trajectory.window,
            &attribution.shares,
        );
        // These are then listed with the session's other commits, and not in the overview too.
        let bought =
            self.commits.map(|it| it.of_session(trajectory.index, &std::mem::take(&mut overview.commits), anchors));
        html! { (overview::page::render(&overview, anchors, self.look)) (bought.unwrap_or_default()) }
    }
}

fn contents(anchors: &Anchors, has_commits: bool) -> Markup {
    let sections = [
        ("timeline", "Timeline"),
        ("spend", "Spend"),
        ("overview", "Overview"),
        (SESSION_SECTION, "Commits"),
        ("conversation", "Conversation"),
    ];
    let sections = sections.into_iter().filter(|(name, _)| has_commits || *name != SESSION_SECTION);
    html! { nav.contents { @for (name, heading) in sections { a href=(anchors.link(name)) { (heading) } } } }
}

/// A copy without the conversation, for a timeline to clip.
fn spans_of<'a>(session: &mut Session<'a>) -> Session<'a> {
    let items = std::mem::take(&mut session.activity.items);
    let activity = session.activity.clone();
    session.activity.items = items;
    Session::new(session.index, activity)
}
