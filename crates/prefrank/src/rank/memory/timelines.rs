//! When each item was shown and liked, by anyone. The older, the coarser.

use foldhash::HashSet;
use rayon::prelude::*;

use super::faded::{Counts, FadedCounts};
use super::keyed::KeyedRows;
use crate::Result;
use crate::data::log::Log;
use crate::math::{Csr, hash};
use crate::rank::inputs::EncodedLog;
use crate::rank::lists::{UserLog, all_lists};
use crate::store::{Reader, Writer};

/// A span of time holds at most this part of the lists since it, or of a horizon's.
const PARTS_OF_AGE: u64 = 16;
const PARTS_OF_HORIZON: f32 = 256.0;

/// The end of a span of time.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Tick {
    time: i64,
    /// All lists up to it.
    lists: u64,
}

#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct TickCounts {
    tick: u32,
    counts: Counts,
}

#[derive(Clone, Debug, Default)]
pub(in crate::rank) struct ItemTimelines {
    ticks: Vec<Tick>,
    /// By tick.
    items: KeyedRows<TickCounts>,
}

/// The counts of each shown item of a log, from strictly before its list.
pub(in crate::rank) struct Lately {
    counts: Vec<FadedCounts>,
    /// By the item's first row in its list.
    places: Vec<u32>,
}

impl Lately {
    pub fn of(&self, row: u32) -> &FadedCounts {
        &self.counts[self.places[row as usize] as usize]
    }

    pub(super) fn set(&mut self, row: u32, counts: FadedCounts) {
        self.counts[self.places[row as usize] as usize] = counts;
    }
}

/// A log's showings and likings, on the held ticks and its own later ones.
struct TickedLog {
    ticks: Vec<Tick>,
    /// By item and then by tick, each with its row.
    items: Csr<(TickCounts, u32)>,
}

impl ItemTimelines {
    /// The last time that it holds.
    pub fn end(&self) -> i64 {
        self.ticks.last().map_or(i64::MIN, |tick| tick.time)
    }

    /// The number of lists that it holds.
    pub(super) fn lists(&self) -> u64 {
        self.ticks.last().map_or(0, |tick| tick.lists)
    }

    /// All that it holds of an item.
    pub(super) fn counts(&self, item: u64, pace: f32) -> FadedCounts {
        let mut faded = FadedCounts::default();
        for &TickCounts { tick, counts } in self.items.get(item) {
            faded.fade(self.ticks[tick as usize].lists, pace);
            faded.add(counts);
        }
        faded
    }

    /// `moment` says when a row of some time counts.
    fn ticked(
        &self,
        log: &Log,
        top_grade: f32,
        user_logs: &[UserLog],
        moment: impl Fn(i64) -> i64,
    ) -> TickedLog {
        let liked = || (0..log.len()).filter(|&row| log.is_positive(row));
        let times = all_lists(user_logs)
            .map(|list| (moment(list.time), 1))
            .chain(liked().map(|row| (moment(log.time(row)), 0)));
        let mut times: Vec<(i64, u64)> = times.filter(|&(time, _)| time > self.end()).collect();
        times.par_sort_unstable();
        let mut ticks = self.ticks.clone();
        for run in times.chunk_by(|a, b| a.0 == b.0) {
            ticks.push(Tick {
                time: run[0].0,
                lists: ticks.last().map_or(0, |last| last.lists)
                    + run.iter().map(|row| row.1).sum::<u64>(),
            });
        }
        let tick = |time: i64| ticks.partition_point(|tick| tick.time < moment(time)) as u32;
        let mut marks = Vec::with_capacity(log.len());
        for list in all_lists(user_logs) {
            let shown = TickCounts {
                tick: tick(list.time),
                counts: Counts { shown: 1, ..Counts::default() },
            };
            marks.extend(
                list.items.iter().map(|item| (item.item as usize, (shown, item.first_row))),
            );
        }
        marks.extend(liked().map(|row| {
            let counts =
                Counts { shown: 0, liked: 1, top_grades: u32::from(log.grade(row) >= top_grade) };
            (
                log.items.codes()[row] as usize,
                (TickCounts { tick: tick(log.time(row)), counts }, row as u32),
            )
        }));
        let mut items = Csr::group(log.items.ids().len(), marks.iter().copied());
        items
            .rows_mut()
            .into_par_iter()
            .for_each(|marks| marks.sort_unstable_by_key(|mark| mark.0.tick));
        TickedLog { ticks, items }
    }

    /// The log's rows up to [`Self::end`] are taken to be held already, so none counts twice.
    pub fn lately(&self, encoded: &EncodedLog, pace: f32, user_logs: &[UserLog]) -> Lately {
        let log = encoded.log;
        let TickedLog { ticks, items } =
            self.ticked(log, encoded.schema.top_grade, user_logs, |time| {
                if log.times.is_some() { time } else { i64::MAX }
            });
        let moments = |item: usize| items.row(item).chunk_by(|a, b| a.0.tick == b.0.tick);
        let shown = |marks: &[(TickCounts, u32)]| marks.iter().any(|mark| mark.0.counts.shown > 0);
        let sweep = |(): &mut (), item: usize, out: &mut Vec<FadedCounts>| {
            let (mut faded, mut held) =
                (FadedCounts::default(), self.items.get(encoded.item_keys[item]).iter().peekable());
            let add = |faded: &mut FadedCounts, TickCounts { tick, counts }| {
                faded.fade(ticks[tick as usize].lists, pace);
                faded.add(counts);
            };
            for marks in moments(item) {
                let tick = marks[0].0.tick;
                while let Some(&earlier) = held.next_if(|held| held.tick < tick) {
                    add(&mut faded, earlier);
                }
                if shown(marks) {
                    // Fading a copy leaves the sums the same whichever lists are asked about.
                    let mut now = faded;
                    now.fade(
                        tick.checked_sub(1).map_or(0, |before| ticks[before as usize].lists),
                        pace,
                    );
                    out.push(now);
                }
                if tick as usize >= self.ticks.len() {
                    add(
                        &mut faded,
                        TickCounts {
                            tick,
                            counts: marks
                                .iter()
                                .fold(Counts::default(), |sum, mark| sum.plus(mark.0.counts)),
                        },
                    );
                }
            }
        };
        let counts = Csr::build(items.len(), || (), sweep).into_values();
        let mut places = vec![0; log.len()];
        for (marks, place) in
            (0..items.len()).flat_map(moments).filter(|marks| shown(marks)).zip(0..)
        {
            marks
                .iter()
                .filter(|mark| mark.0.counts.shown > 0)
                .for_each(|&(_, row)| places[row as usize] = place);
        }
        Lately { counts, places }
    }

    /// Rows that come late, or have no time, count as following all that it holds.
    pub(super) fn absorb(
        &mut self,
        log: &Log,
        (pace, top_grade): (f32, f32),
        user_logs: &[UserLog],
    ) {
        let next = self.end().saturating_add(1);
        let TickedLog { ticks, items } = self.ticked(log, top_grade, user_logs, |time| {
            if log.times.is_some() { time.max(next) } else { next }
        });
        let (kept, merged_into) = coarsened(&ticks, pace);
        self.items.rebuild(log.items.ids().iter().map(hash).zip(items.rows()), |_, held, new| {
            let all = held.iter().chain(new.into_iter().flatten().map(|mark| &mark.0));
            let mut all: Vec<_> = all
                .filter_map(|&TickCounts { tick, counts }| {
                    Some(TickCounts { tick: *merged_into.get(tick as usize)?, counts })
                })
                .collect();
            all.dedup_by(|later, kept| {
                let is_same = later.tick == kept.tick;
                if is_same {
                    kept.counts = kept.counts.plus(later.counts);
                }
                is_same
            });
            all
        });
        self.ticks = kept;
    }

    pub(super) fn forget(&mut self, items: &HashSet<u64>) {
        self.items.retain(|item, _| !items.contains(&item));
    }

    pub(super) fn write<'a>(&'a self, out: &mut Writer<'a>) {
        out.records("ranker.ticks", &self.ticks);
        self.items.write(out, "ranker.timelines");
    }

    pub(super) fn read(file: &mut Reader) -> Result<Self> {
        let read = Self {
            ticks: file.records("ranker.ticks")?,
            items: KeyedRows::read(file, "ranker.timelines")?,
        };
        let is_whole = read.ticks.is_sorted_by(|a, b| a.time < b.time && a.lists <= b.lists)
            && read.ticks.last().is_none_or(|last| last.lists < 1 << 62)
            && read.items.records().iter().all(|held| (held.tick as usize) < read.ticks.len());
        Reader::ensure(is_whole, "ranker.timelines").map(|()| read)
    }
}

/// The ticks that stay, and the one of those that each of `ticks` becomes part of.
fn coarsened(ticks: &[Tick], pace: f32) -> (Vec<Tick>, Vec<u32>) {
    let (mut kept, now) = (Vec::<Tick>::new(), ticks.last().map_or(0, |last| last.lists));
    let mut from_the_end = vec![0; ticks.len()];
    for (at, &tick) in ticks.iter().enumerate().rev() {
        let start = at.checked_sub(1).map_or(0, |before| ticks[before].lists);
        let fits = |end: &Tick| {
            end.lists - start
                <= ((now - end.lists) / PARTS_OF_AGE).max((pace / PARTS_OF_HORIZON) as u64)
        };
        if !kept.last().is_some_and(fits) {
            kept.push(tick);
        }
        from_the_end[at] = kept.len() as u32;
    }
    kept.reverse();
    let merged_into = from_the_end.into_iter().map(|back| kept.len() as u32 - back).collect();
    (kept, merged_into)
}
