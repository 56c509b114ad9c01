/* A small FMU that logs each call. A test changes it by defining the hooks below.
   It keeps every pointer that it is given, and all its state is static. */
#define _GNU_SOURCE
#ifndef _WIN32
#include <dlfcn.h>
#endif
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    void (*log)(void *, const char *, int, const char *, const char *, ...);
    void *(*allocate)(size_t, size_t);
    void (*release)(void *);
    void *step_finished;
    void *environment;
} Callbacks;

enum { OK, WARNING, DISCARD, ERROR, FATAL, PENDING };

static const Callbacks *host;
static const char *name, *guid, *resources;
static int logging_on;
static char categories[512];
static double reals[4];
static int integers[4], booleans[4];
static char strings[4][512];

#define SAY(...) host->log(host->environment, name, OK, "said", __VA_ARGS__)
#define CALLED host->log(host->environment, name, OK, "did", __func__)

#include "hooks.h"

#ifndef ON_INSTANTIATE
#define ON_INSTANTIATE
#endif
#ifndef ON_SETUP
#define ON_SETUP
#endif
#ifndef ON_EXIT_INITIALIZATION
#define ON_EXIT_INITIALIZATION
#endif
#ifndef ON_STEP
#define ON_STEP reals[0] += 1;
#endif
#ifndef ON_BOOLEAN_STATUS
#define ON_BOOLEAN_STATUS
#endif

void *fmi2Instantiate(const char *n, int type, const char *g, const char *r, const Callbacks *h,
                      int visible, int logging) {
    name = n, guid = g, resources = r, host = h, logging_on = logging;
    ON_INSTANTIATE
    return type == 1 ? reals : NULL;
}

int fmi2SetDebugLogging(void *c, int on, size_t n, const char **names) {
    while (n--) strcat(strcat(categories, *names++), " ");
    return logging_on = on, OK;
}

int fmi2SetupExperiment(void *c, int has_tolerance, double tolerance, double start, int has_stop,
                        double stop) {
    ON_SETUP
    return OK;
}

int fmi2EnterInitializationMode(void *c) { return OK; }

int fmi2ExitInitializationMode(void *c) {
    ON_EXIT_INITIALIZATION
    return OK;
}

int fmi2DoStep(void *c, double t, double h, int no_rollback) {
    CALLED;
    ON_STEP
    return OK;
}

#define ACCESS(function, type, statement)                                 \
    int function(void *c, const unsigned *refs, size_t n, type *values) { \
        for (size_t i = 0; i < n; i++) statement;                         \
        return OK;                                                        \
    }

ACCESS(fmi2GetReal, double, values[i] = reals[refs[i] % 4])

#ifndef BARE
ACCESS(fmi2SetReal, double, reals[refs[i] % 4] = values[i])
ACCESS(fmi2GetInteger, int, values[i] = integers[refs[i]])
ACCESS(fmi2SetInteger, int, integers[refs[i]] = values[i])
ACCESS(fmi2GetBoolean, int, values[i] = -booleans[refs[i]])
ACCESS(fmi2SetBoolean, int, booleans[refs[i]] = values[i])
ACCESS(fmi2GetString, const char *, values[i] = refs[i] < 4 ? strings[refs[i]] : NULL)
ACCESS(fmi2SetString, const char *, strcpy(strings[refs[i]], values[i]))

int fmi2GetBooleanStatus(void *c, int kind, int *value) {
    ON_BOOLEAN_STATUS
    return kind == 3 ? OK : DISCARD;
}

int fmi2GetRealStatus(void *c, int kind, double *value) {
    *value = reals[1];
    return kind == 2 ? OK : DISCARD;
}

int fmi2Terminate(void *c) {
    CALLED;
    return OK;
}

void fmi2FreeInstance(void *c) { CALLED; }
#endif
