// This system's Watcher: threads are either interrupted by signals, or suspended. SIGNAL-SAFE.
#pragma once

#ifdef STROBO_SUSPENDS_THREADS
#include "recorder/suspension/watcher.h"
#else
#include "recorder/signals/watcher.h"
#endif
