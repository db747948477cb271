set(posix_library_sources posix/files.cpp posix/hosting.cpp posix/library_thread.cpp)
set(posix_host_sources posix/console.cpp posix/control_client.cpp posix/desktop.cpp posix/launch.cpp
                       posix/private_file.cpp)
