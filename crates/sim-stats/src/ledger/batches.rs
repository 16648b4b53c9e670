//! Equal stretches of one run, each measured by itself.

use super::Books;

/// A second set of books, which is copied and reset at the end of each batch.
#[derive(Debug)]
pub(super) struct Batches {
    books: Books,
    count: usize,
    from: f64,
    until: f64,
    /// The books and the end of each batch that is complete.
    done: Vec<(Books, f64)>,
}

impl Batches {
    pub(super) fn new(count: usize, from: f64, until: f64) -> Self {
        Self { books: Books::default(), count, from, until, done: Vec::new() }
    }

    /// When the open batch ends.
    fn end(&self) -> f64 {
        match self.done.len() + 1 {
            next if next >= self.count => self.until,
            next => {
                let share = (self.until - self.from) * next as f64 / self.count as f64;
                sim_core::exact_time(self.from + share)
            }
        }
    }

    /// The books for what happens at `time`. Like the warm-up, a batch includes its last instant.
    #[inline(never)]
    pub(super) fn at(&mut self, time: f64) -> &mut Books {
        while self.end() < time {
            let end = self.end();
            self.done.push((self.books.clone(), end));
            self.books.reset(end);
        }
        &mut self.books
    }

    /// The batches that are complete at `time`.
    pub(super) fn finish(mut self, time: f64) -> Vec<(Books, f64)> {
        self.at(time);
        if self.end() == time {
            self.done.push((self.books, time));
        }
        self.done
    }
}
