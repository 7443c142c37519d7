// Walks a player up the hall of examples/tiled until the guard chases and strikes it.
// docs/engines.md says how to build and run it.

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>

#include "throng.h"

enum { MAX_ENTITIES = 1024, MAX_EVENTS = 256, MAX_FRAMES = 120 * 60 };

static ThrongEntity entities[MAX_ENTITIES];
static ThrongEvent events[MAX_EVENTS];

// Returns what went wrong, or NULL.
static const char *be_chased(ThrongClient *client) {
  const int32_t chase = throng_intern(client, "alert/chase");
  ThrongEntity me = {0}, guard = {0};
  bool struck = false;

  for (int frames = 0; !struck; frames++) {
    ThrongFrame frame;
    nanosleep(&(struct timespec){.tv_nsec = 1000000000 / 60}, NULL);
    if (throng_poll(client, &frame) == THRONG_STATUS_ENDED) return throng_last_error();
    if (frames == MAX_FRAMES) return "no guard chased and struck the player";

    for (int i = 0, count = throng_read_events(client, events, MAX_EVENTS); i < count; i++) {
      const ThrongEvent *event = &events[i];
      if (event->kind == THRONG_EVENT_KIND_TRANSITION && event->to == chase) {
        printf("%" PRIu64 " enters %s\n", event->who, throng_name(client, event->to));
        guard.id = event->who;
      }
      struck |= event->kind == THRONG_EVENT_KIND_HIT && event->who == guard.id &&
                event->other == frame.player;
    }
    for (int i = 0, count = throng_read_entities(client, entities, MAX_ENTITIES); i < count; i++) {
      if (entities[i].id == frame.player) me = entities[i];
      if (entities[i].id == guard.id) guard = entities[i];
    }
    const bool walking = guard.id == 0 && me.at[0] < 19;
    throng_send_input(client, &(ThrongInput){.walk = {walking ? 1 : 0, 0}});
  }

  printf("the %s struck the player at %.1f, %.1f\n", throng_name(client, guard.archetype),
         me.at[0], me.at[1]);
  if (me.at[0] < 6) return "the player did not walk";
  return guard.target == me.id ? NULL : "the guard is not after the player";
}

int main(int argc, char **argv) {
  ThrongClient *client = throng_connect(argc > 1 ? argv[1] : "http://127.0.0.1:8080", NULL);
  const char *failure = client ? be_chased(client) : throng_last_error();
  if (failure) fprintf(stderr, "%s\n", failure);
  throng_close(client);
  return failure ? 1 : 0;
}
