// Joins a room, steers across and then up or down, and reports what it sees.
//
//   mono Client.exe ADDRESS [SERVER_KEY [TOKEN]]

using System;
using System.IO;
using System.Linq;
using System.Text;
using System.Threading;
using Krait;
using static Krait.Native;

static class Example
{
    const double LegPx = 200;
    const int PatienceFrames = 1200;

    static readonly byte[] Laugh = { 1 };

    static KraitClient client;
    static KraitScene scene = KraitScene.New();
    static int frames;

    static int Main(string[] args)
    {
        if (args.Length < 1 || args.Length > 3)
        {
            Console.Error.WriteLine("usage: Client.exe ADDRESS [SERVER_KEY [TOKEN]]");
            return 2;
        }
        Console.OutputEncoding = new UTF8Encoding(false);
        try
        {
            using (client = KraitClient.Connect(args[0], "Ζωή", args.ElementAtOrDefault(1), args.ElementAtOrDefault(2)))
            {
                Play();
                Describe();
            }
            return 0;
        }
        catch (Exception error) when (error is KraitException || error is IOException)
        {
            Console.Error.WriteLine(error.Message);
            return 1;
        }
    }

    static void Play()
    {
        KraitSnake snake = NextFrame();
        var rules = KraitRules.New();
        krait_rules(client, ref rules).Check();

        // Both legs lead toward the middle, away from the walls.
        double middle = rules.world / 2.0;
        double[] legs = { snake.head.x < middle ? 0 : Math.PI, (snake.head.y < middle ? 0.5 : 1.5) * Math.PI };
        foreach (double leg in legs)
        {
            KraitSnake start = snake;
            double gone = 0;
            while (gone < LegPx)
            {
                // Pivot steering ignores a reversal, so turning round takes two quarter turns.
                double aside = Math.Cos(snake.heading - leg) < -0.99 ? Math.PI / 2 : 0;
                krait_steer(client, (float)(leg + aside), 0).Check();
                snake = NextFrame();
                // Count only while this life of the snake faces the way that it was told to.
                if (snake.who.id != start.who.id || Math.Cos(snake.heading - leg) < 0.99) start = snake;
                gone = (snake.head.x - start.head.x) * Math.Cos(leg) + (snake.head.y - start.head.y) * Math.Sin(leg);
            }
            var said = krait_say(client, "στροφή", 0);
            if (said != KraitResult.NoChat) said.Check();
            Console.WriteLine($"moved {gone:F0} px along heading {leg:F2}");
        }
    }

    // Runs frames until one has the player's snake in it.
    static KraitSnake NextFrame()
    {
        do
        {
            if (++frames > PatienceFrames) throw new IOException("the snake did not go where it was steered");
            Thread.Sleep(16);
            krait_update(client).Check();
            HandleEvents();
            krait_scene(client, 0, ref scene).Check();
        } while (scene.own_index < 0);
        var snake = KraitSnake.New();
        krait_snake(client, (uint)scene.own_index, ref snake).Check();
        return snake;
    }

    static void HandleEvents()
    {
        var next = KraitEvent.New();
        do
        {
            krait_next_event(client, ref next).Check();
            switch (next.kind)
            {
                case KraitEventKind.Joined:
                    Console.WriteLine("joined");
                    // The room in examples/emotes.rs passes this on. `krait serve` ignores it.
                    krait_send_message(client, Laugh, (UIntPtr)Laugh.Length).Check();
                    break;
                case KraitEventKind.Message:
                    Console.WriteLine("message" + string.Concat(next.Message.Select(part => $" {part:x2}")));
                    break;
                case KraitEventKind.Chat:
                    Console.WriteLine($"{next.snake.Name} says {next.ChatText}");
                    break;
                case KraitEventKind.Died:
                    Console.WriteLine($"died with {next.score} points");
                    krait_respawn(client).Check();
                    break;
                case KraitEventKind.Disconnected:
                    throw new IOException($"disconnected ({next.reason}): {next.Text}");
            }
        } while (next.kind != KraitEventKind.None);
    }

    // A game would draw these.
    static void Describe()
    {
        var snake = KraitSnake.New();
        for (uint index = 0; index < scene.snake_count; index++)
        {
            krait_snake(client, index, ref snake).Check();
            var body = new KraitPoint[snake.body_count];
            krait_snake_body(client, index, body, (UIntPtr)body.Length).Check();
            KraitPoint head = body.First(), tail = body.Last();
            Console.WriteLine($"{snake.who.Name} runs from ({head.x:F0}, {head.y:F0}) to ({tail.x:F0}, {tail.y:F0})");
        }
        var pellet = KraitPellet.New();
        int worth = 0;
        for (uint index = 0; index < scene.pellet_count; index++)
        {
            krait_pellet(client, index, ref pellet).Check();
            worth += pellet.worth;
        }
        Console.WriteLine($"{scene.pellet_count} pellets worth {worth} points");
        var leader = KraitLeader.New();
        for (uint index = 0; index < scene.leader_count; index++)
        {
            krait_leader(client, index, ref leader).Check();
            Console.WriteLine($"place {index + 1}: {leader.who.Name} with {leader.score} points");
        }
        var minimap = new byte[MinimapSide * MinimapSide];
        krait_minimap(client, minimap, (UIntPtr)minimap.Length).Check();
        Console.WriteLine($"{minimap.Count(square => square != 0)} squares lit on the minimap");

        var game = KraitGame.New();
        krait_game(client, ref game).Check();
        if (game.team_count > 0) Console.WriteLine($"{game.Phase}, in team {game.team} of {game.team_count}");

        var status = KraitStatus.New();
        var stats = KraitStats.New();
        krait_status(client, ref status).Check();
        krait_stats(client, ref stats).Check();
        Console.WriteLine($"{stats.snapshots} snapshots from {status.ServerKey}");
    }
}
