//! What a search works out once about its board: where it is safe, and what it costs to cross the hazards.

use super::bitboard::{Bitboard, Cell};
use super::board::{Direction, MAX_CELLS, MAX_HEALTH};
use super::fast_board::{FastBoard, NOWHERE, State};

/// Costs are kept for this many pieces of food, the nearest to our head.
const MAX_MEALS: usize = 8;
/// The cost of a way that no snake has the health for.
const TOO_FAR: u8 = MAX_HEALTH as u8 + 1;
/// A shrink starts to matter this many turns before it comes.
const SHRINK_WARNING_TURNS: i32 = 12;

/// The health spent on the cheapest way from each cell to a goal, ignoring bodies.
type Costs = [u8; MAX_CELLS];

pub struct Terrain<const W: usize> {
    /// The cells that hurt without killing.
    pub hazards: Bitboard<W>,
    /// Their part of the board, in 64ths.
    pub hazard_share: i32,
    /// The safe cells that the next shrink may take.
    pub threatened: Bitboard<W>,
    /// Twice the coordinates of the middle of the safe cells. None where the board has no middle.
    middle: Option<[i32; 2]>,
    /// The index in our trail that our head has when the next shrink comes.
    shrink_index: i32,
    to_safety: Costs,
    meals: [Option<(Cell, Costs)>; MAX_MEALS],
}

impl<const W: usize> Terrain<W> {
    pub fn new(fast: &FastBoard<W>, root: &State<W>, turns_to_shrink: Option<u32>) -> Self {
        let hazards = fast.hazards & fast.floor;
        let safe = fast.floor - hazards;
        let (mut low, mut high) = ([fast.width, fast.height], [0, 0]);
        for [x, y] in safe.cells().map(|cell| fast.coordinates(cell)) {
            (low, high) = ([low[0].min(x), low[1].min(y)], [high[0].max(x), high[1].max(y)]);
        }
        let mut terrain = Self {
            hazards,
            hazard_share: 64 * hazards.count() / (fast.width * fast.height),
            threatened: Bitboard::EMPTY,
            middle: (!fast.wrapped || turns_to_shrink.is_some())
                .then_some([low[0] + high[0], low[1] + high[1]]),
            shrink_index: i32::MAX,
            to_safety: [0; MAX_CELLS],
            meals: [const { None }; MAX_MEALS],
        };
        if let Some(turns) = turns_to_shrink {
            terrain.shrink_index = i32::from(root.snakes[0].head_index).saturating_add_unsigned(turns);
            for cell in safe.cells() {
                let [x, y] = fast.coordinates(cell);
                if x == low[0] || x == high[0] || y == low[1] || y == high[1] {
                    terrain.threatened.insert(cell);
                }
            }
        }
        if !hazards.is_empty() {
            terrain.to_safety = costs_to(fast, safe);
            let mut food = root.food;
            for meal in &mut terrain.meals {
                let nearest = food.cells().min_by_key(|&cell| fast.distance(root.snakes[0].head, cell));
                let Some(cell) = nearest else { break };
                food.remove(cell);
                *meal = Some((cell, costs_to(fast, Bitboard::single(cell))));
            }
        }
        terrain
    }

    /// Moves from `cell` to the middle of the safe cells, in 128ths of the board's width and height together.
    #[inline]
    pub fn off_centre(&self, fast: &FastBoard<W>, cell: Cell) -> i32 {
        let [x, y] = fast.coordinates(cell);
        self.middle
            .map_or(0, |[mx, my]| 64 * ((2 * x - mx).abs() + (2 * y - my).abs()) / (fast.width + fast.height))
    }

    /// Rises from 0 as the next shrink nears, and stays at its height once the search has passed it.
    #[inline]
    pub fn shrink_nearness(&self, state: &State<W>) -> i32 {
        let turns_left = self.shrink_index - i32::from(state.snakes[0].head_index);
        SHRINK_WARNING_TURNS - turns_left.clamp(0, SHRINK_WARNING_TURNS)
    }

    /// The health spent on leaving the hazards from `cell`.
    #[inline]
    pub fn cost_to_safety(&self, cell: Cell) -> i32 {
        self.to_safety[usize::from(cell)].into()
    }

    /// The health spent on the way from `cell` to the cheapest of `food`. Known only where there are hazards.
    #[inline]
    pub fn cost_to_eat(&self, cell: Cell, food: Bitboard<W>) -> i32 {
        let meals = self.meals.iter().map_while(Option::as_ref).filter(|(at, _)| food.contains(*at));
        meals.map(|(_, costs)| costs[usize::from(cell)]).min().unwrap_or(TOO_FAR).into()
    }
}

/// The last move costs 1, since a goal is either safe or food, which spares its eater the hazard.
fn costs_to<const W: usize>(fast: &FastBoard<W>, goals: Bitboard<W>) -> Costs {
    let mut costs = [TOO_FAR; MAX_CELLS];
    goals.cells().for_each(|goal| costs[usize::from(goal)] = 0);
    let mut lowered = goals;
    while !lowered.is_empty() {
        for cell in std::mem::replace(&mut lowered, Bitboard::EMPTY).cells() {
            let damage = if goals.contains(cell) { 0 } else { fast.damage(cell).max(0) as u8 };
            let through = costs[usize::from(cell)] + 1 + damage;
            for from in Direction::ALL.map(|direction| fast.neighbour(cell, direction)) {
                if from != NOWHERE && through < costs[usize::from(from)] {
                    costs[usize::from(from)] = through;
                    lowered.insert(from);
                }
            }
        }
    }
    costs
}
