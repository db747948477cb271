// Strobo's descriptors in the profiled process, which share one table with the program's.
#pragma once

namespace strobo::platform {

// A copy that closes on `exec`; or -1. It has a high number if there is one, since a program that closes all its
// descriptors then does not soon give the same number to a file of its own.
int copy_out_of_the_way(int file);

// Moves `file` there, and has a forked child close it. -1 stays so.
int keep_private(int file);
void close_private(int file);

// In the child.
void close_private_after_fork();

}  // namespace strobo::platform
