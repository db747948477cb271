#pragma once

#include <cstddef>
#include <cstdio>
#include <optional>

namespace strobo::cli {

// Nothing unless the stream is a terminal, and zero if it does not say how wide it is.
std::optional<size_t> terminal_columns(std::FILE* stream);

}  // namespace strobo::cli
