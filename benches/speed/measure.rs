//! Runs two pieces of work in turn, and prints the median of their ratios as a row of a Markdown table.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use wait4::Wait4;

use crate::floor;

struct Sample {
    seconds: f64,
    busy_cores: f64,
    peak_mib: f64,
}

pub struct Work {
    name: String,
    run: Box<dyn FnMut() -> Result<Sample>>,
    most_mib: Option<f64>,
}

impl Work {
    pub fn of(name: &str, mut command: Command) -> Work {
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let run = move || {
            let start = Instant::now();
            let ended = command.spawn()?.wait4()?;
            let seconds = start.elapsed().as_secs_f64();
            // A search that finds nothing exits with 1.
            ensure!(matches!(ended.status.code(), Some(0 | 1)), "{command:?} ended with {}", ended.status);
            let busy_cores = (ended.rusage.utime + ended.rusage.stime).as_secs_f64() / seconds;
            Ok(Sample { seconds, busy_cores, peak_mib: ended.rusage.maxrss as f64 / f64::from(1 << 20) })
        };
        Work { name: name.to_owned(), run: Box::new(run), most_mib: None }
    }

    pub fn within_mib(self, most: f64) -> Work {
        Work { most_mib: Some(most), ..self }
    }

    /// The removal of the file or folder is not timed.
    pub fn after_removing(mut self, path: PathBuf) -> Work {
        let run = move || {
            std::fs::remove_file(&path).or_else(|_| std::fs::remove_dir_all(&path)).ok();
            (self.run)()
        };
        Work { run: Box::new(run), ..self }
    }

    /// The work is run once, and its time counted `factor` times.
    pub fn times(mut self, factor: u8) -> Work {
        let name = format!("{factor} times {}", self.name);
        let run = move || (self.run)().map(|own| Sample { seconds: own.seconds * f64::from(factor), ..own });
        Work { name, run: Box::new(run), most_mib: None }
    }

    pub fn plus(mut self, mut other: Work) -> Work {
        let name = format!("{}, plus {}", self.name, other.name);
        let run = move || {
            let own = (self.run)()?;
            Ok(Sample { seconds: own.seconds + (other.run)()?.seconds, ..own })
        };
        Work { name, run: Box::new(run), most_mib: None }
    }

    /// What a whole command on a small file may take: two starts of the program, and inflating the file.
    pub fn allowance(version: Command, file: PathBuf) -> Work {
        let mut version = Work::of("", version);
        let run = move || {
            let (started, start) = ((version.run)()?, Instant::now());
            floor::inflate_file(&file)?;
            Ok(Sample { seconds: 2.0 * started.seconds + start.elapsed().as_secs_f64(), ..started })
        };
        Work { name: "twice `--version`, plus inflating it".to_owned(), run: Box::new(run), most_mib: None }
    }
}

pub struct Table {
    rounds: usize,
}

impl Table {
    /// Prints the head.
    pub fn new(rounds: usize) -> Table {
        println!("| Work | Against | Ratio | Limit | Milliseconds | Cores busy | Peak MiB |");
        println!("|---|---|--:|--:|--:|--:|--:|");
        Table { rounds }
    }

    /// Short work needs more rounds for a steady median.
    pub fn repeated(&self, times: usize) -> Table {
        Table { rounds: self.rounds * times }
    }

    pub fn compare(&self, mut work: Work, mut reference: Work, limit: Option<f64>) -> Result<()> {
        let rounds = (0..=self.rounds).map(|_| Ok(((work.run)()?, (reference.run)()?)));
        // The first round only fills the page cache.
        let rounds = &rounds.collect::<Result<Vec<_>>>()?[1..];
        let median = |of: &dyn Fn(&(Sample, Sample)) -> f64| {
            let mut values: Vec<f64> = rounds.iter().map(of).collect();
            values.sort_by(f64::total_cmp);
            values[values.len() / 2]
        };
        let both = |of: fn(&Sample) -> f64| {
            let shown = |value: f64| format!("{value:.*}", usize::from(value < 10.0));
            format!("{} / {}", shown(median(&|(work, _)| of(work))), shown(median(&|(_, reference)| of(reference))))
        };
        let ratio = median(&|(work, reference)| work.seconds / reference.seconds);
        let judged = |found: f64, limit: f64, unit: &str| {
            format!("{limit}{unit}{}", if found > limit { ", **missed**" } else { "" })
        };
        let of_memory = work.most_mib.map(|most| judged(median(&|(work, _)| work.peak_mib), most, " MiB"));
        let limits: Vec<String> = limit.map(|limit| judged(ratio, limit, "")).into_iter().chain(of_memory).collect();
        println!(
            "| {} | {} | {ratio:.2} | {} | {} | {} | {} |",
            work.name,
            reference.name,
            limits.join("; "),
            both(|sample| sample.seconds * 1000.0),
            both(|sample| sample.busy_cores),
            both(|sample| sample.peak_mib),
        );
        Ok(())
    }
}
