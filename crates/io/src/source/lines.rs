/// The line on which each row begins. Only the rows that break the run are stored.
#[derive(Clone, Debug, Default)]
pub(crate) struct Lines {
    /// A row and its line.
    jumps: Vec<(usize, u64)>,
}

impl Lines {
    pub(crate) fn starting_at(line: u64) -> Self {
        Self { jumps: vec![(0, line)] }
    }

    /// Records that `row`, which follows all rows noted so far, begins on `line`.
    pub(crate) fn note(&mut self, row: usize, line: u64) {
        if self.jumps.last().is_none_or(|&(at, its)| its + (row - at) as u64 != line) {
            self.jumps.push((row, line));
        }
    }

    /// Adds the lines of the first `rows` of `other`, which begin at row `offset` here.
    pub(crate) fn append(&mut self, offset: usize, rows: usize, other: &Self) {
        other
            .jumps
            .iter()
            .filter(|jump| jump.0 < rows)
            .for_each(|&(row, line)| self.note(offset + row, line));
    }

    pub(crate) fn line(&self, row: usize) -> u64 {
        let (at, line) = self.jumps[self.jumps.partition_point(|jump| jump.0 <= row) - 1];
        line + (row - at) as u64
    }

    /// The row that begins on `line`, if rows went on for ever.
    pub(crate) fn row(&self, line: u64) -> Option<usize> {
        let next = self.jumps.partition_point(|jump| jump.1 <= line);
        let (at, its) = self.jumps[next.checked_sub(1)?];
        let row = at + (line - its) as usize;
        self.jumps.get(next).is_none_or(|jump| row < jump.0).then_some(row)
    }
}
