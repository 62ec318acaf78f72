//! Several ways to one server, some of which may never answer.

use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;

use crate::Error;

/// Gives the first success, or else the failures in the order of the attempts. Each attempt begins
/// once another has failed, or the one before has had its head start. A failure that `is_final`
/// ends them all, and is the only one given.
pub(crate) async fn first_success<T>(
    attempts: impl IntoIterator<Item = impl Future<Output = Result<T, Error>>>,
    head_start: Duration,
    is_final: impl Fn(usize, &Error) -> bool,
) -> Result<T, Vec<Error>> {
    let mut waiting = attempts.into_iter().enumerate();
    let (mut running, mut failures) = (FuturesUnordered::new(), Vec::new());
    loop {
        let next = waiting.next();
        let has_begun_another = next.is_some();
        running.extend(next.map(|(place, attempt)| async move { (place, attempt.await) }));
        let ended = match has_begun_another {
            true => tokio::time::timeout(head_start, running.next()).await,
            false => Ok(running.next().await),
        };
        match ended {
            Ok(Some((_, Ok(value)))) => return Ok(value),
            Ok(Some((place, Err(error)))) if is_final(place, &error) => return Err(vec![error]),
            Ok(Some((place, Err(error)))) => failures.push((place, error)),
            Ok(None) => break,
            Err(_head_start_is_over) => {}
        }
    }
    failures.sort_by_key(|(place, _)| *place);
    Err(failures.into_iter().map(|(_, error)| error).collect())
}
