// This system's Probe: threads are either interrupted by signals, or suspended.
#pragma once

#ifdef STROBO_SUSPENDS_THREADS
#include "recorder/suspension/probe.h"
#else
#include "recorder/signals/probe.h"
#endif
