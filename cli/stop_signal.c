#include "cli/stop_signal.h"

#include <time.h>

sigset_t stop_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    return signals;
}

int pending_stop_signal(void)
{
    sigset_t signals = stop_signals();
    int received = sigtimedwait(&signals, NULL, &(struct timespec){0});
    return received > 0 ? received : 0;
}
