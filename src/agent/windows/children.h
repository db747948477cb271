#pragma once

namespace strobo::agent {

// Has the agent loaded into the processes that this one starts.
void follow_children();

}  // namespace strobo::agent
