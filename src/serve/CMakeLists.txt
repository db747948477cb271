find_package(PkgConfig REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)

strobo_library(serve
  SOURCES access.cpp capture.cpp http.cpp page_json.cpp page_routes.cpp pprof_routes.cpp server.cpp
  LINKS strobo_export strobo_remote PkgConfig::httplib)
