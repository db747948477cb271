// /debug/pprof, as Go's programs answer it.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "serve/http.h"

namespace strobo::serve {

class PprofRoutes {
 public:
  PprofRoutes(httplib::Server& server, Context& context);
  ~PprofRoutes();

 private:
  struct Allocations;

  template <typename Keeper>
  profile::Recording record_for(double seconds, const httplib::Request& request, const remote::Settings& settings);
  profile::Recording allocations_so_far(const httplib::Request& request);
  void answer_time(const httplib::Request& request, httplib::Response& response, format::Mode mode);
  void answer_memory(const httplib::Request& request, httplib::Response& response, std::string_view by_default);

  Context& context_;
  std::mutex mutex_;  // For the next.
  std::map<platform::ControlSocket, std::shared_ptr<Allocations>> allocations_;
};

}  // namespace strobo::serve
