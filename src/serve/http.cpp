#include "serve/http.h"

#include <fmt/core.h>

#include "profile/quantities.h"
#include "profile/text.h"

namespace strobo::serve {

HttpError http_error_of(const std::exception_ptr& error) try {
  std::rethrow_exception(error);
} catch (const HttpError& known) {
  return known;
} catch (const remote::NotFound& missing) {
  return {kNotFound, missing.what()};
} catch (const remote::Refusal& refusal) {
  return {refusal.is_about_request() ? kBadRequest : kConflict, refusal.what()};
} catch (const std::exception& other) {
  return {kFailed, other.what()};
}

// pprof shows the text of an error that has Go's header.
void fail(httplib::Response& response, const HttpError& error) {
  response.status = error.status;
  response.set_header("X-Go-Pprof", "1");
  response.set_header("Connection", "close");
  if (error.status == kUnauthorized) response.set_header("WWW-Authenticate", "Bearer");
  response.set_content(profile::printable(error.what()) + '\n', "text/plain; charset=utf-8");
}

std::optional<double> number_in(const httplib::Request& request, const std::string& name, double least, double most) {
  const std::string text = request.get_param_value(name);
  if (text.empty()) return std::nullopt;
  std::string_view rest = text;
  const std::optional<double> value = profile::take_number(rest);
  if (value && rest.empty() && *value >= least && *value <= most) return value;
  throw HttpError(kBadRequest, fmt::format("{} must be a number from {} to {}", name, least, most));
}

void send_download(httplib::Response& response, std::string bytes, const std::string& file_name) {
  response.set_header("Content-Disposition", fmt::format("attachment; filename=\"{}\"", file_name));
  response.set_header("Content-Type", "application/octet-stream");
  response.body = std::move(bytes);
}

remote::Program Context::program_for(const httplib::Request& request) const {
  const std::string asked = request.get_param_value("pid");
  if (options.program && !asked.empty() && asked != *options.program) {
    throw HttpError(kNotFound, "this server is only for process " + *options.program);
  }
  const std::string id = options.program.value_or(asked);
  return id.empty() ? remote::only_program(options.folders) : remote::find_program(options.folders, id);
}

}  // namespace strobo::serve
