# CMake gives a library the install name @rpath/... only if `sw_vers` says that the system is recent enough.
foreach(language C CXX)
  set(CMAKE_SHARED_LIBRARY_RUNTIME_${language}_FLAG -Wl,-rpath,)
endforeach()
