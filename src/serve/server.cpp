#include "serve/server.h"

#include <fmt/core.h>

#include <thread>

#include "platform/console.h"
#include "serve/access.h"
#include "serve/listening.h"
#include "serve/page_routes.h"
#include "serve/pprof_routes.h"

namespace strobo::serve {
namespace {

int bind(httplib::Server& server, const Address& address) {
  server.set_socket_options(reserve_port);
  take_socket_error();
  const int port = address.port == 0                                 ? server.bind_to_any_port(address.host)
                   : server.bind_to_port(address.host, address.port) ? address.port
                                                                     : -1;
  if (port >= 0) return port;
  const std::string error = take_socket_error();
  throw std::runtime_error(fmt::format("cannot listen on port {} of {}: {}. Choose another with --listen.",
                                       address.port, address.host, error.empty() ? "no such address" : error));
}

}  // namespace

bool Address::is_loopback() const { return is_loopback_name(host); }

void serve(const Options& options, const std::function<void(const std::string&, const std::string&)>& on_ready) {
  constexpr size_t kThreads = 32;  // A scrape holds one for all its seconds, and a browser several.
  platform::EndRequest end_request;
  httplib::Server server;
  server.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  server.set_payload_max_length(0);
  server.set_keep_alive_timeout(1);
  server.set_default_headers({{"Cache-Control", "no-store"},
                              {"Referrer-Policy", "same-origin"},
                              {"X-Content-Type-Options", "nosniff"},
                              {"X-Frame-Options", "DENY"},
                              {"Cross-Origin-Resource-Policy", "same-origin"}});
  const int port = bind(server, options.address);
  const Access access{options.token.value_or(random_token()), options.address.is_loopback(), port};
  server.set_pre_routing_handler([&](const httplib::Request& request, httplib::Response& response) {
    const std::optional<HttpError> refusal = access.check(request);
    if (refusal) fail(response, *refusal);
    return refusal ? httplib::Server::HandlerResponse::Handled : httplib::Server::HandlerResponse::Unhandled;
  });
  server.set_exception_handler([](const httplib::Request& /*request*/, httplib::Response& response,
                                  const std::exception_ptr& error) { fail(response, http_error_of(error)); });

  Context context(options, port);
  PageRoutes page(server, context);
  PprofRoutes pprof(server, context);
  std::atomic<bool> has_ended{false};
  std::thread listener([&] {
    server.listen_after_bind();
    has_ended.store(true);
  });
  while (!server.is_running() && !has_ended.load()) std::this_thread::yield();
  const std::string& host = options.address.host;
  on_ready(host.find(':') == std::string::npos ? fmt::format("http://{}:{}", host, port)
                                               : fmt::format("http://[{}]:{}", host, port),
           access.token);
  while (!end_request.has_come() && !has_ended.load()) {
    platform::wait_for_input({end_request.handle()}, platform::now() + platform::kSecond);
  }
  context.is_ending.store(true);
  server.stop();
  listener.join();
  if (!end_request.has_come()) throw std::runtime_error("the system stopped the server from taking connections");
}

}  // namespace strobo::serve
