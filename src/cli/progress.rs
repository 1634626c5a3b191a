//! A progress bar on standard error, shown only on a terminal and only once work has taken a while.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::archive::Progress;

const PATIENCE: Duration = Duration::from_millis(300);

pub struct Bar {
    bar: ProgressBar,
    began: Instant,
    is_due: AtomicBool,
}

impl Bar {
    pub fn new() -> Bar {
        Bar { bar: ProgressBar::hidden(), began: Instant::now(), is_due: AtomicBool::new(true) }
    }

    /// Takes the bar off the screen, until the next scan or load has some progress to show.
    pub fn clear(&self) {
        self.is_due.store(false, Ordering::Relaxed);
        self.bar.finish_and_clear();
        self.bar.set_draw_target(ProgressDrawTarget::hidden());
    }
}

impl Progress for Bar {
    fn start(&self, stage: &'static str, bytes: u64) {
        self.bar.reset();
        self.bar.set_length(bytes);
        self.bar.set_message(stage);
        self.is_due.store(true, Ordering::Relaxed);
    }

    fn advance(&self, bytes: u64) {
        if self.began.elapsed() > PATIENCE && self.is_due.swap(false, Ordering::Relaxed) {
            let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left");
            self.bar.set_style(style.expect("a valid template"));
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        self.bar.inc(bytes);
    }
}
