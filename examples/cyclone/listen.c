/* Prints the heights that a ring's nodes publish, as CSV, until it is interrupted. The ring does
 * not wait for it, so it may miss some.
 *
 *     listen NODES [DOMAIN] */
#include <inttypes.h>

#include "join.h"

enum { MAX_NODES = 119 };

int main(int argc, char **argv) {
    int nodes = argc > 1 ? atoi(argv[1]) : 0;
    if (nodes < 1 || nodes > MAX_NODES) {
        fprintf(stderr, "usage: listen NODES [DOMAIN], for up to %d nodes\n", MAX_NODES);
        return 2;
    }
    join(argc > 2 ? atoi(argv[2]) : 0);
    struct { dds_entity_t reader; uint64_t run, next; } ranks[MAX_NODES] = {0};
    for (int i = 0; i < nodes; i++)
        ranks[i].reader = open_topic(true, &fmi_Sample_desc, "fmi_%d", i + 1);

    puts("rank,step,height");
    for (fmi_Sample sample = {0};;) {
        fflush(stdout);
        dds_waitset_wait(waitset, NULL, 0, DDS_INFINITY);
        for (int i = 0; i < nodes; i++)
            while (take(ranks[i].reader, &sample)) {
                if (sample.run == ranks[i].run && sample.number < ranks[i].next)
                    continue; /* a repeat */
                ranks[i].run = sample.run;
                ranks[i].next = sample.number + 1;
                for (uint32_t k = 0; k < sample.values._length; k++)
                    printf("%d,%" PRIu64 ",%.17g\n", i + 1, sample.step + k, sample.values._buffer[k]);
            }
    }
}
