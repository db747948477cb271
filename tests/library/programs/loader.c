// A program that knows nothing of Strobo, and loads a plugin that does: `loader PLUGIN STEP...`.
//
// Twice over, a new thread loads the plugin, runs it and unloads it, and only then ends.
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static int argument_count;

static void* load_run_unload(void* arguments) {
  const char* path = *(char**)arguments;
  void* plugin = dlopen(path, RTLD_NOW);
  int (*run)(int, char**) = plugin ? (int (*)(int, char**))dlsym(plugin, "main") : NULL;
  if (!run || run(argument_count, arguments) != 0 || dlclose(plugin) != 0) {
    printf("failed: %s\n", dlerror());
    exit(1);
  }
  puts(dlopen(path, RTLD_NOW | RTLD_NOLOAD) ? "still loaded" : "unloaded");
  raise(SIGURG);  // A handler that had been unmapped would crash.
  return NULL;
}

int main(int argc, char** argv) {
  argument_count = argc - 1;
  for (int round = 0; round < 2; ++round) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, load_run_unload, argv + 1) != 0 || pthread_join(thread, NULL) != 0) return 1;
  }
  return 0;
}
