#nullable enable

using System;
using System.Runtime.InteropServices;

namespace Throng
{
    /// <summary>The functions of throng.h.</summary>
    internal static class Native
    {
        public const uint AbiVersion = 1;

#if UNITY_IOS && !UNITY_EDITOR
        private const string Library = "__Internal";
#else
        private const string Library = "throng_c";
#endif
        private const CallingConvention Cdecl = CallingConvention.Cdecl;
        private const UnmanagedType Utf8 = UnmanagedType.LPUTF8Str;

        [StructLayout(LayoutKind.Sequential)]
        public struct Options
        {
            public IntPtr Name, Token, CertSha256, RootsPem;
            public Role Role;
            public int ConnectTimeoutMs, ReconnectMs;
        }

        /// <summary>Keeps a client open until every call on it has returned.</summary>
        public sealed class Handle : SafeHandle
        {
            public Handle() : base(IntPtr.Zero, true) { }

            public override bool IsInvalid => handle == IntPtr.Zero;

            protected override bool ReleaseHandle()
            {
                throng_close(handle);
                return true;
            }
        }

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern uint throng_abi_version();

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr throng_last_error();

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern Handle throng_connect([MarshalAs(Utf8)] string url, ref Options options);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern void throng_close(IntPtr client);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern Status throng_poll(Handle client, ref Frame frame);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int throng_read_entities(Handle client, ref Entity first, int capacity);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int throng_read_events(Handle client, ref WorldEvent first, int capacity);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int throng_read_origin(Handle client, ref float first);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int throng_read_tiles(Handle client, int column, int row, int width, int height, ref MapTile first);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr throng_name(Handle client, int name);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int throng_intern(Handle client, [MarshalAs(Utf8)] string name);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern IntPtr throng_text(Handle client, uint text);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int throng_send_input(Handle client, ref PlayerInput input);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern float throng_game_speed(Handle client);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int throng_send_commands(Handle client, [MarshalAs(Utf8)] string json, [MarshalAs(Utf8)] string? key);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int throng_events_after(Handle client, [MarshalAs(Utf8)] string? cursor, [MarshalAs(Utf8)] string json);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int throng_put_targets(Handle client, ref Target first, int count);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int throng_subscribe(Handle client, [MarshalAs(Utf8)] string json);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int throng_watch(Handle client, float x, float y, float radius);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern int throng_set_token(Handle client, [MarshalAs(Utf8)] string token);
    }
}
