// P/Invoke bindings for the krait client library. krait.h explains every name. Compile with unsafe code allowed.
// Make each struct with its New(), which sets its size.

using System;
using System.Runtime.InteropServices;

namespace Krait
{
    /// <summary>A connection to a room. Disposing of it leaves the room.</summary>
    public sealed class KraitClient : SafeHandle
    {
        public KraitClient() : base(IntPtr.Zero, true) { }

        public override bool IsInvalid => handle == IntPtr.Zero;

        /// <summary>Starts to join, or throws a KraitException.</summary>
        public static KraitClient Connect(
            string address, string name = null, string serverKey = null, string token = null,
            byte skin = 0, bool spectator = false, uint timeoutMs = 0)
        {
            if (Native.krait_abi_version() != Native.AbiVersion)
                throw new NotSupportedException("the krait library and Krait.cs have different ABI versions");
            var options = KraitOptions.New();
            options.skin = skin;
            options.spectator = (byte)(spectator ? 1 : 0);
            options.timeout_ms = timeoutMs;
            try
            {
                options.name = Marshal.StringToCoTaskMemUTF8(name);
                options.server_key = Marshal.StringToCoTaskMemUTF8(serverKey);
                options.token = Marshal.StringToCoTaskMemUTF8(token);
                KraitClient client;
                Native.krait_connect(address, ref options, out client).Check();
                return client;
            }
            finally
            {
                Marshal.FreeCoTaskMem(options.name);
                Marshal.FreeCoTaskMem(options.server_key);
                Marshal.FreeCoTaskMem(options.token);
            }
        }

        protected override bool ReleaseHandle()
        {
            Native.krait_free(handle);
            return true;
        }
    }

    public sealed class KraitException : Exception
    {
        public readonly KraitResult Result;

        public KraitException(KraitResult result, string message) : base(message) { Result = result; }
    }

    public static class KraitResults
    {
        /// <summary>Throws a KraitException if the call failed.</summary>
        public static void Check(this KraitResult result)
        {
            if (result != KraitResult.Ok)
                throw new KraitException(result, Marshal.PtrToStringUTF8(Native.krait_last_error()));
        }
    }

    public static class Native
    {
#if ((UNITY_IOS || UNITY_TVOS || UNITY_VISIONOS) && !UNITY_EDITOR) || __IOS__ || __TVOS__ || IOS || TVOS
        // There the static library is linked into the app itself.
        const string Library = "__Internal";
#else
        const string Library = "krait_c";
#endif

        public const uint AbiVersion = 1;
        public const int NameBytes = 104;
        public const int TextBytes = 256;
        public const int MaxMessageBytes = 480;
        public const int Skins = 64;
        public const int MinimapSide = 48;
        public const int Teams = 8;
        public const int MaxStateBytes = 64;
        public const int MaxChatChars = 80;

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern uint krait_abi_version();

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern IntPtr krait_version();

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern IntPtr krait_last_error();

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern KraitResult krait_connect(
            [MarshalAs(UnmanagedType.LPUTF8Str)] string address, ref KraitOptions options, out KraitClient client);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        internal static extern void krait_free(IntPtr client);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern KraitResult krait_update(KraitClient client);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern KraitResult krait_steer(KraitClient client, float radians, byte boost);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern KraitResult krait_respawn(KraitClient client);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern KraitResult krait_follow(KraitClient client, ulong snake);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern KraitResult krait_send_message(
            KraitClient client, byte[] bytes, UIntPtr length);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern KraitResult krait_leave(KraitClient client);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern KraitResult krait_next_event(KraitClient client, ref KraitEvent next);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern KraitResult krait_status(KraitClient client, ref KraitStatus status);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern KraitResult krait_rules(KraitClient client, ref KraitRules rules);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern KraitResult krait_stats(KraitClient client, ref KraitStats stats);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern KraitResult krait_scene(
            KraitClient client, float ahead_ms, ref KraitScene scene);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern KraitResult krait_snake(KraitClient client, uint index, ref KraitSnake snake);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern KraitResult krait_snake_segments(
            KraitClient client, uint index, [Out] KraitPoint[] points, UIntPtr capacity);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern KraitResult krait_snake_body(
            KraitClient client, uint index, [Out] KraitPoint[] points, UIntPtr capacity);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern KraitResult krait_pellet(
            KraitClient client, uint index, ref KraitPellet pellet);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern KraitResult krait_leader(
            KraitClient client, uint index, ref KraitLeader leader);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern KraitResult krait_minimap(
            KraitClient client, [Out] byte[] squares, UIntPtr capacity);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern KraitResult krait_game(KraitClient client, ref KraitGame game);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern uint krait_team_colour(byte team);

        [DllImport(Library, CallingConvention = CallingConvention.Cdecl)]
        public static extern KraitResult krait_say(
            KraitClient client, [MarshalAs(UnmanagedType.LPUTF8Str)] string text, byte team_only);
    }

    public enum KraitResult : int
    {
        Ok = 0,
        NullPointer = -1,
        StructSize = -2,
        ShortBuffer = -3,
        BadArgument = -4,
        OutOfRange = -5,
        Network = -6,
        NotJoined = -7,
        QueueFull = -8,
        Panic = -9,
        NoChat = -10,
    }

    public enum KraitEventKind : uint
    {
        None = 0,
        Joined = 1,
        Spawned = 2,
        Died = 3,
        Killed = 4,
        Witnessed = 5,
        Message = 6,
        Reconnecting = 7,
        Resumed = 8,
        Disconnected = 9,
        Chat = 10,
    }

    public enum KraitCause : uint
    {
        Other = 0,
        Wall = 1,
        Body = 2,
        HeadOn = 3,
        OwnBody = 4,
        Left = 5,
        Boundary = 6,
        Game = 7,
    }

    public enum KraitReason : uint
    {
        Other = 0,
        Shutdown = 1,
        Left = 2,
        TimedOut = 3,
        TooSlow = 4,
        Kicked = 5,
        Banned = 6,
        Replaced = 7,
        ProtocolError = 8,
        Full = 9,
        Busy = 10,
        BadName = 11,
        TokenMissing = 12,
        TokenExpired = 13,
        TokenForged = 14,
        TokenReused = 15,
        TokenForOtherBoot = 16,
        RoleNotAllowed = 17,
        Draining = 18,
        TooManyFromAddress = 19,
        WrongVersion = 20,
        NoAnswer = 21,
        Unfinished = 22,
        WrongKey = 23,
        BadServer = 24,
        Refused = 25,
        Restarting = 26,
        Idle = 27,
    }

    public enum KraitState : uint
    {
        Connecting = 0,
        Joined = 1,
        Reconnecting = 2,
        Closed = 3,
    }

    [StructLayout(LayoutKind.Sequential)]
    public unsafe struct KraitOptions
    {
        public uint size;
        public uint timeout_ms;
        public IntPtr name;
        public IntPtr token;
        public IntPtr server_key;
        public byte skin;
        public byte spectator;
        public byte verify;
        public fixed byte reserved[5];

        public static KraitOptions New() => new KraitOptions { size = (uint)Marshal.SizeOf<KraitOptions>() };
    }

    [StructLayout(LayoutKind.Sequential)]
    public unsafe struct KraitIdentity
    {
        public ulong id;
        public long player;
        public fixed byte name[Native.NameBytes];

        public string Name { get { fixed (byte* bytes = name) return Marshal.PtrToStringUTF8((IntPtr)bytes); } }
    }

    [StructLayout(LayoutKind.Sequential)]
    public unsafe struct KraitEvent
    {
        public uint size;
        public KraitEventKind kind;
        public KraitIdentity snake;
        public KraitIdentity killer;
        public KraitCause cause;
        public uint score;
        public KraitReason reason;
        public uint message_length;
        public fixed byte text[Native.TextBytes];
        public fixed byte message[Native.MaxMessageBytes];
        public ulong tick;
        public KraitPoint head;
        public KraitPoint contact;
        public byte has_place;
        public byte team_only;
        public fixed byte reserved[6];

        public static KraitEvent New() => new KraitEvent { size = (uint)Marshal.SizeOf<KraitEvent>() };
        public string Text { get { fixed (byte* bytes = text) return Marshal.PtrToStringUTF8((IntPtr)bytes); } }
        public string ChatText => System.Text.Encoding.UTF8.GetString(Message);
        public byte[] Message
        {
            get
            {
                var copy = new byte[message_length];
                fixed (byte* bytes = message) Marshal.Copy((IntPtr)bytes, copy, 0, copy.Length);
                return copy;
            }
        }
    }

    [StructLayout(LayoutKind.Sequential)]
    public unsafe struct KraitStatus
    {
        public uint size;
        public KraitState state;
        public long player;
        public fixed byte server_key[Native.TextBytes];
        public byte spectator;
        public fixed byte reserved[7];

        public static KraitStatus New() => new KraitStatus { size = (uint)Marshal.SizeOf<KraitStatus>() };
        public string ServerKey { get { fixed (byte* bytes = server_key) return Marshal.PtrToStringUTF8((IntPtr)bytes); } }
    }

    [StructLayout(LayoutKind.Sequential)]
    public unsafe struct KraitRules
    {
        public uint size;
        public uint world;
        public uint tick_rate;
        public uint speed;
        public uint boost_speed;
        public uint boost_min_score;
        public uint segment_spacing;
        public uint max_segments;
        public byte pivot_steering;
        public fixed byte reserved[3];

        public static KraitRules New() => new KraitRules { size = (uint)Marshal.SizeOf<KraitRules>() };
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct KraitStats
    {
        public uint size;
        public float rtt_ms;
        public float jitter_ms;
        public float loss_up;
        public float loss_down;
        public float lead_ms;
        public float interpolation_delay_ms;
        public float correction_px;
        public ulong sent_bytes;
        public ulong received_bytes;
        public ulong snapshots;
        public ulong verified_snapshots;
        public ulong desyncs;

        public static KraitStats New() => new KraitStats { size = (uint)Marshal.SizeOf<KraitStats>() };
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct KraitPoint
    {
        public float x;
        public float y;
    }

    [StructLayout(LayoutKind.Sequential)]
    public unsafe struct KraitScene
    {
        public uint size;
        public uint snake_count;
        public uint pellet_count;
        public uint leader_count;
        public ulong focus;
        public KraitPoint camera;
        public float view_width;
        public float view_height;
        public int own_index;
        public float respawn_in_ms;
        public uint score;
        public uint rank;
        public uint kills;
        public uint room_players;
        public uint room_snakes;
        public fixed byte reserved[4];

        public static KraitScene New() => new KraitScene { size = (uint)Marshal.SizeOf<KraitScene>() };
    }

    [StructLayout(LayoutKind.Sequential)]
    public unsafe struct KraitSnake
    {
        public uint size;
        public float radius;
        public KraitIdentity who;
        public KraitPoint head;
        public float heading;
        public uint segment_count;
        public uint body_count;
        public byte skin;
        public byte boosting;
        public byte ghost;
        public byte own;
        public byte piece;
        public byte speed_percent;
        public byte magnet_radii;
        public byte reserved;
        public fixed byte tag[4];
        public int team;
        public float speed_ms;
        public float shield_ms;
        public float magnet_ms;

        public static KraitSnake New() => new KraitSnake { size = (uint)Marshal.SizeOf<KraitSnake>() };
    }

    [StructLayout(LayoutKind.Sequential)]
    public unsafe struct KraitPellet
    {
        public uint size;
        public float radius;
        public KraitPoint position;
        public ulong swallowed_by;
        public float swallow_progress;
        public ushort id;
        public ushort worth;
        public byte kind;
        public fixed byte reserved[7];

        public static KraitPellet New() => new KraitPellet { size = (uint)Marshal.SizeOf<KraitPellet>() };
    }

    [StructLayout(LayoutKind.Sequential)]
    public unsafe struct KraitLeader
    {
        public uint size;
        public uint score;
        public KraitIdentity who;
        public byte own;
        public fixed byte reserved[7];

        public static KraitLeader New() => new KraitLeader { size = (uint)Marshal.SizeOf<KraitLeader>() };
    }

    [StructLayout(LayoutKind.Sequential)]
    public struct KraitCircle
    {
        public KraitPoint centre;
        public float radius;
    }

    [StructLayout(LayoutKind.Sequential)]
    public unsafe struct KraitGame
    {
        public uint size;
        public float time_left_ms;
        public int team;
        public uint team_count;
        public fixed uint team_scores[Native.Teams];
        public KraitCircle boundary;
        public KraitCircle boundary_goal;
        public KraitCircle zone;
        public uint data_length;
        public byte has_boundary;
        public byte friendly_collisions;
        public byte held;
        public byte may_chat;
        public fixed byte phase[Native.TextBytes];
        public fixed byte banner[Native.TextBytes];
        public fixed byte data[Native.MaxStateBytes];

        public static KraitGame New() => new KraitGame { size = (uint)Marshal.SizeOf<KraitGame>() };
        public string Phase { get { fixed (byte* bytes = phase) return Marshal.PtrToStringUTF8((IntPtr)bytes); } }
        public string Banner { get { fixed (byte* bytes = banner) return Marshal.PtrToStringUTF8((IntPtr)bytes); } }
    }
}
