//! What the network is told of a state: each side's room, food, health and hazards, and how the snakes compare.
//!
//! The factors only bring each measure to a range of about 64. Any change here needs a newly trained network.

use super::bitboard::{Bitboard, Cell, with_words};
use super::board::MAX_HEALTH;
use super::fast_board::{FastBoard, JointMove, State, set_bits};
use super::position::Position;
use super::race::{Territory, race};
use super::searcher::Moves;
use super::terrain::Terrain;

const SIDE_MEASURES: usize = 24;
const SHARED_MEASURES: usize = 16;
/// Heads farther apart than this do not trouble each other.
const NEAR: i32 = 8;
/// A snake that would reach food with less health than this starts to worry.
const RESERVE_HEALTH: i32 = 40;
/// What it is taken to cost to reach the food that spawns once the last is eaten.
const NEW_FOOD_COST: i32 = 15;

/// Our lead over the nearest enemy in each measure of a side, then the mean of the two, then the shared measures.
pub type Inputs = [i16; 2 * SIDE_MEASURES + SHARED_MEASURES];

/// The inputs at the end of a `line` played from `position`, unless we or all enemies are dead by then.
pub fn network_inputs(position: &Position, line: &[Moves]) -> Option<Inputs> {
    with_words!(position.cell_count(), W => {
        let (mut fast, mut state) = FastBoard::<W>::new(position);
        let terrain = Terrain::new(&fast, &state, position.turns_to_shrink);
        for moves in line {
            let made = moves.iter().enumerate().filter_map(|(snake, &direction)| Some((snake, direction?)));
            state = fast.play(&state, made.fold(JointMove::default(), |joint, (snake, way)| joint.with(snake, way)));
        }
        (state.we_live() && state.enemies() != 0).then(|| measure(&fast, &terrain, &state))
    })
}

/// We and an enemy must be alive.
#[inline(never)]
pub fn measure<const W: usize>(fast: &FastBoard<W>, terrain: &Terrain<W>, state: &State<W>) -> Inputs {
    let rival = fast.nearest_enemy(state).expect("a game with no enemy has ended");
    let enemies = state.enemies().count_ones() as i32;
    let sides = race(fast, state, Some(&state.snakes[rival]));
    let leaf = Leaf { fast, terrain, state, open: fast.enterable(state) };
    let (ours, theirs) = (leaf.side(0, &sides[0], 1), leaf.side(rival, &sides[1], enemies));

    let mut inputs: Inputs = [0; _];
    for measure in 0..SIDE_MEASURES {
        inputs[measure] = ours[measure] - theirs[measure];
        inputs[SIDE_MEASURES + measure] = (ours[measure] + theirs[measure]) >> 1;
    }
    inputs[2 * SIDE_MEASURES..].copy_from_slice(&leaf.shared(rival, &sides, enemies));
    inputs
}

/// 16 × log₂, with straight lines between the powers of two. `value` is positive.
#[inline(always)]
fn log2(value: i32) -> i32 {
    let whole = value.ilog2() as i32;
    16 * (whole - 1) + ((value << 4) >> whole)
}

struct Leaf<'a, const W: usize> {
    fast: &'a FastBoard<W>,
    terrain: &'a Terrain<W>,
    state: &'a State<W>,
    open: Bitboard<W>,
}

impl<const W: usize> Leaf<'_, W> {
    /// The measures of one snake, whose territory is shared among `sharers` snakes.
    #[inline(always)]
    fn side(&self, index: usize, side: &Territory<W>, sharers: i32) -> [i16; SIDE_MEASURES] {
        let Self { fast, terrain, state, open } = self;
        let snake = &state.snakes[index];
        let (head, length, health) = (snake.head, i32::from(snake.length), i32::from(snake.health));
        let tail = fast.trails[index][usize::from(snake.tail_index)];
        let per_cell = (1 << 16) / (fast.width * fast.height * sharers);
        // In 256ths of the board.
        let of_board = |cells: i32| (cells * per_cell) >> 8;
        let log_sharers = log2(sharers);
        let log_each = |cells: i32| log2(cells + sharers) - log_sharers;

        let (area, empty) = (side.cells.count(), (side.cells - state.bodies).count());
        let food = side.cells & state.food;
        let (mut safe, mut safe_empty, mut joined, mut hazard_food) = (area, empty, area, 0);
        let mut to_own_food = side.food_turn.unwrap_or(i32::MAX);
        let to_any_food;
        if terrain.hazards.is_empty() {
            to_any_food = side.food_turn.or_else(|| fast.distance_to_food(state, head));
        } else {
            let safe_cells = side.cells - terrain.hazards;
            (safe, safe_empty) = (safe_cells.count(), (safe_cells - state.bodies).count());
            joined = self.joined_to(head, safe_cells).count() * sharers;
            hazard_food = (food & terrain.hazards).count();
            to_own_food = to_own_food.max(terrain.cost_to_eat(head, food));
            to_any_food = (!state.food.is_empty()).then(|| terrain.cost_to_eat(head, state.food));
        }
        let (to_safety, to_any_food) = (terrain.cost_to_safety(head), to_any_food.unwrap_or(NEW_FOOD_COST));
        let health_when_safe = if to_own_food <= health { MAX_HEALTH } else { (health - to_safety).max(0) };
        let shrink = terrain.shrink_nearness(state);
        let threatened = if shrink == 0 { 0 } else { (side.cells & terrain.threatened).count() };
        [
            // Room.
            of_board(area) / 2 - 48,
            of_board(empty) / 2 - 32,
            of_board((side.cells & fast.rim).count()) - 32,
            log_each(area) - 80,
            (log_each(empty) - log2(length)).clamp(-64, 32),
            64 * i32::from(side.sources.is_empty()),
            32 * i32::from(side.cells.contains(tail)),
            32 * i32::from(fast.exits(head, open).count_ones() <= 1),
            32 * i32::from(fast.rim.contains(head)),
            terrain.off_centre(fast, head),
            // Food and health.
            16 * food.count().min(5),
            side.food_turn.map_or(0, |turn| 4 * (16 - turn).max(4)),
            health - 80,
            (RESERVE_HEALTH + to_any_food - health).clamp(0, 64),
            log2(health_when_safe + 4) - log2(MAX_HEALTH + 4),
            // Hazards.
            64 * i32::from(to_safety >= health && to_any_food > health),
            32 * i32::from(terrain.hazards.contains(head)),
            to_safety,
            16 * hazard_food.min(5),
            log_each(safe) - 80,
            log_each(joined.min(safe)) - 80,
            of_board(safe_empty) / 2 - 32,
            (of_board(threatened) * shrink / 8).min(128),
            3 * shrink * i32::from(terrain.threatened.contains(head)),
        ]
        .map(|measure| measure as i16)
    }

    /// Those of `cells` that can be reached from `head` without leaving them.
    #[inline(always)]
    fn joined_to(&self, head: Cell, cells: Bitboard<W>) -> Bitboard<W> {
        let mut reached = Bitboard::single(head);
        loop {
            let wider = reached | self.fast.spread(reached) & cells;
            if wider == reached {
                return reached & cells;
            }
            reached = wider;
        }
    }

    /// The kind of game, and how we compare with the enemies.
    #[inline(always)]
    fn shared(&self, rival: usize, sides: &[Territory<W>; 2], enemies: i32) -> [i16; SHARED_MEASURES] {
        let (Self { fast, terrain, state, .. }, [ours, theirs]) = (self, sides);
        let (us, them) = (&state.snakes[0], &state.snakes[rival]);
        let (mut their_length, mut threat, mut equal, mut prey) = (0, 0, 0, 0);
        for enemy in set_bits(state.enemies()).map(|enemy| &state.snakes[enemy]) {
            let nearness = (NEAR - fast.distance(us.head, enemy.head)).max(0);
            their_length += i32::from(enemy.length);
            threat += nearness * i32::from(enemy.length > us.length);
            equal += nearness * i32::from(enemy.length == us.length);
            prey += nearness * i32::from(enemy.length < us.length);
        }
        let (lead, longer) = (ours.length - theirs.length, i32::from((us.length - them.length).signum()));
        let meal_lead = i32::from(ours.food_turn.is_some()) - i32::from(theirs.food_turn.is_some());
        let distance = fast.distance(us.head, them.head);
        [
            // A constant, which gives each unit its bias.
            64,
            2 * log2(enemies),
            32 * i32::from(fast.wrapped),
            2 * terrain.hazard_share,
            if terrain.threatened.is_empty() { 0 } else { 16 + 3 * terrain.shrink_nearness(state) },
            (192 * (ours.length + their_length) / (fast.width * fast.height)).min(192) - 48,
            32 * longer,
            16 * lead.clamp(-3, 3),
            6 * lead.clamp(-16, 16),
            16 * (lead + meal_lead).clamp(-2, 2),
            192 * (ours.length * enemies - their_length) / (ours.length * enemies + their_length),
            6 * threat,
            6 * equal,
            6 * prey,
            4 * distance.min(16) - 24,
            // Heads an odd number of moves apart cannot meet, unless one crosses an edge of odd length.
            if distance % 2 == 0 { 32 * longer } else { 0 },
        ]
        .map(|measure| measure as i16)
    }
}
