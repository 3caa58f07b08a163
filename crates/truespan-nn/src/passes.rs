//! Cuts a batch into the runs of rows that go through a model together.

/// Runs of at most `most` tokens, or of one row.
pub(crate) fn passes<T>(mut rows: &[T], most: usize, tokens: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let mut passes = Vec::new();
    while !rows.is_empty() {
        let totals = rows.iter().scan(0, |total, row| {
            *total += tokens(row);
            Some(*total)
        });
        let (pass, rest) = rows.split_at(totals.take_while(|&total| total <= most).count().max(1));
        passes.push(pass);
        rows = rest;
    }
    passes
}

/// An even number of runs of about the same size, near `most` tokens or below, so that cores finish
/// together. The cuts do not depend on the cores, and so neither does the result.
pub(crate) fn even_passes<T>(rows: &[T], most: usize, tokens: impl Fn(&T) -> usize) -> Vec<&[T]> {
    let total: usize = rows.iter().map(&tokens).sum();
    let count = total.div_ceil(most).next_multiple_of(2);
    let (mut passes, mut start, mut done) = (Vec::new(), 0, 0);
    for (at, row) in rows.iter().enumerate() {
        // A row goes to the pass that its middle falls in.
        if at > start && (done + tokens(row) / 2) * count >= (passes.len() + 1) * total {
            passes.push(&rows[start..at]);
            start = at;
        }
        done += tokens(row);
    }
    passes.push(&rows[start..]);
    passes
}
