/* An FMI 2.0 model whose step is  y = y/2 + u/4 + seen,  with the local variable  inner = 3*seed + u.
 * A test pastes a habit of real FMUs into GLOBALS, AT_START (the end of initialization), IN_STEP
 * (which sets `seen`) and AT_END (fmi2Terminate). As FMI allows, it gives only outputs while it is
 * in initialization. */
#define _GNU_SOURCE
#include <fenv.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { U, Y, SEED, INNER, VARIABLES };
typedef struct {
    double r[VARIABLES];
    char resources[1024];
    int is_initializing;
} Model;

static inline void work(double microseconds) {
    struct timespec began, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &began);
    do clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    while ((now.tv_sec - began.tv_sec) * 1e6 + (now.tv_nsec - began.tv_nsec) / 1e3 < microseconds);
}

GLOBALS

void *fmi2Instantiate(const char *name, int type, const char *guid, const char *uri) {
    Model *m = calloc(1, sizeof *m);
    const char *drive = strchr(uri + strlen("file:"), ':');
    strncpy(m->resources, drive ? drive - 1 : uri + strlen("file://"), sizeof m->resources - 1);
    m->r[SEED] = 1;
    return m;
}

int fmi2SetupExperiment(Model *m) { return 0; }

int fmi2EnterInitializationMode(Model *m) {
    m->is_initializing = 1;
    return 0;
}

int fmi2ExitInitializationMode(Model *m) {
    int seed = m->r[SEED];
    m->is_initializing = 0;
    AT_START;
    return 0;
}

int fmi2DoStep(Model *m, double time, double size) {
    int seed = m->r[SEED];
    double seen = 0;
    IN_STEP;
    m->r[Y] = m->r[Y] / 2 + m->r[U] / 4 + seen;
    return 0;
}

int fmi2GetReal(Model *m, const unsigned *references, size_t count, double *values) {
    m->r[INNER] = 3 * m->r[SEED] + m->r[U];
    for (size_t i = 0; i < count; i++) {
        if (m->is_initializing && references[i] != Y) return 3;
        values[i] = m->r[references[i]];
    }
    return 0;
}

int fmi2SetReal(Model *m, const unsigned *references, size_t count, const double *values) {
    for (size_t i = 0; i < count; i++) m->r[references[i]] = values[i];
    return 0;
}

int fmi2Terminate(Model *m) {
    AT_END;
    return 0;
}

void fmi2FreeInstance(Model *m) { free(m); }
