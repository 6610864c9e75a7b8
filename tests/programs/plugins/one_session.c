/* Loaded into mpiexec, which starts each rank in a session of its own. Linux may share the
   processors among sessions first (autogroup, see sched(7)), and then a rank that yields cannot
   hand its core to the rank that it waits for. A process group serves mpiexec as well. */
#include <unistd.h>

pid_t setsid(void) {
  return setpgid(0, 0) ? -1 : getpid();
}
