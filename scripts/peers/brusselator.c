/* The Brusselator with diffusion on CELLS cells, as an FMI 2.0 Model Exchange FMU. It is the usual
   stiff test problem (Hairer and Wanner). The states are u and v of each cell in turn. Value
   references count the states, and then their derivatives. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { STATES = 2 * CELLS };
typedef struct { double values[2 * STATES]; } Model;
typedef struct { int flags[5]; double time; } EventInfo;

static void start(Model *m) {
    for (int i = 0; i < CELLS; i++) {
        m->values[2 * i] = 1 + sin(2 * M_PI * (i + 1) / (CELLS + 1));
        m->values[2 * i + 1] = 3;
    }
}

static void derive(const double *x, double *out) {
    const double diffusion = 0.02 * (CELLS + 1) * (CELLS + 1), edge[2] = {1, 3};
    for (int i = 0; i < STATES; i += 2) {
        const double *left = i ? x + i - 2 : edge, *right = i + 2 < STATES ? x + i + 2 : edge;
        double u = x[i], v = x[i + 1];
        out[i] = 1 + u * u * v - 4 * u + diffusion * (left[0] - 2 * u + right[0]);
        out[i + 1] = 3 * u - u * u * v + diffusion * (left[1] - 2 * v + right[1]);
    }
}

void *fmi2Instantiate(void) {
    Model *m = calloc(1, sizeof *m);
    start(m);
    return m;
}

void fmi2FreeInstance(Model *m) { free(m); }
int fmi2Reset(Model *m) { return start(m), 0; }
const char *fmi2GetTypesPlatform(void) { return "default"; }
const char *fmi2GetVersion(void) { return "2.0"; }
int fmi2GetDerivatives(Model *m, double *out, size_t n) { return derive(m->values, out), 0; }
int fmi2SetContinuousStates(Model *m, const double *x, size_t n) { return memcpy(m->values, x, 8 * n), 0; }
int fmi2GetContinuousStates(Model *m, double *x, size_t n) { return memcpy(x, m->values, 8 * n), 0; }
int fmi2NewDiscreteStates(Model *m, EventInfo *info) { return memset(info, 0, sizeof *info), 0; }
int fmi2CompletedIntegratorStep(Model *m, int is_final, int *event, int *end) { return *event = *end = 0; }

int fmi2GetNominalsOfContinuousStates(Model *m, double *nominals, size_t n) {
    for (size_t i = 0; i < n; i++) nominals[i] = 1;
    return 0;
}

int fmi2GetReal(Model *m, const unsigned *references, size_t n, double *out) {
    for (size_t i = 0, is_derived = 0; i < n; i++) {
        if (references[i] >= STATES && !is_derived++) derive(m->values, m->values + STATES);
        out[i] = m->values[references[i]];
    }
    return 0;
}

int fmi2SetReal(Model *m, const unsigned *references, size_t n, const double *values) {
    for (size_t i = 0; i < n; i++) m->values[references[i]] = values[i];
    return 0;
}

/* Some importers want every function to be there. */
#define RETURNS(status, name) int fmi2##name(void) { return status; }
RETURNS(0, SetDebugLogging) RETURNS(0, SetupExperiment) RETURNS(0, EnterInitializationMode)
RETURNS(0, ExitInitializationMode) RETURNS(0, Terminate) RETURNS(0, SetTime)
RETURNS(0, EnterEventMode) RETURNS(0, EnterContinuousTimeMode) RETURNS(0, GetEventIndicators)
RETURNS(0, GetInteger) RETURNS(0, GetBoolean) RETURNS(0, GetString)
RETURNS(0, SetInteger) RETURNS(0, SetBoolean) RETURNS(0, SetString)
RETURNS(3, GetFMUstate) RETURNS(3, SetFMUstate) RETURNS(3, FreeFMUstate)
RETURNS(3, SerializedFMUstateSize) RETURNS(3, SerializeFMUstate) RETURNS(3, DeSerializeFMUstate)
RETURNS(3, GetDirectionalDerivative)
