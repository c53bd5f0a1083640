//! One end of a link that holds the real keys, and says whatever an input tells it to.

use std::time::Duration;

use krait_proto::transport::{Link, MAX_DATAGRAM_BYTES};

use super::script::{self, Step};

/// Plays the steps that both hostile ends share, and gives the datagram to send, if any.
///
/// `m` queues a reliable message, `p` seals a payload, `x` does so and tampers with the result, and `f` seals
/// bytes in place of the acks and frames too.
pub fn play_step(link: &mut Link, now: Duration, (letter, _, bytes): Step) -> Option<Vec<u8>> {
    let mut out = [0; MAX_DATAGRAM_BYTES];
    let fill = |_, room: &mut [u8]| {
        let length = bytes.len().min(room.len());
        room[..length].copy_from_slice(&bytes[..length]);
        length
    };
    let length = match letter {
        b'm' => return link.queue(bytes).ok().and(None),
        b'p' => link.seal(now, &mut out, fill),
        b'x' => link.seal(now, &mut out, |_, _| 0),
        b'f' => link.seal_plain(now, &mut out, bytes),
        _ => return None,
    };
    let mut datagram = out[..length].to_vec();
    script::tamper(&mut datagram, if letter == b'x' { bytes } else { &[] });
    Some(datagram)
}

/// Opens a datagram from the honest end, and hands `record` the steps that would say the same.
pub fn record_steps(link: &mut Link, now: Duration, datagram: &mut [u8], mut record: impl FnMut(Step)) {
    let Ok(opened) = link.open(now, datagram) else { return };
    while let Some(message) = link.next_message() {
        record((b'm', 0, message));
    }
    record((b'p', 0, opened.payload));
}
