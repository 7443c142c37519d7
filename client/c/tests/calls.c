// Makes each call of client/calls.tsv, which every client makes, against a server of coop.toml.

#undef NDEBUG
#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "throng.h"

static ThrongStatus next_frame(ThrongClient *client) {
  static int frames = 0;
  assert(++frames < 12000);
  nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
  return throng_poll(client, NULL);
}

static int32_t call(ThrongClient *host, const char *name, const char *argument) {
  if (!strcmp(name, "commands")) return throng_send_commands(host, argument, NULL);
  if (!strcmp(name, "commands_once")) return throng_send_commands(host, argument, "key");
  if (!strcmp(name, "query")) return throng_query(host, argument);
  if (!strcmp(name, "subscribe")) return throng_subscribe(host, argument);
  if (!strcmp(name, "events_after")) return throng_events_after(host, NULL, argument);
  if (!strcmp(name, "watch")) return throng_watch(host, 4, 4, 30);
  assert(!strcmp(name, "put_targets"));
  return throng_put_targets(host, &(ThrongTarget){.name = throng_intern(host, argument), .at = {2, 4}}, 1);
}

int main(int count, char **arguments) {
  assert(count == 2);
  ThrongClient *host = throng_connect(arguments[1], &(ThrongOptions){.role = THRONG_ROLE_HOST});
  while (next_frame(host) != THRONG_STATUS_CONNECTED) continue;
  assert(throng_button(host, "dash") && !throng_button(host, "fly"));
  FILE *table = fopen("client/calls.tsv", "r");
  assert(table);
  for (char line[512]; fgets(line, sizeof line, table);) {
    char *rest = line;
    const char *name = strsep(&rest, "\t"), *argument = strsep(&rest, "\t"), *expected = strsep(&rest, "\r\n");
    assert(name && argument && expected);
    int32_t request = call(host, name, argument);
    assert(request > 0);
    ThrongEvent event = {0};
    while (event.request != request) {
      if (throng_read_events(host, &event, 1) == 0) next_frame(host);
    }
    assert(*expected ? strstr(throng_text(host, event.text), expected) != NULL : event.kind == THRONG_EVENT_KIND_DONE);
  }
  fclose(table);
  throng_close(host);
}
