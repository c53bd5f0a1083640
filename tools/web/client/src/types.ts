// Distances are in world pixels; x grows to the right and y downward. Angles are in radians, from x toward y.
// Names, chat and a game's text have no control characters, but may look like markup: show them as text.

export type Transport = "webtransport" | "websocket";

export interface Options {
  /** At most 24 characters, unless a token fixes one. */
  name?: string;
  /** From 0 to 63. Each client draws it as it likes. */
  skin?: number;
  /** Whether to watch, and not play. */
  spectate?: boolean;
  /** The join token, for a room that wants one. */
  token?: string;
  /** The key that the room must prove. Without one, any room at the address is trusted. */
  serverKey?: string;
  /** Use only this one. By default it is WebTransport, or a WebSocket where that is missing or blocked. */
  transport?: Transport;
  /** Whether to ask for a checksum in each snapshot. Mismatches count in `Stats.desyncs`. */
  verify?: boolean;
  /** How long joining may take, and how long the room may stay silent. 10,000 by default. */
  timeoutMs?: number;
}

export type Status = "connecting" | "joined" | "reconnecting" | "closed";

export interface Point {
  x: number;
  y: number;
}

export interface Circle {
  centre: Point;
  radius: number;
}

/** A snake and whose it is. */
export interface Identity {
  /** This life of the snake. */
  id: number;
  /** `null` for a bot. */
  player: number | null;
  /** It is empty for the round trip that it takes to ask. */
  name: string;
}

/** All there is to draw at one instant. It is empty until the first snapshot, and is the caller's to keep. */
export interface Scene {
  /** Those in and near the view, in an order that holds from frame to frame. The player's comes last. */
  snakes: Snake[];
  pellets: Pellets;
  /** The middle of the view. */
  camera: Point;
  /** What the room lets the player see. Show no more, or things pop in at the edge. */
  viewWidth: number;
  viewHeight: number;
  /** The snake that the camera follows: the player's, their killer, or a spectator's choice. */
  focus: number | null;
  /** The player's score; after a death, the last one. */
  score: number;
  /** While the player is dead, how long until they may respawn. */
  respawnInMs: number | null;
  standings: Standings;
  /** A square grid over the world, row by row: 1 where a square holds more snake than the average one. */
  minimap: Uint8Array;
  game: GameState;
  /** The team of the player's snake, or of their last one. */
  team: number | null;
  /** Whether the player has asked for a snake and the game keeps them watching, as until the next round. */
  held: boolean;
  /** Whether the room has chat, and this client is not muted. */
  mayChat: boolean;
}

export interface Snake {
  who: Identity;
  skin: number;
  radius: number;
  boosting: boolean;
  /** Whether it is harmless, as when newly spawned. Draw it translucent. */
  ghost: boolean;
  own: boolean;
  /** Whether it is only a piece of a body, with no head to draw. On a narrow link, the part near the player comes first. */
  piece: boolean;
  head: Point;
  heading: number;
  /** The x and y of each point of its spine, from the head, with a point on every bend. Use it to draw a ribbon. */
  body: Float32Array;
  /** The same for points one segment apart, which keep their index as it moves. Use them to draw discs and stripes. */
  segments: Float32Array;
  /** Its team, whose colour its skin then has. */
  team: number | null;
  /** The amount is its speed, as a percentage of the rules'. */
  speed: Effect | null;
  /** No snake can kill it. */
  shield: Effect | null;
  /** The amount is how far it pulls pellets, in its own radii. */
  magnet: Effect | null;
  /** Four bytes of the game's own. */
  tag: Uint8Array;
}

export interface Effect {
  amount: number;
  leftMs: number;
}

/** Each array has an entry for each pellet, but `positions` has two: x and y. */
export interface Pellets {
  count: number;
  positions: Float32Array;
  /** One lasts as long as its pellet, so it can pick a colour. Pellets far apart may share one. */
  ids: Uint16Array;
  radii: Float32Array;
  worths: Uint16Array;
  /** 0 for ordinary food, or one of the game's own kinds, from 1 to 15. */
  kinds: Uint8Array;
  /** -1, until it is eaten. It then goes from 0 to 1 on its way into the mouth. */
  swallowed: Float32Array;
}

export interface Standings {
  /** The top ten, best first. */
  leaders: { who: Identity; score: number; own: boolean }[];
  /** The player's place, from 1; 0 without a snake. */
  rank: number;
  kills: number;
  players: number;
  /** Bots included. */
  snakes: number;
}

/** What the room's game has published. In a room without one, all of it is empty. */
export interface GameState {
  /** What is going on, such as "Round 2". */
  phase: string;
  /** News to show large, such as "Red wins". */
  banner: string;
  timeLeftMs: number | null;
  teamScores: Uint32Array;
  friendlyCollisions: boolean;
  /** A head that leaves it dies. */
  boundary: Circle | null;
  /** Where the boundary is going. */
  boundaryGoal: Circle | null;
  /** A harmless place that the game points out. */
  zone: Circle | null;
  /** Up to 64 bytes of the game's own. */
  data: Uint8Array;
}

export interface Team {
  name: string;
  /** As `0xRRGGBB`. */
  colour: number;
}

/** The room's `[rules]` settings, under the names that they have there, and these two. */
export interface Rules {
  /** The side of the square world. */
  world: number;
  steering: "free" | "pivot";
  tick_rate: number;
  ticks_per_snapshot: number;
  speed: number;
  boost_speed: number;
  boost_min_score: number;
  boost_cost: number;
  turn_rate: number;
  segment_spacing: number;
  min_segments: number;
  max_segments: number;
  points_per_segment: number;
  min_radius: number;
  max_radius: number;
  segments_per_radius: number;
  contact_slack: number;
  pellet_base_radius: number;
  pellet_max_radius: number;
  magnet_radii: number;
  magnet_speed: number;
  claim_slack: number;
  claims_per_second: number;
  respawn_delay_ms: number;
  view_width: number;
  view_height: number;
  view_growth: number;
  view_margin: number;
}

export interface Death {
  victim: Identity;
  killer: Identity | null;
  cause: "wall" | "body" | "head_on" | "own_body" | "left" | "boundary" | "game";
  /** For the cause `game`, the game's words, which follow the victim's name. */
  causeText: string;
  score: number;
  tick: number;
  /** Where the head was, and where it touched what killed it. */
  impact: { head: Point; contact: Point } | null;
}

/** Something that happened once. Later releases may add types. */
export type Event =
  /** The client has a seat. After `reconnecting`, it is a new one: the old was lost. */
  | { type: "joined" }
  | { type: "spawned"; snake: number }
  /** The player's snake died, or killed another, or another died in view. */
  | { type: "died" | "killed" | "witnessed"; death: Death }
  /** A game's own message. */
  | { type: "message"; bytes: Uint8Array }
  /** `player` is `null` where the room itself speaks. The client's own lines come back too. */
  | { type: "chat"; player: number | null; name: string; teamOnly: boolean; text: string }
  /** The room is restarting or has been silent, and the client is dialling again to take its seat back. */
  | { type: "reconnecting"; reason: "restarting" | "timed_out" }
  | { type: "resumed" }
  /** Always the last. `reason` is a fixed name such as `full`, `kicked` or `unreachable`, and `text` is for people. */
  | { type: "disconnected"; reason: string; text: string };

export interface Stats {
  rttMs: number;
  jitterMs: number;
  /** How far a player's scene runs ahead of the snapshots. */
  leadMs: number;
  /** The recent share of datagrams that was lost each way, from 0 to 1. */
  lossUp: number;
  lossDown: number;
  sentBytes: number;
  receivedBytes: number;
  snapshots: number;
  verifiedSnapshots: number;
  desyncs: number;
}
