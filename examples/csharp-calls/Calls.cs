// Makes each call of client/calls.tsv, which every client makes, against a server of coop.toml.

using System;
using System.IO;
using System.Threading;
using Throng;

using var host = new ThrongClient(args[0], new ConnectOptions { Role = Role.Host });
var events = new WorldEvent[1];
int frames = 0;

Status NextFrame()
{
    Thread.Sleep(10);
    return ++frames < 12000 ? host.Poll() : throw new TimeoutException();
}

while (NextFrame() != Status.Connected) { }
foreach (string line in File.ReadLines("client/calls.tsv"))
{
    string[] row = line.Split('\t');
    int request = row[0] switch
    {
        "commands" => host.SendCommands(row[1]),
        "commands_once" => host.SendCommands(row[1], "key"),
        "query" => host.Query(row[1]),
        "subscribe" => host.Subscribe(row[1]),
        "events_after" => host.EventsAfter(null, row[1]),
        "watch" => host.Watch(4, 4, 30),
        "put_targets" => host.PutTargets(new[] { new Target { Name = host.Intern(row[1]), X = 2, Y = 4 } }),
        _ => throw new InvalidDataException(line),
    };
    while (events[0].Request != request)
    {
        if (host.ReadEvents(events).IsEmpty)
        {
            NextFrame();
        }
    }
    string answer = host.Text(events[0]);
    if (row[2] == "" ? events[0].Kind != EventKind.Done : !answer.Contains(row[2]))
    {
        throw new InvalidDataException($"{line} was answered by {answer}");
    }
}
