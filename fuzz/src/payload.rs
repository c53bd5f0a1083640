//! The decoder of payload version 2 by itself. With no handshake to wait for, it gets far more tries than through
//! `client`, and its limits are small enough to be reached.

use krait_proto::Role;
use krait_proto::bits::{BitReader, Malformed};
use krait_proto::snapshot::v2::Decoder;
use krait_proto::snapshot::{Format, Limits, View, read_baseline_age};

use super::room::{PIVOT, ROYALE, TEAMS, settings};
use super::{client, script};

const LIMITS: Limits = Limits { snakes: 12, nodes: 600, pellets: 100 };

struct Replica {
    format: Format,
    decoder: Decoder,
    /// Oldest first, one for each payload that was not late. The newest has the nodes of them all.
    views: Vec<View>,
}

impl Replica {
    fn add(&mut self, payload: &[u8], is_late: bool) -> Result<(), Malformed> {
        let (bits, nothing) = (&mut BitReader::new(payload), View::default());
        self.decoder.read_pellets(bits, &self.format)?;
        if is_late {
            return Ok(());
        }
        let nodes = self.views.last_mut().map(|newest| std::mem::take(&mut newest.nodes)).unwrap_or_default();
        let baseline = match read_baseline_age(bits)? {
            Some(age) => self.views.iter().nth_back(age as usize - 1).ok_or(Malformed("no such baseline"))?,
            None => &nothing,
        };
        let mut view = View { nodes, ..View::default() };
        self.decoder.read_snapshot(bits, baseline, self.views.iter(), &self.format, &mut view)?;
        self.decoder.list_pellets(&mut view);
        check(self.views.push_mut(view));
        Ok(())
    }
}

fn check(view: &View) {
    let runs = view.snakes.iter().map(|snake| view.nodes(snake));
    let nodes: usize =
        runs.chain(view.pieces.iter().map(|piece| view.piece_nodes(piece))).map(<[_]>::len).sum();
    assert!(
        view.snakes.len() <= LIMITS.snakes && nodes <= LIMITS.nodes && view.pellets.len() <= LIMITS.pellets
    );
    assert!(view.snakes.iter().all(|snake| view.nodes(snake).len() >= 2), "{view:?}");
    assert!(view.snakes.is_sorted_by(|one, next| one.id.slot < next.id.slot), "{view:?}");
    assert!(view.pieces.iter().all(|piece| view.snake(piece.snake).is_some()), "{view:?}");
}

/// The first byte is as for `room`. Each step is a payload, which came late if its letter is `l`. Tells whether all
/// were read.
pub fn run(input: &[u8]) -> bool {
    let Some((&setup, input)) = input.split_first() else { return false };
    let format = Format::new(&settings(setup).game_rules(), LIMITS);
    let mut replica = Replica { format, decoder: Decoder::default(), views: Vec::new() };
    script::steps(input).all(|(letter, _, payload)| replica.add(payload, letter == b'l').is_ok())
}

pub fn seeds() -> Vec<Vec<u8>> {
    let seed = |setup, role, datagrams| {
        let recorded = client::record(setup, role, 31, datagrams);
        let payloads =
            script::steps(&recorded).filter(|&(letter, _, bytes)| letter == b'p' && !bytes.is_empty());
        [vec![setup], script::write(&Vec::from_iter(payloads))].concat()
    };
    let seeds = |setup| {
        [seed(setup, Role::Spectator, 4), seed(setup, Role::Player, 8), seed(setup, Role::Player, 50)]
    };
    [0, PIVOT, TEAMS, ROYALE | PIVOT].into_iter().flat_map(seeds).collect()
}
