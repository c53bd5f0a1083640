//! Whether the lively preset gives a new player enough to see. `--nocapture` prints the figures.

use krait_proto::client::Point;
use krait_proto::geometry::IVec2;
use krait_server::Preset;

use crate::common::Sim;
use crate::seconds;

fn median(mut counts: Vec<usize>) -> usize {
    counts.sort_unstable();
    counts[counts.len() / 2]
}

#[test]
fn in_its_second_minute_a_new_player_sees_food_and_snakes() {
    let mut settings = Preset::Lively.settings();
    (settings.threads, settings.max_players) = (Some(1), 4);
    let (middle, mut sim) = (settings.world as i32 / 2, Sim::new(settings, 1));
    let (mut pellets, mut snakes, mut long_snakes, mut central, mut heads) = (vec![], vec![], vec![], 0, 0);
    for _ in 0..60 * 60 {
        sim.room.simulation_mut().step(&mut |_| {});
    }
    let resident = sim.join("Resident");
    sim.peers[resident].roams = true;
    while sim.world().tick() < 120 * 60 {
        // One newcomer after another, each of whom is seen where they spawn.
        let peer = sim.join("New");
        sim.run(seconds(1));
        let scene = sim.peers[peer].session.scene(sim.now);
        let shows = |at: &Point| {
            (at.x - scene.camera.x).abs() < scene.view_size[0] / 2.0
                && (at.y - scene.camera.y).abs() < scene.view_size[1] / 2.0
        };
        pellets.push(scene.pellets.iter().filter(|pellet| shows(&pellet.position)).count());
        snakes.push(scene.snakes.iter().filter(|snake| !snake.own && snake.body.iter().any(shows)).count());
        sim.peers[peer].session.leave();

        let frame = sim.world().frame();
        let living = || frame.living().map(|slot| frame.snake(slot));
        long_snakes.push(living().filter(|snake| snake.segments > 100).count());
        central += living()
            .filter(|snake| snake.head.chebyshev_distance(IVec2::splat(middle)) < middle as u32 / 2)
            .count();
        heads += frame.alive();
    }
    let ([pellets, snakes, long_snakes], central_percent) =
        ([pellets, snakes, long_snakes].map(median), 100 * central / heads);
    println!(
        "medians: {pellets} pellets and {snakes} other snakes on screen, {long_snakes} snakes of over 100 segments"
    );
    let bytes_per_s = sim.peers[resident].session.stats().received_bytes / sim.now.as_secs();
    println!("{central_percent}% of heads in the middle quarter; {bytes_per_s} B/s to a client");
    assert!(pellets >= 150 && snakes >= 3 && long_snakes >= 3 && central_percent <= 40 && bytes_per_s < 2500);
}
