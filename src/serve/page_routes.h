// The control page, and what it asks for. The server has one capture at a time, which every open page shows.
#pragma once

#include <memory>
#include <mutex>

#include "serve/http.h"

namespace strobo::serve {

class PageRoutes {
 public:
  PageRoutes(httplib::Server& server, Context& context);
  ~PageRoutes();

 private:
  struct Take;

  std::shared_ptr<Take> present();
  void list(httplib::Response& response) const;
  void start(const httplib::Request& request);
  void show(httplib::Response& response, const std::string& metric);
  void download(const httplib::Request& request, httplib::Response& response, bool as_file);

  Context& context_;
  std::mutex starting_;
  std::mutex mutex_;  // For the next.
  std::shared_ptr<Take> take_;
};

}  // namespace strobo::serve
