//! Times cases, and prints each at both scales.

use std::time::{Duration, Instant};

use crate::Result;
use crate::figures::percentiles;

const MOST_REPEATS: usize = 7;
/// A case is not repeated once it has taken this long.
const ENOUGH: Duration = Duration::from_millis(200);

/// Each case's name, and its milliseconds at each scale so far.
#[derive(Default)]
pub struct Table(Vec<(String, Vec<f64>)>);

impl Table {
    /// `work` returns a count of what it got, which must be at least `least`.
    pub async fn time(
        &mut self,
        case: &str,
        least: usize,
        mut work: impl AsyncFnMut() -> Result<usize>,
    ) -> Result<()> {
        let (began, mut times) = (Instant::now(), Vec::new());
        while times.is_empty() || (times.len() < MOST_REPEATS && began.elapsed() < ENOUGH) {
            times.push(milliseconds(case, least, work()).await?);
        }
        let [median, _] = percentiles(times);
        self.note(case, median);
        Ok(())
    }

    /// For what is quicker the second time.
    pub async fn time_once(
        &mut self,
        case: &str,
        least: usize,
        work: impl Future<Output = Result<usize>>,
    ) -> Result<()> {
        self.note(case, milliseconds(case, least, work).await?);
        Ok(())
    }

    pub fn print(&self) {
        println!("| Case | 1x, ms | 10x, ms |\n| --- | --: | --: |");
        for (case, times) in &self.0 {
            let cells = times.iter().map(|time| format!(" {time:.1} |"));
            println!("| {case} |{}", String::from_iter(cells));
        }
    }

    pub fn note(&mut self, case: &str, time: f64) {
        match self.0.iter_mut().find(|(name, _)| name == case) {
            Some((_, times)) => times.push(time),
            None => self.0.push((case.to_owned(), vec![time])),
        }
    }
}

async fn milliseconds(
    case: &str,
    least: usize,
    work: impl Future<Output = Result<usize>>,
) -> Result<f64> {
    let began = Instant::now();
    match work.await {
        Ok(count) if count >= least => Ok(began.elapsed().as_secs_f64() * 1000.0),
        Ok(count) => Err(format!("{case}: got {count}, and not {least}").into()),
        Err(error) => Err(format!("{case}: {error}").into()),
    }
}
