// The krait client library. docs/c-library.md is its manual.
//
// Each frame: krait_steer, krait_update, krait_next_event until it gives KRAIT_EVENT_KIND_NONE, then
// krait_scene and its parts.
//
// Errors    A function that can fail returns a KraitResult, and krait_last_error has the words for it.
// Pointers  A null pointer is an error unless a comment allows it. Any other must be valid and aligned for
//           the call. The library keeps none of them.
// Structs   Set `size` to the struct's sizeof before passing it, in or out. Later releases only add fields
//           at the end, and still take the earlier sizes. No struct has padding, so each addition changes the
//           size. Bytes named `reserved` never get a meaning.
// Enums     Later releases may add values. Flags are uint8_t, where 0 is false.
// Text      UTF-8, ended by a zero byte.
// Threads   The library starts none. A client may move between threads, but takes one call at a time.
//           Different clients may be used at once.
// Units     World pixels, with x to the right and y downward. Angles are radians from x toward y.

#ifndef KRAIT_H
#define KRAIT_H

// Written by cbindgen. To renew it: KRAIT_WRITE_HEADER=1 cargo test -p krait-c --test header

#include <stddef.h>
#include <stdint.h>

// Rises only when a program built for an earlier header would break. Compare it with krait_abi_version.
#define KRAIT_ABI_VERSION 1

// Room for any name and its zero byte.
#define KRAIT_NAME_BYTES 104

// Room for a key or a sentence, and its zero byte.
#define KRAIT_TEXT_BYTES 256

// The most bytes in a game's own message.
#define KRAIT_MAX_MESSAGE_BYTES 480

// Skins are the numbers below this.
#define KRAIT_SKINS 64

// Squares along each side of the minimap.
#define KRAIT_MINIMAP_SIDE 48

// The most teams in a room.
#define KRAIT_TEAMS 8

// The most bytes of a game's own in the room's state.
#define KRAIT_MAX_STATE_BYTES 64

// The most characters in a line of chat.
#define KRAIT_MAX_CHAT_CHARS 80

// How a call went. Every error is negative.
enum KraitResult
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It worked.
    KRAIT_RESULT_OK = 0,
    // A pointer was null.
    KRAIT_RESULT_NULL_POINTER = -1,
    // A struct's `size` was not set, or is from a newer header than the library.
    KRAIT_RESULT_STRUCT_SIZE = -2,
    // A buffer is too small, and nothing was written to it.
    KRAIT_RESULT_SHORT_BUFFER = -3,
    // A name, key, number or message is not allowed.
    KRAIT_RESULT_BAD_ARGUMENT = -4,
    // An index is not below its count in the last scene.
    KRAIT_RESULT_OUT_OF_RANGE = -5,
    // The address could not be read or looked up, or the system gave no socket.
    KRAIT_RESULT_NETWORK = -6,
    // The client has no seat at the moment.
    KRAIT_RESULT_NOT_JOINED = -7,
    // Too many messages still wait for the server's acknowledgement. Try again in a later frame.
    KRAIT_RESULT_QUEUE_FULL = -8,
    // The library has a bug. Only krait_free works on that client from now on.
    KRAIT_RESULT_PANIC = -9,
    // The room has no chat, or has muted this client.
    KRAIT_RESULT_NO_CHAT = -10,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum KraitResult KraitResult;
#else
typedef int32_t KraitResult;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What an event is, and so which of its fields are set.
enum KraitEventKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // No event is waiting.
    KRAIT_EVENT_KIND_NONE = 0,
    // The server gave the client a seat. After RECONNECTING, it is a new one: the old was lost.
    KRAIT_EVENT_KIND_JOINED = 1,
    // The player has a new snake: `snake.id`.
    KRAIT_EVENT_KIND_SPAWNED = 2,
    // The player's snake died: `snake`, `killer`, `cause`, `score`, `tick`, `has_place`, `head` and `contact`.
    KRAIT_EVENT_KIND_DIED = 3,
    // The player's snake killed another, with the fields of DIED.
    KRAIT_EVENT_KIND_KILLED = 4,
    // Another snake died in view, with the fields of DIED.
    KRAIT_EVENT_KIND_WITNESSED = 5,
    // A game's own message from the server: `message` and `message_length`.
    KRAIT_EVENT_KIND_MESSAGE = 6,
    // The client is dialling again to take its seat back: `reason` is TIMED_OUT or RESTARTING.
    KRAIT_EVENT_KIND_RECONNECTING = 7,
    // The client has its old seat back.
    KRAIT_EVENT_KIND_RESUMED = 8,
    // The client is closed for good: `reason` and `text`. This is always the last event.
    KRAIT_EVENT_KIND_DISCONNECTED = 9,
    // A line of chat: the speaker's `snake.player` and `snake.name`, `team_only`, and the line in `message`, ended by
    // a zero byte. Where the room itself speaks, the player is -1.
    KRAIT_EVENT_KIND_CHAT = 10,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum KraitEventKind KraitEventKind;
#else
typedef uint32_t KraitEventKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a snake died of.
enum KraitCause
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // No cause, or one that this release has no number for.
    KRAIT_CAUSE_OTHER = 0,
    // Its head left the world.
    KRAIT_CAUSE_WALL = 1,
    // Its head met another snake's body.
    KRAIT_CAUSE_BODY = 2,
    // Its head met another head.
    KRAIT_CAUSE_HEAD_ON = 3,
    // Its head met its own body, under pivot steering.
    KRAIT_CAUSE_OWN_BODY = 4,
    // Its player left the room.
    KRAIT_CAUSE_LEFT = 5,
    // Its head left the game's boundary.
    KRAIT_CAUSE_BOUNDARY = 6,
    // The game ended it. The event's `text` has the words that follow the victim's name.
    KRAIT_CAUSE_GAME = 7,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum KraitCause KraitCause;
#else
typedef uint32_t KraitCause;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why a client is closed.
enum KraitReason
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // No reason, or one that this release has no number for.
    KRAIT_REASON_OTHER = 0,
    // The server is stopping.
    KRAIT_REASON_SHUTDOWN = 1,
    // The client chose to leave.
    KRAIT_REASON_LEFT = 2,
    // The server fell silent.
    KRAIT_REASON_TIMED_OUT = 3,
    // The connection could not keep up.
    KRAIT_REASON_TOO_SLOW = 4,
    // An operator removed the player.
    KRAIT_REASON_KICKED = 5,
    // The player or address may not join.
    KRAIT_REASON_BANNED = 6,
    // A newer connection took this one's place.
    KRAIT_REASON_REPLACED = 7,
    // The server says that the client broke the protocol.
    KRAIT_REASON_PROTOCOL_ERROR = 8,
    // Every seat is taken.
    KRAIT_REASON_FULL = 9,
    // The server is overloaded for now.
    KRAIT_REASON_BUSY = 10,
    // The name breaks the rules.
    KRAIT_REASON_BAD_NAME = 11,
    // The server needs a join token.
    KRAIT_REASON_TOKEN_MISSING = 12,
    // The token's time is over.
    KRAIT_REASON_TOKEN_EXPIRED = 13,
    // The token is damaged or wrongly signed.
    KRAIT_REASON_TOKEN_FORGED = 14,
    // The token has been used before.
    KRAIT_REASON_TOKEN_REUSED = 15,
    // The token is for another server, or for this one before it restarted.
    KRAIT_REASON_TOKEN_FOR_OTHER_BOOT = 16,
    // The token does not grant the role asked for.
    KRAIT_REASON_ROLE_NOT_ALLOWED = 17,
    // The server is about to stop, and takes no new players.
    KRAIT_REASON_DRAINING = 18,
    // The client's address has as many connections as it may.
    KRAIT_REASON_TOO_MANY_FROM_ADDRESS = 19,
    // The two ends speak different versions of the protocol.
    KRAIT_REASON_WRONG_VERSION = 20,
    // Nothing came back from that address.
    KRAIT_REASON_NO_ANSWER = 21,
    // The server answered, but the handshake did not finish in time.
    KRAIT_REASON_UNFINISHED = 22,
    // The server's key is not the pinned one.
    KRAIT_REASON_WRONG_KEY = 23,
    // The server broke the protocol.
    KRAIT_REASON_BAD_SERVER = 24,
    // The room's game does not admit the player. The event's `text` says why.
    KRAIT_REASON_REFUSED = 25,
    // The server is restarting, and has kept the seat. Only RECONNECTING has this reason.
    KRAIT_REASON_RESTARTING = 26,
    // The room was full, and the player had long been dead or idle.
    KRAIT_REASON_IDLE = 27,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum KraitReason KraitReason;
#else
typedef uint32_t KraitReason;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Where a client stands with the server.
enum KraitState
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It has no seat yet.
    KRAIT_STATE_CONNECTING = 0,
    // It has a seat.
    KRAIT_STATE_JOINED = 1,
    // It timed out or the server is restarting, and it is dialling again.
    KRAIT_STATE_RECONNECTING = 2,
    // It is over. Make a new client to try again.
    KRAIT_STATE_CLOSED = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum KraitState KraitState;
#else
typedef uint32_t KraitState;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A connection to a room.
typedef struct KraitClient KraitClient;

// How to join. Zero is the default of every field but `size`.
typedef struct KraitOptions {
    // sizeof(KraitOptions)
    uint32_t size;
    // How long joining may take, and how long the server may stay silent. 0 means 10,000.
    uint32_t timeout_ms;
    // At most 24 characters, or null. A token's name takes its place.
    const char *name;
    // The join token, for a server that wants one; else null or empty.
    const char *token;
    // The key that the server must prove, as `krait keygen` prints it. With null, any server is trusted.
    const char *server_key;
    // A number below KRAIT_SKINS, which every client draws as it likes.
    uint8_t skin;
    // Whether to watch instead of playing.
    uint8_t spectator;
    // Whether to ask for a checksum in each snapshot. Mismatches count in KraitStats.
    uint8_t verify;
    // Never read.
    uint8_t reserved[5];
} KraitOptions;

// One life of one snake. 0 is no snake.
typedef uint64_t KraitSnakeId;

// A snake and whose it is. It never gains a field, so it has no `size`.
typedef struct KraitIdentity {
    // This life of the snake.
    KraitSnakeId id;
    // The room's number for its player, or -1 for a bot.
    int64_t player;
    // It has no control characters, but may look like markup. It is empty until the server has told it.
    char name[KRAIT_NAME_BYTES];
} KraitIdentity;

// A place in the world. It never gains a field, so it has no `size`.
typedef struct KraitPoint {
    // From the left wall.
    float x;
    // From the top wall.
    float y;
} KraitPoint;

// Something that happened once.
typedef struct KraitEvent {
    // sizeof(KraitEvent)
    uint32_t size;
    // Which of the other fields are set.
    KraitEventKind kind;
    // The snake that spawned or died.
    struct KraitIdentity snake;
    // The snake that it ran into. Its id is 0 if there was none.
    struct KraitIdentity killer;
    // What it died of.
    KraitCause cause;
    // Its last score.
    uint32_t score;
    // Why the client is closed, or is dialling again.
    KraitReason reason;
    // The bytes in `message`.
    uint32_t message_length;
    // The reason as a phrase for people, or a game's words for a death.
    char text[KRAIT_TEXT_BYTES];
    // Whatever the program around the room sent.
    uint8_t message[KRAIT_MAX_MESSAGE_BYTES];
    // The server's tick in which it died.
    uint64_t tick;
    // The middle of its head then.
    struct KraitPoint head;
    // Where that touched what killed it.
    struct KraitPoint contact;
    // Whether `head` and `contact` are set. A server of the first release does not say.
    uint8_t has_place;
    // Whether a line of chat went only to a team.
    uint8_t team_only;
    // Zeros.
    uint8_t reserved[6];
} KraitEvent;

// A circle in the world. It never gains a field, so it has no `size`.
typedef struct KraitCircle {
    // Its middle.
    struct KraitPoint centre;
    // Half its width.
    float radius;
} KraitCircle;

// What the room's game has published, and what holds for this client. A room without a game has nothing.
typedef struct KraitGame {
    // sizeof(KraitGame)
    uint32_t size;
    // What the game's timer has left. It is negative without one.
    float time_left_ms;
    // The team of the player's snake, or of their last one; or -1.
    int32_t team;
    // How many of `team_scores` count.
    uint32_t team_count;
    // By team.
    uint32_t team_scores[KRAIT_TEAMS];
    // A head that leaves it dies.
    struct KraitCircle boundary;
    // Where the boundary is going, or is once it has stopped.
    struct KraitCircle boundary_goal;
    // A harmless place that the game points out. Without one, its radius is 0.
    struct KraitCircle zone;
    // The bytes in `data`.
    uint32_t data_length;
    // Whether `boundary` and `boundary_goal` are set.
    uint8_t has_boundary;
    // Whether snakes of one team can kill each other.
    uint8_t friendly_collisions;
    // Whether the player has asked for a snake and the game keeps them watching.
    uint8_t held;
    // Whether the room has chat, and this client is not muted.
    uint8_t may_chat;
    // What is going on, such as "Round 2". It has no control characters, but may look like markup.
    char phase[KRAIT_TEXT_BYTES];
    // News to show large, such as "Red wins". It is usually empty.
    char banner[KRAIT_TEXT_BYTES];
    // The game's own.
    uint8_t data[KRAIT_MAX_STATE_BYTES];
} KraitGame;

// Who a client is, and whom it talks to.
typedef struct KraitStatus {
    // sizeof(KraitStatus)
    uint32_t size;
    // Where it stands.
    KraitState state;
    // The room's number for this player, or -1 before joining.
    int64_t player;
    // The key that the server proved or must prove, or empty. Pin it to recognise the server next time.
    char server_key[KRAIT_TEXT_BYTES];
    // Whether it has joined to watch.
    uint8_t spectator;
    // Zeros.
    uint8_t reserved[7];
} KraitStatus;

// The rules that a game needs in order to draw and steer.
typedef struct KraitRules {
    // sizeof(KraitRules)
    uint32_t size;
    // The side of the square world.
    uint32_t world;
    // Ticks a second.
    uint32_t tick_rate;
    // A snake's pixels a second.
    uint32_t speed;
    // A boosting snake's pixels a second.
    uint32_t boost_speed;
    // The least score that allows boosting.
    uint32_t boost_min_score;
    // The distance between segments.
    uint32_t segment_spacing;
    // The most segments that a snake grows to.
    uint32_t max_segments;
    // Whether snakes turn at once in four directions, instead of freely.
    uint8_t pivot_steering;
    // Zeros.
    uint8_t reserved[3];
} KraitRules;

// How the connection is doing. Counts run from krait_connect.
typedef struct KraitStats {
    // sizeof(KraitStats)
    uint32_t size;
    // The smoothed round trip.
    float rtt_ms;
    // How far snapshots arrive from their schedule, on average.
    float jitter_ms;
    // The recent share of datagrams to the server that was lost, from 0 to 1.
    float loss_up;
    // The recent share of datagrams from the server that was lost or overtaken, from 0 to 1.
    float loss_down;
    // How far a player's scene runs ahead of the snapshots as they arrive.
    float lead_ms;
    // How far a spectator's scene runs behind the snapshots. It is 0 for a player.
    float interpolation_delay_ms;
    // How far the newest snapshot moved the predicted head.
    float correction_px;
    // UDP payload sent after the handshake.
    uint64_t sent_bytes;
    // UDP payload received after the handshake.
    uint64_t received_bytes;
    // Snapshots decoded.
    uint64_t snapshots;
    // Snapshots whose checksum matched.
    uint64_t verified_snapshots;
    // Snapshots whose checksum did not match, or that could not be decoded.
    uint64_t desyncs;
} KraitStats;

// The outline of what there is to draw at one instant. It is empty until the first snapshot.
typedef struct KraitScene {
    // sizeof(KraitScene)
    uint32_t size;
    // The snakes in and near the view, for krait_snake. Their order holds from frame to frame.
    uint32_t snake_count;
    // The pellets in and near the view, for krait_pellet.
    uint32_t pellet_count;
    // The places on the leaderboard, best first, for krait_leader.
    uint32_t leader_count;
    // The snake that the camera follows: the player's, their killer, or a spectator's choice.
    KraitSnakeId focus;
    // The middle of the view.
    struct KraitPoint camera;
    // The width that the server lets the player see. Show no more, or things pop in at the edge.
    float view_width;
    // The height that goes with it.
    float view_height;
    // The index of the player's snake, or -1 without one.
    int32_t own_index;
    // While the player is dead, how long until they may respawn. Else it is negative.
    float respawn_in_ms;
    // The player's score; after a death, the last one.
    uint32_t score;
    // The player's place, from 1; 0 without a snake.
    uint32_t rank;
    // The player's kills.
    uint32_t kills;
    // Players in the room.
    uint32_t room_players;
    // Snakes in the room, bots included.
    uint32_t room_snakes;
    // Zeros.
    uint8_t reserved[4];
} KraitScene;

// A snake to draw.
typedef struct KraitSnake {
    // sizeof(KraitSnake)
    uint32_t size;
    // Half its width.
    float radius;
    // Its id, player and name.
    struct KraitIdentity who;
    // The middle of its head.
    struct KraitPoint head;
    // Where its head faces.
    float heading;
    // The points that krait_snake_segments writes.
    uint32_t segment_count;
    // The points that krait_snake_body writes.
    uint32_t body_count;
    // A number below KRAIT_SKINS.
    uint8_t skin;
    // Whether it is boosting.
    uint8_t boosting;
    // Whether it is harmless: newly spawned, or seen to die just before the player passed into it. Draw it translucent.
    uint8_t ghost;
    // Whether it is the player's.
    uint8_t own;
    // Whether it is only a piece of a body that has arrived ahead of the rest. Draw it with no head.
    uint8_t piece;
    // Its speed as a percentage of the rules', while `speed_ms` is above 0.
    uint8_t speed_percent;
    // How far it pulls pellets in its own radii, while `magnet_ms` is above 0.
    uint8_t magnet_radii;
    // Zero.
    uint8_t reserved;
    // Bytes of the game's own.
    uint8_t tag[4];
    // Its team, whose colour its skin then has; or -1.
    int32_t team;
    // How much longer a game's effect on its speed lasts, or 0.
    float speed_ms;
    // How much longer no snake can kill it, or 0.
    float shield_ms;
    // How much longer a game's effect on its magnet lasts, or 0.
    float magnet_ms;
} KraitSnake;

// A pellet to draw.
typedef struct KraitPellet {
    // sizeof(KraitPellet)
    uint32_t size;
    // Its radius at rest.
    float radius;
    // Its middle. A swallowed pellet is already on its way into the mouth.
    struct KraitPoint position;
    // The snake that has just eaten it, or 0.
    KraitSnakeId swallowed_by;
    // From 0, where it was caught, to 1, in the mouth.
    float swallow_progress;
    // It lasts as long as the pellet, so it can pick a colour. Pellets far apart may share one.
    uint16_t id;
    // The points that it gives.
    uint16_t worth;
    // 0 for an ordinary pellet, or one of the game's own kinds, from 1 to 15.
    uint8_t kind;
    // Zeros.
    uint8_t reserved[7];
} KraitPellet;

// A place on the leaderboard.
typedef struct KraitLeader {
    // sizeof(KraitLeader)
    uint32_t size;
    // Its score.
    uint32_t score;
    // Its id, player and name.
    struct KraitIdentity who;
    // Whether it is the player's.
    uint8_t own;
    // Zeros.
    uint8_t reserved[7];
} KraitLeader;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The KRAIT_ABI_VERSION that the library was built with.
uint32_t krait_abi_version(void);

// The library's release, such as "0.1.0". Do not free it.
const char *krait_version(void);

// Why this thread's last failed call failed, in English. Never null; the next failure overwrites it.
const char *krait_last_error(void);

// Starts to join the server at `address`, such as "127.0.0.1:7777". A JOINED or DISCONNECTED event tells
// how that went. No other call blocks, and this one only to look up a host name. A name's addresses are tried
// in turn, within the timeout.
//
// `*client` becomes the new client, for krait_free, or null after an error.
KraitResult krait_connect(const char *address,
                          const struct KraitOptions *options,
                          struct KraitClient **client);

// Tells the server goodbye and frees the client, which must not be used again. Null is allowed.
void krait_free(struct KraitClient *client);

// Reads what has arrived and sends what is due. Call it every frame, and at least 20 times a second.
KraitResult krait_update(struct KraitClient *client);

// Sets the steering from the next tick on. Under pivot steering, the nearest of four directions counts.
KraitResult krait_steer(struct KraitClient *client, float radians, uint8_t boost);

// Asks for a new snake after a death. If it is too early, the server waits until the rules allow it.
KraitResult krait_respawn(struct KraitClient *client);

// Makes the view of a spectator, or of a player who is held, follow a snake or, with 0, the leader.
KraitResult krait_follow(struct KraitClient *client, KraitSnakeId snake);

// Queues a game's own message of up to KRAIT_MAX_MESSAGE_BYTES, to arrive once and in order unless the
// connection is lost. `bytes` may be null if `length` is 0.
KraitResult krait_send_message(struct KraitClient *client, const uint8_t *bytes, size_t length);

// Tells the server goodbye. The last scene can still be drawn, and the client must still be freed.
KraitResult krait_leave(struct KraitClient *client);

// Takes the oldest event, or gives one of kind NONE. Up to 4,096 wait; past that the oldest are dropped.
KraitResult krait_next_event(struct KraitClient *client, struct KraitEvent *event);

// Gives the game's part of the last scene.
KraitResult krait_game(struct KraitClient *client, struct KraitGame *game);

// The colour of a team, as 0xRRGGBB.
uint32_t krait_team_colour(uint8_t team);

// Queues a line of chat of up to KRAIT_MAX_CHAT_CHARS characters, to the room or to the player's team.
KraitResult krait_say(struct KraitClient *client, const char *text, uint8_t team_only);

// Tells where the client stands.
KraitResult krait_status(struct KraitClient *client, struct KraitStatus *status);

// Gives the room's rules, or NOT_JOINED before the first JOINED event.
KraitResult krait_rules(struct KraitClient *client, struct KraitRules *rules);

// Tells how the connection is doing.
KraitResult krait_stats(struct KraitClient *client, struct KraitStats *stats);

// Works out what to draw in a frame that will be shown `ahead_ms` from now: 0, or up to 1,000.
// Its parts stay as they are until the next call. Time never runs backward.
KraitResult krait_scene(struct KraitClient *client, float ahead_ms, struct KraitScene *scene);

// Gives a snake of the last scene.
KraitResult krait_snake(struct KraitClient *client, uint32_t index, struct KraitSnake *snake);

// Writes a snake's `segment_count` points, evenly spaced from the head, and then the tail. They slide as it
// moves, and keep their index. Use them to draw discs and stripes.
KraitResult krait_snake_segments(struct KraitClient *client,
                                 uint32_t index,
                                 struct KraitPoint *points,
                                 size_t capacity);

// Writes a snake's `body_count` points: its spine from the head to the tail, with a point on every bend and
// pivot. Use them to draw a ribbon.
KraitResult krait_snake_body(struct KraitClient *client,
                             uint32_t index,
                             struct KraitPoint *points,
                             size_t capacity);

// Gives a pellet of the last scene.
KraitResult krait_pellet(struct KraitClient *client, uint32_t index, struct KraitPellet *pellet);

// Gives a place on the last scene's leaderboard.
KraitResult krait_leader(struct KraitClient *client, uint32_t index, struct KraitLeader *leader);

// Writes the last scene's minimap: KRAIT_MINIMAP_SIDE rows of as many bytes, from the top left. A square is
// 255 if it holds more snake than the average one, else 0.
KraitResult krait_minimap(struct KraitClient *client, uint8_t *squares, size_t capacity);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* KRAIT_H */
