//! Puts each of a session's own tool calls before the rules of `risks`.

use foldhash::HashMap;

use super::risks::{Judgement, judge};
use super::secrets;
use crate::session::{Activity, Examined, Item, Risks, SessionIndex, Tool, Verdict, as_written};

/// Inherited history has no tools, so a call is judged only in the session that made it.
pub fn judged<'a>(activity: &'a Activity, project: Option<&str>) -> impl Iterator<Item = (&'a Tool, Judgement)> {
    let own = activity.items.iter().rev().filter(|item| !item.place.is_inherited);
    let items: HashMap<_, &Item> = own.filter_map(|item| Some(((item.place.agent, item.tool_id()?), item))).collect();
    activity
        .operations()
        .map(move |tool| (tool, judge(tool, items.get(&(tool.agent, tool.call_id())).copied(), project)))
}

/// It needs the activity's text, with the tools' whole output.
pub fn examine(index: &SessionIndex, activity: &Activity) -> Risks {
    // The index may be masked already, as a site's is.
    let working_folder = index.checkouts.as_ref().map(|checkouts| &*checkouts.working_folder);
    let examined = judged(activity, working_folder.or(index.project.as_deref().map(as_written))).filter_map(
        |(tool, judgement)| {
            let Judgement { is_command, is_unparsed, .. } = judgement;
            let verdict = Verdict { is_command, is_unparsed, is_flagged: !judgement.risks.is_empty() };
            let call = Examined { agent: tool.agent, event: tool.event, at: tool.started_at(), verdict };
            (is_command || verdict.is_flagged).then_some(call)
        },
    );
    Risks::new(examined, secrets::find(index, activity))
}
