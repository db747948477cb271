// `strobo record --pid`.
#pragma once

#include <functional>

#include "remote/programs.h"
#include "session/session.h"

namespace strobo::remote {

// Returns when the duration is over, the user asks, or the program and its descendants have ended. The result is
// whether all could be written. It throws only before recording has begun.
bool record(const session::Options& options, const Folders& folders, const Program& program, const Settings& settings,
            session::Listener& listener);

}  // namespace strobo::remote
