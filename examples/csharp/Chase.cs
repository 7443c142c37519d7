// Walks a player up the hall of examples/tiled until the guard chases and strikes it, and then
// joins as the host and has the guard go after a decoy. docs/engines.md says how to run it.

using System;
using System.Diagnostics;
using System.Threading;
using Throng;

string url = args.Length > 0 ? args[0] : "http://127.0.0.1:8080";
var entities = new Entity[1024];
var events = new WorldEvent[256];
var clock = Stopwatch.StartNew();

try
{
    BeChased();
    Host();
    return 0;
}
catch (InvalidOperationException failure)
{
    Console.Error.WriteLine(failure.Message);
    return 1;
}

void BeChased()
{
    using var client = new ThrongClient(url, new ConnectOptions { Name = "Zoë" });
    int chase = client.Intern("alert/chase");
    var (me, guard) = (new Entity(), new Entity());
    var (struck, frames, allocated, fastest) = (false, 0, 0L, 0f);

    while (!struck)
    {
        long before = GC.GetAllocatedBytesForCurrentThread();
        NextFrame(client);
        foreach (ref readonly var happened in client.ReadEvents(events))
        {
            if (happened.Kind == EventKind.Transition && happened.To == chase)
            {
                guard.Id = happened.Who;
            }
            struck |= happened.Kind == EventKind.Hit && happened.Who == guard.Id && happened.Other == me.Id;
        }
        foreach (ref readonly var entity in client.ReadEntities(entities))
        {
            me = entity.Id == client.Frame.Player ? entity : me;
            guard = entity.Id == guard.Id ? entity : guard;
        }
        fastest = Math.Max(fastest, guard.Speed);
        client.SendInput(new PlayerInput { WalkX = guard.Id == 0 && me.X < 19 ? 1 : 0 });
        // The first frames bind the native functions.
        allocated += ++frames > 2 ? GC.GetAllocatedBytesForCurrentThread() - before : 0;
    }

    var (x, y) = client.Frame.ToPixels(me.X, me.Y);
    Console.WriteLine($"{client.Name(guard.Archetype)} {guard.Id} chased the player, and struck it at pixel {x:F0}, {y:F0}");
    Console.WriteLine($"{frames} frames allocated {allocated} bytes");
    Expect(me.X > 6 && x == me.X * 16, "the player walked up the hall");
    Expect(guard.Target == me.Id && fastest > 1 && Math.Abs(guard.Radius - 0.4) < 0.05, "the guard ran at the player");
    Expect(allocated == 0, "a frame allocates nothing");
}

void Host()
{
    using var host = new ThrongClient(url, new ConnectOptions { Role = Role.Host });
    while (NextFrame(host) != Status.Connected) { }
    host.Subscribe("{\"kinds\": [\"windup\"]}");
    host.PutTargets(new[] { new Target { Name = host.Intern("decoy"), X = 22.5f, Y = 12.5f } });
    host.SendCommands("{\"cmd\": \"damage\", \"who\": \"gate\", \"amount\": 1, \"from\": \"decoy\"}");
    while (true)
    {
        NextFrame(host);
        foreach (ref readonly var happened in host.ReadEvents(events))
        {
            Expect(happened.Kind != EventKind.Refused, $"no refusal, but: {host.Text(happened)}");
            if (happened.Kind == EventKind.Windup && happened.Subscribed == 1 && host.Text(happened) == "gate")
            {
                Console.WriteLine("the host drew the guard to a decoy");
                return;
            }
        }
    }
}

Status NextFrame(ThrongClient client)
{
    Thread.Sleep(16);
    var status = client.Poll();
    Expect(status != Status.Ended, client.Error ?? "");
    Expect(clock.Elapsed.TotalSeconds < 120, "it is over in two minutes");
    return status;
}

static void Expect(bool holds, string what)
{
    if (!holds)
    {
        throw new InvalidOperationException($"failed: {what}");
    }
}
