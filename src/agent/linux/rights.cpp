#include "agent/linux/rights.h"

#include "agent/linux/libc.h"

namespace strobo::agent {

STROBO_INTERPOSE(int, setuid, uid_t user) { return with_new_user(libc().setuid(user)); }
STROBO_INTERPOSE(int, seteuid, uid_t user) { return with_new_user(libc().seteuid(user)); }
STROBO_INTERPOSE(int, setgid, gid_t group) { return with_new_user(libc().setgid(group)); }
STROBO_INTERPOSE(int, setegid, gid_t group) { return with_new_user(libc().setegid(group)); }

STROBO_INTERPOSE(int, setreuid, uid_t real, uid_t effective) { return with_new_user(libc().setreuid(real, effective)); }
STROBO_INTERPOSE(int, setregid, gid_t real, gid_t effective) { return with_new_user(libc().setregid(real, effective)); }

STROBO_INTERPOSE(int, setresuid, uid_t real, uid_t effective, uid_t saved) {
  return with_new_user(libc().setresuid(real, effective, saved));
}

STROBO_INTERPOSE(int, setresgid, gid_t real, gid_t effective, gid_t saved) {
  return with_new_user(libc().setresgid(real, effective, saved));
}

STROBO_INTERPOSE(int, setgroups, size_t count, const gid_t* groups) {
  return with_new_user(libc().setgroups(count, groups));
}

STROBO_INTERPOSE(int, initgroups, const char* user, gid_t group) {
  return with_new_user(libc().initgroups(user, group));
}
STROBO_INTERPOSE(int, capset, void* header, const void* data) { return with_new_threads(libc().capset(header, data)); }

STROBO_INTERPOSE(int, unshare, int flags) {
  return without_threads(unshare_needs_one_thread(flags), [&] { return libc().unshare(flags); });
}

STROBO_INTERPOSE(int, setns, int file, int kind) {
  return without_threads(setns_needs_one_thread(kind), [&] { return libc().setns(file, kind); });
}

}  // namespace strobo::agent
