// The structs and enums of throng.h, field for field.

using System;
using System.Runtime.InteropServices;

namespace Throng
{
    /// <summary>What a client is to the server.</summary>
    public enum Role
    {
        /// <summary>Sends inputs, and sees what is near its player.</summary>
        Player,
        /// <summary>A game's own server: sends any command.</summary>
        Host,
        /// <summary>Sees what a player would, at the target that it names.</summary>
        Follower,
        /// <summary>Watches anywhere.</summary>
        Observer,
    }

    /// <summary>How a connection stands.</summary>
    public enum Status
    {
        /// <summary>It has failed or stopped for good, and the client's <c>Error</c> says why.</summary>
        Ended = -1,
        /// <summary>The server has not let it in yet.</summary>
        Connecting = 0,
        /// <summary>All is well.</summary>
        Connected = 1,
        /// <summary>It was lost, and the client is trying again.</summary>
        Reconnecting = 2,
    }

    /// <summary>The world at one poll. It is all zero until the client has connected.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Frame
    {
        /// <summary>The tick, with its fraction, that the entities show.</summary>
        public double DrawnTick;
        /// <summary>The client's own player, or 0.</summary>
        public ulong Player;
        /// <summary>Rises whenever a cell changes or comes into view.</summary>
        public ulong TerrainVersion;
        /// <summary>How many entities are in view.</summary>
        public int Entities;
        /// <summary>Ticks in a second.</summary>
        public uint TickRate;
        /// <summary>Seconds to the server and back.</summary>
        public float RttS;
        /// <summary>The map's columns.</summary>
        public int Width;
        /// <summary>The map's rows.</summary>
        public int Height;
        /// <summary>The side of a cell.</summary>
        public float CellSize;
        /// <summary>The level editor's pixels in a metre.</summary>
        public float PixelsPerMetreX, PixelsPerMetreY;
        /// <summary>The editor's pixel at the world's (0, 0).</summary>
        public float PixelOriginX, PixelOriginY;

        /// <summary>The level editor's pixel at a point of the world.</summary>
        public readonly (float X, float Y) ToPixels(float x, float y) =>
            (x * PixelsPerMetreX + PixelOriginX, y * PixelsPerMetreY + PixelOriginY);

        /// <summary>The point of the world at one of the level editor's pixels.</summary>
        public readonly (float X, float Y) ToMetres(float x, float y) =>
            ((x - PixelOriginX) / PixelsPerMetreX, (y - PixelOriginY) / PixelsPerMetreY);
    }

    /// <summary>What sort of thing an entity is.</summary>
    public enum EntityKind
    {
        /// <summary>One that this library is too old to know.</summary>
        Other,
        /// <summary>A creature that a machine drives.</summary>
        Enemy,
        /// <summary>A creature that a client's inputs drive.</summary>
        Player,
        /// <summary>A creature that the host drives.</summary>
        Target,
        /// <summary>A shot in flight.</summary>
        Projectile,
        /// <summary>A crate or rubble.</summary>
        Prop,
        /// <summary>A sphere that repels enemies.</summary>
        Ward,
    }

    /// <summary>One thing in view.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Entity
    {
        /// <summary>It is never 0, and never reused.</summary>
        public ulong Id;
        /// <summary>Whom it is after, or 0.</summary>
        public ulong Target;
        /// <summary>What sort it is.</summary>
        public EntityKind Kind;
        /// <summary>A name, such as <c>guard</c>: see the client's <c>Name</c>.</summary>
        public int Archetype;
        /// <summary>A name, such as <c>alert/chase</c>.</summary>
        public int State;
        /// <summary>Where it is. z is up.</summary>
        public float X, Y, Z;
        /// <summary>From 0 to 360.</summary>
        public float FacingDeg;
        /// <summary>How far above level a swimmer or a shot points.</summary>
        public float PitchDeg;
        /// <summary>Metres a second over the last fifth of a second, which suits a blend tree.</summary>
        public float Speed;
        /// <summary>0 when it is dead.</summary>
        public float Health;
        /// <summary>0 if it cannot be hurt.</summary>
        public float MaxHealth;
        /// <summary>Of a body or a ward; half the side of a prop.</summary>
        public float Radius;
    }

    /// <summary>What an event tells.</summary>
    public enum EventKind
    {
        /// <summary>Something that this library is too old to know.</summary>
        Other,
        /// <summary><c>Who</c> came into view. Its events follow this.</summary>
        Entered,
        /// <summary><c>Who</c> left the view, or the world.</summary>
        Left,
        /// <summary><c>Who</c> went <c>From</c> one state <c>To</c> another, for the reason <c>Why</c>.</summary>
        Transition,
        /// <summary><c>Who</c> began an attack or a healing, on <c>Other</c>.</summary>
        Windup,
        /// <summary><c>Who</c> struck <c>Other</c> for <c>Amount</c>.</summary>
        Hit,
        /// <summary><c>Who</c> healed <c>Other</c> by <c>Amount</c>.</summary>
        Heal,
        /// <summary><c>Who</c> died; <c>Other</c> dealt the last blow, or is 0.</summary>
        Death,
        /// <summary>A dead player came back to life.</summary>
        Respawn,
        /// <summary><c>Who</c> left the world.</summary>
        Despawn,
        /// <summary><c>Who</c> reached the place to which it was ordered.</summary>
        Arrived,
        /// <summary>No path leads to the place to which <c>Who</c> was ordered.</summary>
        PathFailed,
        /// <summary>The path of <c>Who</c> was planned again.</summary>
        Repath,
        /// <summary><c>Who</c> entered the ward <c>Other</c>.</summary>
        WardEnter,
        /// <summary><c>Who</c> left the ward <c>Other</c>.</summary>
        WardExit,
        /// <summary>The connection was lost, for the reason in <c>Text</c>, and the client is trying again.</summary>
        Disconnected,
        /// <summary>The client is back, and all will enter afresh. <c>Amount</c> is 1 if it has the same player.</summary>
        Reconnected,
        /// <summary><c>Amount</c> events were dropped here, because nobody read them.</summary>
        Missed,
        /// <summary>A <c>Request</c> was carried out. For commands, <c>Text</c> is JSON with their <c>tick</c> and <c>ids</c>.</summary>
        Done,
        /// <summary>A <c>Request</c> was refused or lost, for the reason in <c>Text</c>.</summary>
        Refused,
        /// <summary>Every tick before <c>Tick</c> is stored. It comes to a host that has subscribed.</summary>
        Durable,
    }

    /// <summary>Something that happened. A field that its kind does not use is 0.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct WorldEvent
    {
        /// <summary>When. It arrives a little before the frame's <c>DrawnTick</c> gets there.</summary>
        public ulong Tick;
        /// <summary>Whose event it is.</summary>
        public ulong Who;
        /// <summary>Who else took part.</summary>
        public ulong Other;
        /// <summary>What happened.</summary>
        public EventKind Kind;
        /// <summary>A name: the state that was left; empty at spawn.</summary>
        public int From;
        /// <summary>A name: the state that was entered.</summary>
        public int To;
        /// <summary>A name: the rule that fired.</summary>
        public int Why;
        /// <summary>For the client's <c>Text</c>: the name of <c>Who</c> if it has one, or what the kind says.</summary>
        public uint Text;
        /// <summary>What the call that made the request returned.</summary>
        public int Request;
        /// <summary>Damage, healing, or what the kind says.</summary>
        public float Amount;
        /// <summary>Where <c>Who</c> stood.</summary>
        public float X, Y;
        /// <summary>1 if it came by subscription, and 0 if it was seen.</summary>
        public uint Subscribed;
    }

    /// <summary>What a player asks for.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct PlayerInput
    {
        /// <summary>Where to walk, along x and y. A length of 1 or more is full speed.</summary>
        public float WalkX, WalkY;
        /// <summary>In water: from -1 to dive to 1 to rise.</summary>
        public float Rise;
        /// <summary>Where to face, strike and shoot.</summary>
        public float FacingDeg;
        /// <summary>Those that are held.</summary>
        public Buttons Buttons;
    }

    /// <summary>A creature that the host drives.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Target
    {
        /// <summary>From the client's <c>Intern</c>.</summary>
        public int Name;
        /// <summary>Where it is. z is up.</summary>
        public float X, Y, Z;
        /// <summary>Where it faces.</summary>
        public float FacingDeg;
        /// <summary>Its new health; 0 leaves it as it is. A target that was never given any cannot die.</summary>
        public float Health;
        /// <summary>Only crouching counts.</summary>
        public Buttons Buttons;
    }

    /// <summary>One cell of the map.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct MapTile
    {
        /// <summary>The material.</summary>
        public Ground Ground;
        /// <summary>In decimetres: the height of a low obstacle, or the depth of water.</summary>
        public byte LevelDm;
        /// <summary>In decimetres: the height of the prop that stands here, or 0.</summary>
        public byte PropDm;
        /// <summary>1 if it is on fire.</summary>
        public byte Burning;
    }

    /// <summary>What a player holds down.</summary>
    [Flags]
    public enum Buttons
    {
        /// <summary>Nothing.</summary>
        None = 0,
        /// <summary>Slower, and lower to see.</summary>
        Crouch = 1,
        /// <summary>A melee blow.</summary>
        Strike = 2,
        /// <summary>A projectile.</summary>
        Shoot = 4,
    }

    /// <summary>The lasting material of a cell.</summary>
    public enum Ground : byte
    {
        /// <summary>Open ground.</summary>
        Floor,
        /// <summary>Stops walkers, sight and shots.</summary>
        Wall,
        /// <summary>As a wall, but it can burn.</summary>
        Tree,
        /// <summary>Walkable.</summary>
        Swamp,
        /// <summary>For swimmers.</summary>
        Water,
        /// <summary>Walkable, and it can burn.</summary>
        Grass,
        /// <summary>Stops walkers, and whatever is lower than it.</summary>
        Low,
    }
}
