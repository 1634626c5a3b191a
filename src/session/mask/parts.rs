//! Masks every string of the model, and only then cuts those that are kept short.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::withheld::withhold;
use super::{Mask, stand_for, tags};
use crate::session::text::{headline, prefix, suffix};
use crate::session::{
    Activity, Body, Change, Changes, Commit, Diagnostics, EventSummary, Gauge, Header, Hit, Item, Labels, LimitSign,
    Name, Problem, Role, SessionIndex, Sighting, Text, Tool,
};

/// The length of an outline's preview, in characters.
const PREVIEW_CHARS: usize = 200;

/// The names in a header that rows go by.
pub fn names(header: &Header) -> impl Iterator<Item = &str> {
    let own = [&header.folder, &header.project, &header.repo].into_iter().flatten();
    let of_calls =
        header.labels.iter().flat_map(|labels| labels.provider.iter().chain(&labels.folder).chain([&labels.model]));
    own.chain([&header.agent]).chain(of_calls).map(|name| &**name)
}

impl Mask {
    /// The length of the tag that a masked id ends in.
    pub const ID_TAG_CHARS: usize = 13;

    pub fn name(&self, name: &mut Name) {
        if let Cow::Owned(masked) = self.label(name) {
            *name = stand_for(masked, name);
        }
    }

    /// Ids must stay apart, so a masked one ends in a few digits of its own.
    pub fn id(&self, id: &mut Name) {
        if let Cow::Owned(masked) = self.text(id) {
            let tag = format!("~{:016x}", tags::salted(id));
            *id = stand_for(masked + &tag[..Self::ID_TAG_CHARS], id);
        }
    }

    pub fn whole(&self, text: &mut Text) {
        if let Cow::Owned(masked) = self.text(text) {
            *text = text.shown_as(masked.into());
        }
    }

    /// A file, a command or an address. Those that differ still look different.
    fn argument(&self, argument: &mut Text) {
        if let Cow::Owned(masked) = self.label(argument) {
            *argument = argument.shown_as(masked.into());
        }
    }

    /// A file, a program or a host, which is also the name of a row.
    fn target(&self, target: &mut Text) {
        if let Cow::Owned(masked) = self.label(target) {
            *target = target.shown_as(stand_for(masked, target));
        }
    }

    fn headline(&self, text: &Text) -> Option<Text> {
        let line = Text::stand_in(&headline(text)?);
        match self.text(text) {
            Cow::Borrowed(_) => Some(line),
            Cow::Owned(masked) => Some(line.shown_as(headline(&masked)?.into())),
        }
    }

    /// Every index passes through here once, masked or not, since this is where its title is cut.
    pub fn index(&self, index: &mut SessionIndex) {
        if self.withholds_text {
            withhold(index);
        }
        index.title = index.title.as_ref().and_then(|title| self.headline(title));
        for agent in &mut index.agents {
            agent.label = self.headline(&agent.label).unwrap_or_default();
        }
        if !self.is_on() {
            return;
        }
        self.id(&mut index.id);
        self.name(&mut index.agent);
        let names = [&mut index.project, &mut index.repo, &mut index.device, &mut index.platform, &mut index.folder];
        names.into_iter().flatten().for_each(|name| self.name(name));
        for agent in &mut index.agents {
            [&mut agent.id].into_iter().chain(&mut agent.spawn_tool).for_each(|id| self.id(id));
            agent.kind.iter_mut().for_each(|kind| self.name(kind));
        }
        index.turns.iter_mut().flat_map(|turn| &mut turn.skill).for_each(|skill| self.name(skill));
        let mut masked: HashMap<Arc<Labels>, Arc<Labels>> = HashMap::default();
        for call in &mut index.calls {
            call.labels = masked.entry(call.labels.clone()).or_insert_with(|| self.labels(&call.labels)).clone();
            call.other_cost.iter_mut().for_each(|cost| self.name(&mut cost.0));
        }
        for LimitSign::Gauge(Gauge { limit, .. }) | LimitSign::Hit(Hit { limit, .. }) in &mut index.limit_signs {
            limit.id.iter_mut().chain(&mut limit.model).for_each(|name| self.name(name));
        }
        for note in &mut index.notes {
            if let Cow::Owned(masked) = self.label(note) {
                *note = stand_for(masked, note).to_string();
            }
        }
    }

    fn labels(&self, labels: &Labels) -> Arc<Labels> {
        let mut masked = labels.clone();
        if self.withholds_text {
            masked.branch = None;
            masked.device = None;
        }
        let Labels { model, provider, tier, region, branch, device, folder, version } = &mut masked;
        let optional = [provider, tier, region, branch, device, folder, version];
        optional.into_iter().flatten().chain([model]).for_each(|name| self.name(name));
        Arc::new(masked)
    }

    pub fn activity(&self, activity: &mut Activity) {
        let Activity {
            tools,
            steps,
            jobs,
            hosts,
            failures,
            pull_requests,
            opened_requests,
            commits,
            items,
            additions,
            context,
            returns: _,
            interludes: _,
        } = activity;
        for failure in failures {
            failure.message = failure.message.as_ref().and_then(|message| self.headline(message));
        }
        if !self.is_on() {
            return;
        }
        tools.iter_mut().chain(steps).for_each(|tool| self.tool(tool));
        items.iter_mut().for_each(|item| self.item(item));
        for label in context.iter_mut().flatten().map(|entry| &mut entry.label) {
            label.tool.iter_mut().for_each(|tool| self.name(tool));
            label.target.iter_mut().for_each(|target| self.target(target));
        }
        for job in jobs {
            self.id(&mut job.id);
            self.id(&mut job.tool_id);
            job.label.iter_mut().for_each(|label| self.whole(label));
        }
        for host in hosts {
            self.name(&mut host.host);
            if let Some(denial) = &mut host.denial {
                denial.method.iter_mut().for_each(|method| self.name(method));
                denial.path.iter_mut().chain(&mut denial.reason).for_each(|text| self.whole(text));
            }
        }
        for Commit { folder, subject, logged_subject, hash, branch, .. } in commits {
            [folder, subject, logged_subject, hash, branch].into_iter().flatten().for_each(|text| self.whole(text));
        }
        opened_requests.iter_mut().for_each(|(_, address)| self.target(address));
        let targets = additions.iter_mut().flat_map(|addition| &mut addition.target);
        targets.chain(pull_requests).for_each(|target| self.target(target));
    }

    pub fn changes(&self, Changes { edits, commits, requests }: &mut Changes) {
        let of_commits = commits.iter_mut().flat_map(|command| [&mut command.folder, &mut command.hash]).flatten();
        let paths = edits.iter_mut().map(|edit| &mut edit.path);
        for text in paths.chain(of_commits).chain(requests.iter_mut().map(|(_, address)| address)) {
            // Commits are linked by the text as it was written, so it cannot be left out.
            if self.withholds_text {
                *text = text.shown_as("(withheld)".into());
            } else if self.is_on() {
                self.target(text);
            }
        }
    }

    pub fn sightings(&self, sightings: &mut [Sighting]) {
        for sighting in sightings {
            sighting.name.take_if(|_| self.withholds_text);
            sighting.name.iter_mut().for_each(|name| self.name(name));
        }
    }

    fn tool(&self, tool: &mut Tool) {
        [&mut tool.id].into_iter().chain(&mut tool.within).for_each(|id| self.id(id));
        self.name(&mut tool.name);
        tool.folder.iter_mut().for_each(|folder| self.name(folder));
        tool.argument.iter_mut().for_each(|argument| self.argument(argument));
        tool.target.iter_mut().chain(&mut tool.error).for_each(|target| self.target(target));
        for edit in &mut tool.edits {
            self.argument(&mut edit.path);
            match &mut edit.change {
                Some(Change::Patch(patch)) => self.whole(patch),
                Some(Change::Replacement { before, after }) => {
                    [before, after].into_iter().for_each(|text| self.whole(text))
                }
                None => {}
            }
        }
    }

    fn item(&self, item: &mut Item) {
        item.place.model.iter_mut().for_each(|model| self.name(model));
        item.plain.iter_mut().for_each(|text| self.whole(text));
        item.reports.iter_mut().flat_map(|report| &mut report.started_by).for_each(|id| self.id(id));
        item.output_mut().into_iter().for_each(|output| self.whole(&mut output.text));
        match &mut item.body {
            Body::Message { role, text, .. } => {
                if let Role::Other(name) = role {
                    self.name(name);
                }
                self.whole(text);
            }
            Body::Text(text) | Body::Error(text) => self.whole(text),
            Body::ToolCall { id, name, input, .. } => {
                self.id(id);
                self.name(name);
                input.iter_mut().for_each(|input| self.whole(input));
            }
            Body::ToolResult { id, .. } => id.iter_mut().for_each(|id| self.id(id)),
            Body::Compaction { request, .. } => request.iter_mut().for_each(|request| self.whole(request)),
        }
    }

    /// Cuts its text to a preview, too.
    pub fn summary(&self, mut summary: EventSummary) -> EventSummary {
        let cut = if summary.previews_end { suffix } else { prefix };
        summary.preview = summary.preview.map(|text| Text::stand_in(cut(&self.text(&text), PREVIEW_CHARS)));
        summary.kind = self.text(&summary.kind).into_owned();
        summary.model.iter_mut().for_each(|model| self.name(model));
        summary
    }

    pub fn path(&self, path: &Name) -> Name {
        if self.withholds_text {
            return format!("file {:06x}", xxh3_64(path.as_bytes()) >> 40).into();
        }
        let mut path = path.clone();
        self.name(&mut path);
        path
    }

    pub fn problem(&self, problem: Problem) -> Problem {
        let message = if self.withholds_text {
            problem.kind.name().replace('_', " ")
        } else {
            self.text(&problem.message).into_owned()
        };
        Problem { path: self.path(&problem.path), message, ..problem }
    }

    pub fn diagnostics(&self, diagnostics: &mut Diagnostics) {
        if !self.is_on() {
            return;
        }
        // Two paths can get one hash, so the damaged files are counted first.
        let damaged_files = diagnostics.damaged_files();
        diagnostics.problems = diagnostics.problems.drain(..).map(|problem| self.problem(problem)).collect();
        diagnostics.dropped_damage = diagnostics.dropped_damage.iter().map(|path| self.path(path)).collect();
        diagnostics.merged_damaged_files = damaged_files - diagnostics.damaged_files();
        let files = diagnostics.other_files.iter_mut().chain(&mut diagnostics.sidecar_files);
        files.for_each(|path| *path = self.path(path));
        diagnostics.notes.iter_mut().for_each(|note| *note = self.text(note).into_owned());
        for tally in diagnostics.formats.values_mut() {
            for (kind, records) in std::mem::take(&mut tally.unknown_types) {
                let shown = if self.withholds_text { "(withheld)".into() } else { self.label(&kind) };
                *tally.unknown_types.entry(shown.into_owned()).or_default() += records;
            }
        }
    }
}
