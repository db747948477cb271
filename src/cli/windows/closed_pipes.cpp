#include "cli/closed_pipes.h"

#include <io.h>

#include <cstdio>
#include <cstdlib>

#include "profile/windows/wide.h"

namespace strobo::cli {

void outlive_closed_pipes() {}

// The C library calls a closed pipe an invalid argument, so the error does not tell.
void end_if_output_is_closed(const std::exception& /*error*/) {
  const DWORD type = GetFileType(reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(stdout))));
  if (std::ferror(stdout) != 0 && type == FILE_TYPE_PIPE) std::_Exit(EXIT_FAILURE);
}

}  // namespace strobo::cli
