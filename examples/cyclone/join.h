/* Joins a DDS domain as fmi-master does: on loopback, with best-effort readers and writers. */
#include <dds/dds.h>
#include <stdio.h>
#include <stdlib.h>

#include "fmi.h"

/* Loopback carries no multicast, so the other participants are sought by unicast. */
static const char LOOPBACK[] =
    "<General><Interfaces><NetworkInterface name=\"lo\"/></Interfaces>"
    "<AllowMulticast>false</AllowMulticast></General>"
    "<Discovery><ParticipantIndex>auto</ParticipantIndex>"
    "<MaxAutoParticipantIndex>119</MaxAutoParticipantIndex>"
    "<Peers><Peer address=\"127.0.0.1\"/></Peers></Discovery>";

static dds_entity_t participant, waitset;

static dds_entity_t checked(dds_entity_t entity) {
    if (entity < 0) {
        fprintf(stderr, "error: DDS: %s\n", dds_strretcode(entity));
        exit(1);
    }
    return entity;
}

/* Set CYCLONEDDS_URI to reach other hosts. */
static void join(int domain) {
    setenv("CYCLONEDDS_URI", LOOPBACK, 0);
    participant = checked(dds_create_participant(domain, NULL, NULL));
    waitset = checked(dds_create_waitset(participant));
}

/* `format` gives the topic's name, with the rank for any %d. New samples wake the waitset. */
static dds_entity_t open_topic(bool reads, const dds_topic_descriptor_t *type, const char *format, int rank) {
    char name[64];
    snprintf(name, sizeof name, format, rank);
    dds_qos_t *qos = dds_create_qos();
    dds_qset_reliability(qos, DDS_RELIABILITY_BEST_EFFORT, 0);
    dds_qset_history(qos, DDS_HISTORY_KEEP_LAST, 1024);
    dds_entity_t topic = checked(dds_create_topic(participant, type, name, qos, NULL));
    dds_entity_t end = checked((reads ? dds_create_reader : dds_create_writer)(participant, topic, qos, NULL));
    dds_delete_qos(qos);
    if (reads)
        dds_waitset_attach(waitset, dds_create_readcondition(end, DDS_ANY_STATE), 0);
    return end;
}

/* Takes the next sample into `data`, which starts out zeroed and is used again and again. */
static bool take(dds_entity_t reader, void *data) {
    dds_sample_info_t info;
    while (dds_take(reader, &data, &info, 1, 1) > 0)
        if (info.valid_data)
            return true;
    return false;
}
