//! A command's two streams.

use std::io::{self, BufWriter, Write};

use super::error::CommandError;

/// Where a command's text goes.
pub(crate) struct Console<'a> {
    pub(crate) out: &'a mut dyn Write,
    pub(crate) err: &'a mut dyn Write,
    /// Whether these are the process's own streams, so that a progress bar belongs there.
    pub(crate) is_own: bool,
}

impl Console<'_> {
    /// Writes to standard output. A reader that has gone away, like `head`, is no error.
    pub(crate) fn print(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), CommandError> {
        let mut out = BufWriter::with_capacity(1 << 16, &mut *self.out);
        match write(&mut out).and_then(|()| out.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(CommandError::Print(error))
            }
            _ => Ok(()),
        }
    }

    /// Writes a line to standard error, unless it is empty. A failure to write is ignored.
    pub(crate) fn note(&mut self, note: impl AsRef<str>) {
        if !note.as_ref().is_empty() {
            _ = writeln!(self.err, "{}", note.as_ref());
        }
    }
}
