/* One of two nodes that pass large samples back and forth over Cyclone DDS: a benchmark peer.
 *
 * Usage: cyclone_wide FMU.so GUID WIDTH RANK STEPS
 * Build: idlc ring.idl && cc -O2 cyclone_wide.c ring.c -lddsc -ldl -o cyclone_wide
 *
 * The FMU is a `wide` one: its first WIDTH value references are inputs, and the next are outputs.
 * The topics are RELIABLE, and rank 0 prints the timings. The FMU is stepped on Cyclone's receive
 * thread, which is quickest, unless a sample is so large that writing it waits for that thread. */
#include <dds/dds.h>
#include <semaphore.h>

#include "ring.h"

#include "peer.h"

static Fmu fmu;
static Laps laps;
static int width, rank, steps, received;
static unsigned *references;
static dds_entity_t writer;
static ring_Wide incoming, outgoing;
static sem_t finished;

static dds_entity_t checked(dds_return_t result)
{
    require(result >= 0, dds_strretcode(result));
    return result;
}

static void advance_and_publish(int step, const double *inputs)
{
    require(fmu.set_real(fmu.instance, references, width, inputs) == 0, "fmi2SetReal");
    require(fmu.do_step(fmu.instance, step * STEP_SIZE, STEP_SIZE, 1) == 0, "fmi2DoStep");
    require(fmu.get_real(fmu.instance, references + width, width, outgoing.values._buffer) == 0,
            "fmi2GetReal");
    outgoing.step = step;
    checked(dds_write(writer, &outgoing));
}

static void on_data(dds_entity_t reader, void *context)
{
    (void)context;
    void *buffer = &incoming;
    dds_sample_info_t info;
    if (received == steps || checked(dds_take(reader, &buffer, &info, 1, 1)) == 0 || !info.valid_data)
        return;
    require(incoming.step == received++, "samples arrive in step order");
    if (rank == 0)
        laps_record(&laps, incoming.values._buffer[width - 1]);
    if (rank == 1 || received < steps)
        advance_and_publish(incoming.step + (rank == 0), incoming.values._buffer);
    if (received == steps)
        sem_post(&finished);
}

static dds_entity_t topic(dds_entity_t participant, int index)
{
    return checked(dds_create_topic(participant, &ring_Wide_desc, index ? "back" : "there", NULL, NULL));
}

static void await_reader(void)
{
    for (dds_publication_matched_status_t matched = {0}; matched.total_count == 0; dds_sleepfor(DDS_MSECS(1)))
        checked(dds_get_publication_matched_status(writer, &matched));
}

int main(int argc, char **argv)
{
    require(argc == 6, "usage: cyclone_wide FMU.so GUID WIDTH RANK STEPS");
    fmu = fmu_open(argv[1], argv[2]);
    width = atoi(argv[3]), rank = atoi(argv[4]), steps = atoi(argv[5]);
    references = malloc(2 * width * sizeof *references);
    outgoing.values._buffer = calloc(width, sizeof(double));
    outgoing.values._length = width;
    require(references && outgoing.values._buffer, "memory");
    for (int i = 0; i < 2 * width; i++)
        references[i] = i;
    sem_init(&finished, 0, 0);

    dds_entity_t participant = checked(dds_create_participant(DDS_DOMAIN_DEFAULT, NULL, NULL));
    dds_qos_t *qos = dds_create_qos();
    dds_qset_reliability(qos, DDS_RELIABILITY_RELIABLE, DDS_SECS(10));
    dds_listener_t *listener = dds_create_listener(NULL);
    int uses_listener = width * sizeof(double) < 30000;
    if (uses_listener)
        dds_lset_data_available(listener, on_data);
    writer = checked(dds_create_writer(participant, topic(participant, rank), qos, NULL));
    /* Rank 1 shows its reader last, so that no sample goes to nobody. */
    if (rank == 1)
        await_reader();
    dds_entity_t reader = checked(dds_create_reader(participant, topic(participant, !rank), qos, listener));
    if (rank == 0) {
        await_reader();
        dds_sleepfor(DDS_MSECS(200)); /* the other end may match a little later */
        laps = laps_start(steps);
        advance_and_publish(0, outgoing.values._buffer);
    }
    dds_entity_t waitset = checked(dds_create_waitset(participant));
    if (!uses_listener)
        checked(dds_waitset_attach(waitset, dds_create_readcondition(reader, DDS_ANY_STATE), 0));
    while (!uses_listener && received < steps) {
        checked(dds_waitset_wait(waitset, NULL, 0, DDS_INFINITY));
        on_data(reader, NULL);
    }
    while (sem_wait(&finished) != 0)
        ;
    if (rank == 0) {
        require(laps.last_h == 2.0 * steps, "each hop adds 1");
        laps_report(&laps, 2);
    }
    checked(dds_delete(reader));
    checked(dds_delete(participant));
    return 0;
}
