// A Linux library to preload into Wine. Wine's server takes a thread for alive until its last four descriptors close,
// and the signal that ends it at the process's exit crashes it once its thread-specific data has gone. This makes that
// moment last for milliseconds.
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { kKept = 4 };
static _Thread_local int kept[kKept], closed_count;
static pthread_key_t key;

static void linger(void* unused) {
  (void)unused;
  usleep(5000);
  for (int index = 0; index < kKept && index < closed_count; ++index) syscall(SYS_close, kept[index]);
}

// After Wine's own, so that Wine's is cleared first.
static void make_key(void) { pthread_key_create(&key, linger); }

int close(int fd) {
  if (syscall(SYS_gettid) == getpid()) return (int)syscall(SYS_close, fd);
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, make_key);
  pthread_setspecific(key, &key);
  int* place = &kept[closed_count % kKept];
  if (closed_count++ >= kKept) syscall(SYS_close, *place);
  *place = fd;
  return 0;
}
