/* A bouncing ball that takes the place of one node of a ring started by hand, and prints its
 * heights as CSV. Replace `step` to put a rig or a controller there.
 *
 *     node RANK [DOMAIN]          any rank but 1, which coordinates */
#include <string.h>
#include <sys/random.h>

#include "join.h"

#define TICK DDS_MSECS(20)
#define SILENCE DDS_MSECS(1500)
#define JOIN_TIMEOUT DDS_SECS(60)
/* A ring goes in lock step, so only the latest few samples can be missing. */
enum { KEPT = 8 };

static double step(double h, double size) {
    static double v = 0, a = -9.81;
    for (int i = 0; i < 10; i++) {
        h += size / 10 * v;
        v += size / 10 * a;
        if (h < 0) {
            h = 0;
            v *= -0.7;
            if (v < 1e-3)
                v = a = 0;
        }
    }
    return h;
}

static double fact(const fmi_Status *status, const char *name) {
    for (uint32_t i = 0; i < status->facts._length; i++)
        if (!strcmp(status->facts._buffer[i].name, name))
            return atof(status->facts._buffer[i].value);
    return 0;
}

static bool includes(const fmi_Status *status, uint64_t process) {
    for (uint32_t i = 0; i < status->members._length; i++)
        if (status->members._buffer[i] == process)
            return true;
    return false;
}

/* Sample 0 is empty, and sample k + 1 has the height at step k. */
static void publish(dds_entity_t writer, uint64_t run, uint64_t number, double *heights) {
    fmi_Sample sample = {.run = run, .number = number, .step = number ? number - 1 : 0};
    sample.values._buffer = &heights[number % KEPT];
    sample.values._length = number > 0;
    dds_write(writer, &sample);
}

int main(int argc, char **argv) {
    int rank = argc > 1 ? atoi(argv[1]) : 0;
    if (rank < 2) {
        fputs("usage: node RANK [DOMAIN], with a rank of 2 or more\n", stderr);
        return 2;
    }
    join(argc > 2 ? atoi(argv[2]) : 0);
    dds_entity_t statuses_in = open_topic(true, &fmi_Status_desc, "fmi_status", 0),
                 statuses_out = open_topic(false, &fmi_Status_desc, "fmi_status", 0),
                 samples_in = open_topic(true, &fmi_Sample_desc, "fmi_%d", rank - 1),
                 receipts_out = open_topic(false, &fmi_Receipt_desc, "fmi_%d_receipts", rank - 1),
                 samples_out = open_topic(false, &fmi_Sample_desc, "fmi_%d", rank),
                 receipts_in = open_topic(true, &fmi_Receipt_desc, "fmi_%d_receipts", rank);

    char name[16];
    snprintf(name, sizeof name, "node%d", rank);
    fmi_Entry guest = {"guest", ""};
    fmi_Status own = {.protocol = 1, .name = name, .verdict = "", .facts = {1, 1, &guest}}, heard = {0};
    if (getrandom(&own.process, sizeof own.process, 0) < 0)
        return 1;

    fmi_Sample sample = {0};
    fmi_Receipt receipt = {0};
    double heights[KEPT] = {0, 1}, start = 0, size = 0;
    uint64_t expected = 0, published = 2, delivered = 0;
    for (dds_time_t next_tick = 0, patience = dds_time() + JOIN_TIMEOUT; dds_time() < patience;) {
        dds_waitset_wait(waitset, NULL, 0, TICK);
        while (take(statuses_in, &heard)) {
            if (!includes(&heard, own.process))
                continue;
            patience = dds_time() + SILENCE;
            if (heard.state == fmi_ENDED) {
                fprintf(stderr, "%s\n", *heard.verdict ? heard.verdict : "done");
                own.state = fmi_ENDED;
                dds_write(statuses_out, &own);
                return heard.exit_status ? 1 : 0;
            }
            if (own.state == fmi_JOINING) {
                own.state = fmi_RUNNING;
                own.run = heard.run;
                start = fact(&heard, "start-time");
                size = fact(&heard, "step-size");
                printf("time,%s.h\n%.15g,%.17g\n", name, start, heights[1]);
            }
        }
        while (take(samples_in, &sample)) {
            if (!own.run || sample.run != own.run)
                continue;
            if (sample.number == expected && sample.values._length == (expected > 0) && expected++ >= 2) {
                heights[published % KEPT] = step(sample.values._buffer[0], size);
                printf("%.15g,%.17g\n", start + sample.step * size, heights[published % KEPT]);
                publish(samples_out, own.run, published++, heights);
            }
            dds_write(receipts_out, &(fmi_Receipt){own.run, expected, sample.number > expected});
        }
        while (take(receipts_in, &receipt))
            if (receipt.run == own.run && receipt.next > delivered)
                delivered = receipt.next;
        if (dds_time() >= next_tick) {
            next_tick = dds_time() + TICK;
            dds_write(statuses_out, &own);
            if (delivered + KEPT < published)
                delivered = published - KEPT;
            for (uint64_t number = delivered; own.run && number < published; number++)
                publish(samples_out, own.run, number, heights);
        }
    }
    fputs("error: no word from node1, which coordinates the ring\n", stderr);
    return 1;
}
