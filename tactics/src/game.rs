//! A whole game: the rules plus all that is left to chance, drawn from one seed.

use super::board::{Board, BoardError, Direction, MAX_HEALTH, Point, Snake, check_size};
use super::rules::{Rules, constrict};
use fastrand::Rng;

const START_LENGTH: usize = 3;
/// The corners and the middles of the sides.
const FIXED_STARTS: usize = 8;

/// The referee of one game.
pub struct Game {
    /// The current turn.
    pub board: Board,
    /// What it is played under.
    pub rules: Rules,
    rng: Rng,
    /// The lowest and highest corners of the rectangle that royale has left free of hazards.
    safe: (Point, Point),
}

impl Game {
    /// Sets up the official start. More than eight snakes start on random cells.
    pub fn new(rules: Rules, width: i32, height: i32, snakes: usize, seed: u64) -> Result<Self, BoardError> {
        check_size(width, height, snakes)?;
        let mut game = Self {
            board: Board { width, height, ..Board::default() },
            rules,
            rng: Rng::with_seed(seed),
            safe: (Point::new(0, 0), Point::new(width - 1, height - 1)),
        };
        if width == height && width >= 7 && snakes <= FIXED_STARTS {
            game.start_on_fixed_cells(snakes);
        } else {
            game.start_anywhere(snakes)?;
        }
        if rules.constrictor {
            constrict(&mut game.board);
        }
        Ok(game)
    }

    /// Whether the game has ended.
    pub fn is_over(&self) -> bool {
        self.rules.is_over(&self.board)
    }

    /// Plays one turn. `moves` has an entry for every snake, living or not.
    pub fn play(&mut self, moves: &[Direction]) {
        self.rules.step(&mut self.board, moves);
        if self.board.turn.is_multiple_of(self.rules.shrink_every_turns) {
            self.shrink();
        }
        let missing = self.rules.minimum_food.saturating_sub(self.board.food.len());
        if missing > 0 {
            self.spawn_food(missing);
        } else if self.rng.u32(1..=100) < self.rules.food_spawn_chance {
            self.spawn_food(1);
        }
    }

    fn cells(&self) -> impl Iterator<Item = Point> + use<> {
        let width = self.board.width;
        (0..width * self.board.height).map(move |cell| Point::new(cell % width, cell / width))
    }

    fn centre(&self) -> Point {
        Point::new((self.board.width - 1) / 2, (self.board.height - 1) / 2)
    }

    fn place_snakes(&mut self, cells: &[Point]) {
        self.board.snakes =
            cells.iter().map(|&cell| Snake::new(vec![cell; START_LENGTH], MAX_HEALTH)).collect();
    }

    fn start_on_fixed_cells(&mut self, snakes: usize) {
        let (near, middle, far) = (1, self.centre().x, self.board.width - 2);
        let mut groups = [
            [[near, near], [near, far], [far, near], [far, far]].map(Point::from),
            [[near, middle], [middle, near], [middle, far], [far, middle]].map(Point::from),
        ];
        for group in &mut groups {
            self.rng.shuffle(group);
        }
        self.rng.shuffle(&mut groups);
        let heads = &groups.as_flattened()[..snakes];
        self.place_snakes(heads);
        if snakes <= 4 || self.board.width >= 11 {
            for &head in heads {
                self.place_first_meal(head);
            }
        }
        self.board.food.push(self.centre());
    }

    /// Puts food diagonally beside a snake, on the side away from the centre.
    fn place_first_meal(&mut self, head: Point) {
        let (centre, last) = (self.centre(), self.board.width - 1);
        let mut cells = [(-1, -1), (-1, 1), (1, -1), (1, 1)]
            .map(|(dx, dy)| Point::new(head.x + dx, head.y + dy))
            .to_vec();
        cells.retain(|&cell| {
            let outward =
                (cell.x - head.x) * (head.x - centre.x) > 0 || (cell.y - head.y) * (head.y - centre.y) > 0;
            let corner = cell.x % last == 0 && cell.y % last == 0;
            outward && !corner && cell != centre && !self.board.food.contains(&cell)
        });
        self.board.food.extend(self.rng.choice(cells));
    }

    fn start_anywhere(&mut self, snakes: usize) -> Result<(), BoardError> {
        let mut cells: Vec<Point> =
            self.cells().filter(|&cell| (cell.x + cell.y) % 2 == 0 && cell != self.centre()).collect();
        self.rng.shuffle(&mut cells);
        self.place_snakes(cells.get(..snakes).ok_or(BoardError::Crowded(snakes))?);
        self.spawn_food(snakes);
        Ok(())
    }

    fn spawn_food(&mut self, count: usize) {
        let mut cells: Vec<Point> = self.cells().filter(|cell| !self.board.food.contains(cell)).collect();
        for (_, snake) in self.board.living() {
            let beside_head = Direction::ALL.map(|direction| snake.body[0].toward(direction));
            cells.retain(|cell| !beside_head.contains(cell) && !snake.body.contains(cell));
        }
        self.rng.shuffle(&mut cells);
        self.board.food.extend(cells.into_iter().take(count));
    }

    fn shrink(&mut self) {
        let (mut low, mut high) = self.safe;
        match self.rng.u8(..4) {
            0 => low.x += 1,
            1 => high.x -= 1,
            2 => low.y += 1,
            _ => high.y -= 1,
        }
        self.safe = (low, high);
        let is_safe = |cell: &Point| (low.x..=high.x).contains(&cell.x) && (low.y..=high.y).contains(&cell.y);
        self.board.hazards = self.cells().filter(|cell| !is_safe(cell)).collect();
    }
}
