#include "preload/protocols/boundaries/unread.h"

#include "tagger/base/os.h"
#include "tagger/time/arithmetic.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

/* The kernel's longest tick, and so the error of its times for a socket. */
enum { TICK_MS = 10 };

bool unread_time(int descriptor, uint64_t *unread_ns) {
    struct tcp_info info = {0};
    socklen_t size = sizeof info;
    long result = OS_CALL(SYS_getsockopt, descriptor, IPPROTO_TCP, TCP_INFO, &info, &size);
    *unread_ns = elapsed(TICK_MS, info.tcpi_last_data_recv) * 1000000;
    return result == 0;
}
