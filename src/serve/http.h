// What the routes have in common.
#pragma once

#include <httplib.h>

#include <atomic>
#include <exception>
#include <optional>
#include <stdexcept>
#include <string>

#include "remote/snapshots.h"
#include "serve/server.h"

namespace strobo::serve {

enum Status : uint16_t {
  kBadRequest = 400,
  kUnauthorized = 401,
  kForbidden = 403,
  kNotFound = 404,
  kConflict = 409,
  kFailed = 500,
  kUnavailable = 503
};

struct HttpError : std::runtime_error {
  HttpError(Status its_status, const std::string& text) : std::runtime_error(text), status(its_status) {}
  Status status;
};

HttpError http_error_of(const std::exception_ptr& error);
void fail(httplib::Response& response, const HttpError& error);

// Nothing if the request does not have it. One that is out of range is an HttpError.
std::optional<double> number_in(const httplib::Request& request, const std::string& name, double least, double most);

void send_download(httplib::Response& response, std::string bytes, const std::string& file_name);

struct Context {
  Context(const Options& its_options, int its_port)
      : options(its_options), port(its_port), snapshots(options.symbol_dirs) {}

  // The server's own, or the one that the request names, or the only one.
  remote::Program program_for(const httplib::Request& request) const;

  const Options& options;
  int port;
  remote::Snapshots snapshots;
  std::atomic<bool> is_ending{false};
};

}  // namespace strobo::serve
