// Handles one slow request. The profiler's end serves the save that is pending.
#include <cstdio>
#include <cstdlib>
#include <string>

#include "includes.inc"
#include "work.h"

struct Request {
  std::string tenant;
};

struct Server {
  void start();
  void handle(const Request& request);

  void respond(const Request&) { work(60); }
  bool was_slow(const Request&) { return true; }
  void log(const char* message) {
    std::puts(message);
    std::exit(1);
  }
};

#include "sample.inc"

int main() {
  strobo_thread_register("io", nullptr);
  Server server;
  server.start();
  server.handle({"acme"});
}
