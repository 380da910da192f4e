use std::collections::BTreeMap;
use std::sync::Mutex;

use prefrank::Result;

/// Takes the results of work, in order.
pub(super) type Sink<'a, T> = &'a mut (dyn FnMut(T) -> Result<()> + Send);

/// Draws jobs from `next` one at a time, does them on every thread, and hands the results to
/// `sink` in the order drawn. The error returned is the first in that order.
pub(super) fn run<J, T: Send>(
    next: impl FnMut() -> Result<Option<J>> + Send,
    work: impl Fn(J) -> Result<T> + Sync,
    sink: Sink<T>,
) -> Result<()> {
    // `None` once the jobs have run out or one has failed.
    let source = Mutex::new(Some((0_usize, next)));
    let results = Mutex::new((0_usize, BTreeMap::new(), sink, Ok(())));
    let draw = || {
        let mut source = source.lock().ok()?;
        let (drawn, next) = source.as_mut()?;
        let job = next().transpose().map(|job| (*drawn, job));
        *drawn += 1;
        if !matches!(job, Some((_, Ok(_)))) {
            *source = None;
        }
        job
    };
    let worker = || {
        while let Some((number, job)) = draw() {
            let result = job.and_then(&work);
            let Ok(mut results) = results.lock() else { return };
            let (done, waiting, sink, outcome) = &mut *results;
            waiting.insert(number, result);
            while let Some(result) = waiting.remove(done).filter(|_| outcome.is_ok()) {
                *outcome = result.and_then(&mut **sink);
                *done += 1;
            }
            if outcome.is_err()
                && let Ok(mut source) = source.lock()
            {
                *source = None;
            }
        }
    };
    rayon::scope(|scope| {
        (1..rayon::current_num_threads()).for_each(|_| scope.spawn(|_| worker()));
        worker();
    });
    results.into_inner().expect("the scope has passed on any panic").3
}
