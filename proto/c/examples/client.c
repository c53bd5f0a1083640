// Joins a room, steers across and then up or down, and reports what it sees.
//
//   client ADDRESS [SERVER_KEY [TOKEN]]

#define _POSIX_C_SOURCE 200809L

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "krait.h"

#ifdef _WIN32
#include <windows.h>
static void wait_a_frame(void) { Sleep(16); }
#else
#include <time.h>
static void wait_a_frame(void) {
    struct timespec frame = {0, 16000000};
    nanosleep(&frame, NULL);
}
#endif

static const float QUARTER_TURN = 1.5707964f, LEG_PX = 200;
static const uint8_t LAUGH = 1;
enum { PATIENCE_FRAMES = 1200 };

static void check(KraitResult result) {
    if (result != KRAIT_RESULT_OK) {
        fprintf(stderr, "error %d: %s\n", result, krait_last_error());
        exit(1);
    }
}

static void handle_events(KraitClient *client) {
    KraitEvent event = {.size = sizeof event};
    do {
        check(krait_next_event(client, &event));
        switch (event.kind) {
        case KRAIT_EVENT_KIND_JOINED:
            puts("joined");
            // The room in examples/emotes.rs passes this on. `krait serve` ignores it.
            check(krait_send_message(client, &LAUGH, sizeof LAUGH));
            break;
        case KRAIT_EVENT_KIND_MESSAGE:
            printf("message");
            for (uint32_t at = 0; at < event.message_length; at++) printf(" %02x", event.message[at]);
            puts("");
            break;
        case KRAIT_EVENT_KIND_CHAT:
            printf("%s says %s\n", event.snake.name, (const char *)event.message);
            break;
        case KRAIT_EVENT_KIND_DIED:
            printf("died with %u points\n", event.score);
            check(krait_respawn(client));
            break;
        case KRAIT_EVENT_KIND_DISCONNECTED:
            fprintf(stderr, "disconnected (%u): %s\n", event.reason, event.text);
            krait_free(client);
            exit(1);
        default:
            break;
        }
    } while (event.kind != KRAIT_EVENT_KIND_NONE);
}

// Runs frames until one has the player's snake in it.
static KraitSnake next_frame(KraitClient *client, KraitScene *scene) {
    static int frames;
    do {
        if (++frames > PATIENCE_FRAMES) {
            fputs("the snake did not go where it was steered\n", stderr);
            exit(1);
        }
        wait_a_frame();
        check(krait_update(client));
        handle_events(client);
        check(krait_scene(client, 0, scene));
    } while (scene->own_index < 0);
    KraitSnake snake = {.size = sizeof snake};
    check(krait_snake(client, (uint32_t)scene->own_index, &snake));
    return snake;
}

// A game would draw these.
static void describe(KraitClient *client, const KraitScene *scene) {
    for (uint32_t index = 0; index < scene->snake_count; index++) {
        KraitSnake snake = {.size = sizeof snake};
        check(krait_snake(client, index, &snake));
        KraitPoint *segments = calloc(snake.segment_count, sizeof *segments);
        check(krait_snake_segments(client, index, segments, snake.segment_count));
        KraitPoint tail = segments[snake.segment_count - 1];
        printf("%s runs from (%.0f, %.0f) to (%.0f, %.0f)\n", snake.who.name, snake.head.x, snake.head.y,
               tail.x, tail.y);
        free(segments);
    }
    unsigned worth = 0;
    for (uint32_t index = 0; index < scene->pellet_count; index++) {
        KraitPellet pellet = {.size = sizeof pellet};
        check(krait_pellet(client, index, &pellet));
        worth += pellet.worth;
    }
    printf("%u pellets worth %u points\n", scene->pellet_count, worth);
}

int main(int argc, char **argv) {
    if (argc < 2 || argc > 4) {
        fputs("usage: client ADDRESS [SERVER_KEY [TOKEN]]\n", stderr);
        return 2;
    }
    if (krait_abi_version() != KRAIT_ABI_VERSION) {
        fprintf(stderr, "krait %s has another ABI than krait.h\n", krait_version());
        return 1;
    }
    KraitOptions options = {.size = sizeof options, .name = "Sea snake", .verify = 1};
    options.server_key = argc > 2 ? argv[2] : NULL;
    options.token = argc > 3 ? argv[3] : NULL;
    KraitClient *client;
    check(krait_connect(argv[1], &options, &client));

    KraitScene scene = {.size = sizeof scene};
    KraitSnake snake = next_frame(client, &scene);
    KraitRules rules = {.size = sizeof rules};
    check(krait_rules(client, &rules));

    // Both legs lead toward the middle, away from the walls.
    float middle = (float)rules.world / 2;
    float legs[] = {snake.head.x < middle ? 0 : 2 * QUARTER_TURN,
                    snake.head.y < middle ? QUARTER_TURN : 3 * QUARTER_TURN};
    for (int leg = 0; leg < 2; leg++) {
        KraitSnake start = snake;
        float gone = 0;
        while (gone < LEG_PX) {
            // Pivot steering ignores a reversal, so turning round takes two quarter turns.
            float aside = cosf(snake.heading - legs[leg]) < -0.99f ? QUARTER_TURN : 0;
            check(krait_steer(client, legs[leg] + aside, 0));
            snake = next_frame(client, &scene);
            // Count only while this life of the snake faces the way that it was told to.
            if (snake.who.id != start.who.id || cosf(snake.heading - legs[leg]) < 0.99f) start = snake;
            gone = (snake.head.x - start.head.x) * cosf(legs[leg]) + (snake.head.y - start.head.y) * sinf(legs[leg]);
        }
        KraitResult said = krait_say(client, "turning", 0);
        if (said != KRAIT_RESULT_NO_CHAT) check(said);
        printf("moved %.0f px along heading %.2f\n", gone, legs[leg]);
    }

    describe(client, &scene);
    KraitGame game = {.size = sizeof game};
    check(krait_game(client, &game));
    if (game.team_count > 0) printf("%s, in team %d of %u\n", game.phase, snake.team, game.team_count);
    KraitStats stats = {.size = sizeof stats};
    check(krait_stats(client, &stats));
    printf("%.0f verified snapshots, %.0f desyncs\n", (double)stats.verified_snapshots, (double)stats.desyncs);
    krait_free(client);
    return 0;
}
