/* The drop-in header across dlclose and fork. With HOST defined it is a program that knows nothing of
 * tileemu, and loads the rest as a plugin. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef HOST
static void *load_and_unload(void *unused) {
  void *library = dlopen("./plugin.so", RTLD_NOW);
  void *(*use_tiles)(void *) = library ? (void *(*)(void *))dlsym(library, "use_tiles") : NULL;
  if (!use_tiles) abort();
  use_tiles(NULL);
  dlclose(library);
  return unused;
}

/* More loads than a process has thread keys, and one by a thread that outlives the plugin. */
int main(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, load_and_unload, NULL) || pthread_join(thread, NULL)) return 1;
  for (int i = 0; i < 1099; i++) load_and_unload(NULL);
  return 0;
}
#else
#include <tileemu/amxintrin.h>

void *use_tiles(void *unused) {
  static const char config[64] = {1, [16] = 64, [48] = 16};
  _tile_loadconfig(config);
  _tile_zero(0);
  return unused;
}

static char memory[1024];

static int child_status(void) {
  int status = -1;
  wait(&status);
  return status;
}

static _Atomic int stop;

static void *start_threads(void *unused) {
  for (pthread_t thread; !stop && !pthread_create(&thread, NULL, use_tiles, NULL);)
    pthread_join(thread, NULL);
  return unused;
}

static int fork_among_threads(void) {
  pthread_t thread;
  int failed = pthread_create(&thread, NULL, start_threads, NULL);
  for (int i = 0; i < 1000 && !failed; i++) {
    if (fork() == 0) {
      alarm(60);
      use_tiles(NULL);
      _exit(0);
    }
    failed = child_status();
  }
  stop = 1;
  return pthread_join(thread, NULL) || failed;
}

/* The parent has a finding. One child does nothing, and one goes on with its parent's tiles. */
static void fork_and_exit(void) {
  use_tiles(NULL);
  _tile_stored(0, memory, 0);
  for (int child = 0; child < 2; child++) {
    if (fork() == 0) {
      setenv("TILEEMU_JSON", child ? "busy.json" : "idle.json", 1);
      if (child) _tile_zero(0);
      exit(0);
    }
    if (child_status() != 0) abort();
  }
}

static void spill(void) {
  use_tiles(NULL);
  _tile_stored(0, memory, 64); /* the spill */
  _tile_loadd(0, memory, 64);
}

int main(int argc, char **argv) {
  const char *use = argc == 2 ? argv[1] : "";
  if (strcmp(use, "threads") == 0) return fork_among_threads();
  if (strcmp(use, "exit") == 0) fork_and_exit();
  if (strcmp(use, "spill") == 0) spill();
  return 0;
}
#endif
