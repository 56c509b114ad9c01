//! Messages in a stream of bytes, each after its length.

/// Appends one message, whose bytes `write` appends.
#[inline]
pub fn frame(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    let start = out.len();
    out.extend([0; 4]);
    write(out);
    let length = (out.len() - start - 4) as u32;
    out[start..start + 4].copy_from_slice(&length.to_le_bytes());
}

/// Cuts a stream back into messages.
#[derive(Default)]
pub struct Frames {
    bytes: Vec<u8>,
    start: usize,
}

impl Frames {
    /// Where more of the stream is to be appended.
    #[inline]
    pub fn input(&mut self) -> &mut Vec<u8> {
        self.bytes.drain(..self.start);
        self.start = 0;
        &mut self.bytes
    }

    #[inline]
    fn next_length(&self) -> Option<usize> {
        let (length, rest) = self.bytes[self.start..].split_first_chunk()?;
        Some(u32::from_le_bytes(*length) as usize).filter(|&length| length <= rest.len())
    }

    #[inline]
    pub fn has_message(&self) -> bool {
        self.next_length().is_some()
    }

    #[inline]
    pub fn pop(&mut self) -> Option<&[u8]> {
        let length = self.next_length()?;
        self.start += 4 + length;
        Some(&self.bytes[self.start - length..self.start])
    }
}
