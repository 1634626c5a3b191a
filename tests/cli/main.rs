//! Runs the real binary, as a user would. Expected values come from the counting rules, not from its output.

mod build;
#[path = "../generate/mod.rs"]
mod generate;
mod harness;

mod abyss_events;
mod all_formats;
mod browser;
mod catalog;
mod chart;
mod claude_counting;
mod claude_timeline;
mod claude_totals;
mod codex;
mod copilot_cli;
mod cortex_rules;
mod cortex_sample;
mod explaining;
mod exports;
mod findings;
mod gemini_cli;
mod hardening;
mod input;
mod limits;
mod manual;
mod opencode;
mod output;
mod pack;
mod pi;
mod pricing;
mod properties;
mod reading;
mod real;
mod recorded;
mod report;
mod selecting;
mod shared_ids;
mod sharing;
mod showing;
mod site;
mod spend;
mod teammates;
mod teams;
mod telling;
mod undercount;
mod waits;
