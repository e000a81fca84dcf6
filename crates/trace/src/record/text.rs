//! A recording as the text of a trace, for a [`Reader`](crate::Reader).

use super::{Ending, FORMAT, Recording};
use std::io::{self, Read};

type AtEnd = Box<dyn FnOnce(Ending) + Send>;

/// Reads as a version 1 trace. At its end it waits for the program.
pub struct Text {
    recording: Option<(Recording, AtEnd)>,
    text: Vec<u8>,
    given: usize,
}

impl Text {
    /// `at_end` learns how the run ended, before the reader sees the end of the text.
    pub fn new(recording: Recording, at_end: impl FnOnce(Ending) + Send + 'static) -> Self {
        let recording = Some((recording, Box::new(at_end) as _));
        Self { recording, text: FORMAT.header().into(), given: 0 }
    }

    fn refill(&mut self) -> Result<(), super::Error> {
        self.text.clear();
        self.given = 0;
        let Some((mut recording, at_end)) = self.recording.take() else { return Ok(()) };
        match recording.next_batch()? {
            Some(events) => {
                events.iter().for_each(|event| FORMAT.print(&event.request, &mut self.text));
                self.recording = Some((recording, at_end));
            }
            None => at_end(recording.finish()?),
        }
        Ok(())
    }
}

impl Read for Text {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.given == self.text.len() {
            self.refill().map_err(io::Error::other)?;
        }
        let read = (&self.text[self.given..]).read(out)?;
        self.given += read;
        Ok(read)
    }
}
