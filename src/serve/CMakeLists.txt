strobo_library(serve
  SOURCES access.cpp capture.cpp http.cpp page_json.cpp page_routes.cpp pprof_routes.cpp server.cpp
          ${STROBO_FAMILY}/listening.cpp
  LINKS strobo_export strobo_remote strobo_httplib)
