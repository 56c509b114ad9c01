/* The floor of pacing: a loop that only sleeps until absolute deadlines.
 * Usage: sleep_loop HERTZ SECONDS. It prints its 99th percentile of lateness, in microseconds,
 * and the percentage of wake-ups that were a whole period late. */
#include "peer.h"

int main(int argc, char **argv)
{
    require(argc == 3, "usage: sleep_loop HERTZ SECONDS");
    double period = 1e6 / atof(argv[1]), start = now_micros();
    int count = (int)(atof(argv[1]) * atof(argv[2]));
    double *lateness = calloc(count, sizeof *lateness);
    require(count > 0 && lateness != NULL, "calloc");
    int missed = 0;
    for (int i = 0; i < count; i++) {
        long long due = (long long)((start + (i + 1) * period) * 1e3);
        struct timespec at = {due / 1000000000, due % 1000000000};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &at, NULL);
        lateness[i] = now_micros() - due / 1e3;
        missed += lateness[i] > period;
    }
    qsort(lateness, count, sizeof *lateness, ascending);
    printf("%.3f %.3f\n", lateness[(int)(count * 0.99)], 100.0 * missed / count);
    return 0;
}
