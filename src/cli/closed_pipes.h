// What happens when the reader of a pipe has gone, as in `strobo report | head -1`.
#pragma once

#include <exception>

namespace strobo::cli {

// Makes writing to one an error and not the end, so that a message which nobody reads costs no recording. Programs
// that this one starts are not affected.
void outlive_closed_pipes();

// Ends without a word, and not with success, if the error came from standard output being one.
void end_if_output_is_closed(const std::exception& error);

}  // namespace strobo::cli
