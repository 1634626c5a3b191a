//! Runs the real binary, as a user would. Expected values come from the counting rules, not from its output.

mod build;
mod harness;

mod claude_counting;
mod claude_timeline;
mod codex;
mod input;
mod output;
mod pricing;
mod real;
mod selecting;
