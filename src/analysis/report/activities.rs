//! What a report takes from the sessions' activity.

use jiff::tz::TimeZone;

use super::LISTED;
use crate::analysis::dimension::{Dimension, Grouping};
use crate::analysis::examples::{RunExamples, SpendExamples};
use crate::analysis::filter::Filter;
use crate::analysis::findings::Evidence;
use crate::analysis::pricing::Prices;
use crate::analysis::spend::{Attribution, Shares};
use crate::analysis::states::StateTimes;
use crate::analysis::summary::Groups;
use crate::analysis::time;
use crate::analysis::tools::ToolUse;
use crate::session::{Name, Session, SessionIndex, Time, Window};

/// What a report is about.
pub struct Brief<'a> {
    pub filter: &'a Filter,
    /// The same filter for the period before.
    pub earlier: Option<Filter>,
    pub prices: &'a Prices,
    pub zone: &'a TimeZone,
    pub by_agent: Grouping<'a>,
    pub by_cause: Grouping<'a>,
    pub by_target: Grouping<'a>,
    pub by_error: Grouping<'a>,
    /// The levels of the flame graph.
    pub by_stack: Grouping<'a>,
    pub ungrouped: Grouping<'a>,
    /// When each folder was last active, in the window or out of it.
    pub last_active: Vec<(Name, Option<Time>)>,
    /// Whether to keep the examples and the recurring errors, which only a site shows.
    pub keeps_examples: bool,
}

impl<'a> Brief<'a> {
    /// `stack` starts with the cause.
    pub fn new(
        filter: &'a Filter,
        previous: Option<Window>,
        prices: &'a Prices,
        zone: &'a TimeZone,
        stack: &[Dimension],
        last_active: Vec<(Name, Option<Time>)>,
    ) -> Self {
        let by = |dimensions: &[Dimension]| Grouping::new(dimensions, zone);
        let earlier = previous.map(|window| Filter { window, ..filter.clone() });
        Brief {
            filter,
            earlier,
            prices,
            zone,
            by_agent: by(&[Dimension::Agent]),
            by_cause: by(&[Dimension::Cause]),
            by_target: by(&[Dimension::Target]),
            by_error: by(&[Dimension::Error]),
            by_stack: by(stack),
            ungrouped: by(&[]),
            last_active,
            keeps_examples: false,
        }
    }

    /// The sessions whose activity is needed: those of the window, and those that spent in it or in the period before.
    pub fn sessions_to_read<'s>(&self, sessions: &'s [SessionIndex]) -> Vec<&'s SessionIndex> {
        let has_spent = |session: &&SessionIndex| {
            [self.filter].into_iter().chain(&self.earlier).any(|filter| filter.calls(session).next().is_some())
        };
        let others = sessions.iter().filter(|session| !self.filter.admits_whole(session)).filter(has_spent);
        self.filter.whole_sessions(sessions).into_iter().chain(others).collect()
    }
}

#[derive(Default)]
pub struct Activities<'a> {
    pub(super) time: Groups<'a, StateTimes>,
    pub(super) tools: ToolUse<'a>,
    pub(super) shares: Shares<'a>,
    pub(super) earlier_shares: Shares<'a>,
    pub(super) evidence: Evidence<'a>,
    pub(super) errors: ToolUse<'a>,
    pub(super) run_examples: RunExamples<'a>,
    pub(super) spend_examples: SpendExamples<'a>,
}

impl<'a> Activities<'a> {
    pub fn of(session: &Session<'a>, brief: &Brief<'_>) -> Self {
        let Brief { filter, prices, .. } = brief;
        let mut activities = Activities { tools: ToolUse::keeping(LISTED), ..Activities::default() };
        if filter.admits_whole(session.index) {
            activities.time = time::split(session, filter, &brief.by_agent);
            activities.tools = ToolUse::of(session, filter, &brief.by_target, LISTED);
            if brief.keeps_examples {
                activities.errors = ToolUse::of(session, filter, &brief.by_error, 0);
                activities.run_examples = RunExamples::of(session, filter);
            }
        }
        let attribute = |filter: &Filter, is_itemised: bool| {
            let attribute = if is_itemised { Attribution::itemised } else { Attribution::new };
            filter.calls(session.index).next().map(|_| attribute(session, filter, &brief.ungrouped, prices))
        };
        if let Some(attribution) = attribute(filter, brief.keeps_examples) {
            if brief.keeps_examples {
                activities.spend_examples = SpendExamples::of(&attribution, &session.activity, filter, prices);
            }
            activities.evidence = Evidence::of(session, &attribution, filter, prices);
            activities.shares = attribution.shares.reduced_to(&brief.by_stack.dimensions);
        }
        if let Some(attribution) = brief.earlier.as_ref().and_then(|earlier| attribute(earlier, false)) {
            activities.earlier_shares = attribution.shares.reduced_to(&[]);
        }
        activities
    }

    pub fn merged(self, other: Self) -> Self {
        Activities {
            time: self.time.merged(other.time),
            tools: self.tools.merged(other.tools),
            shares: self.shares.merged(other.shares),
            earlier_shares: self.earlier_shares.merged(other.earlier_shares),
            evidence: self.evidence.merged(other.evidence),
            errors: self.errors.merged(other.errors),
            run_examples: self.run_examples.merged(other.run_examples),
            spend_examples: self.spend_examples.merged(other.spend_examples),
        }
    }
}
