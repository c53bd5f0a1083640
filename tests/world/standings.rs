//! The ranking, and the density of bodies.

use krait_proto::Heading;
use krait_proto::geometry::{Area, IVec2};
use krait_server::sim::Ranking;

use crate::scene::{Scene, at};

#[test]
fn the_top_ten_are_in_order_and_equal_scores_share_a_rank() {
    let (mut scene, mut ranking) = (Scene::new(), Ranking::default());
    for (row, score) in (0..).zip([5, 90, 30, 90, 0, 70, 10, 20, 60, 40, 50, 80, 1]) {
        scene.add(at(0, 100 * row), Heading::RIGHT, score);
    }
    ranking.update(scene.world().frame());
    let leaders = ranking.leaders().map(|leader| leader.unwrap().who.snake.slot);
    assert_eq!(leaders, [1, 3, 11, 5, 8, 10, 9, 2, 7, 6]);
    assert_eq!([90, 80, 0].map(|score| ranking.rank(score)), [1, 3, 13]);

    for slot in 1..13 {
        scene.arena.world.retire(slot);
    }
    ranking.update(scene.world().frame());
    assert_eq!(Vec::from_iter(ranking.leaders().iter().flatten().map(|leader| leader.score)), [5]);
}

#[test]
fn density_counts_bodies_by_the_square() {
    let mut scene = Scene::new();
    // Squares are 333 px wide. This body lies from x = 410 to 1,600, in the row from y = 2,333.
    scene.add(IVec2::new(1600, 2500), Heading::RIGHT, 1000);
    let mut counts = [0; 48 * 48];
    scene.world().frame().density(Area { min: IVec2::ZERO, max: IVec2::splat(16_000) }, 48, &mut counts);
    assert_eq!(counts.iter().sum::<u32>(), 120 / 4);
    let lit = (0..48 * 48).filter(|&square| counts[square] > 0);
    assert_eq!(
        Vec::from_iter(lit.map(|square| (square % 48, square / 48))),
        [(1, 7), (2, 7), (3, 7), (4, 7)]
    );
}
