/* An FMU of FMI 2.0 or 3.0 whose output is its input, an array of LENGTH doubles. It does nothing
   else, so all that it costs beyond two copies is the importer's. */
#include <stdlib.h>
#include <string.h>

typedef struct { double values[LENGTH]; } Model;

static Model *start(void) {
    Model *m = malloc(sizeof *m);
    for (size_t i = 0; i < LENGTH; i++) m->values[i] = 1.5;
    return m;
}

void *fmi2Instantiate(void) { return start(); }
void fmi2FreeInstance(Model *m) { free(m); }
int fmi2SetReal(Model *m, const unsigned *references, size_t n, const double *values) { return memcpy(m, values, sizeof *m), 0; }
int fmi2GetReal(Model *m, const unsigned *references, size_t n, double *values) { return memcpy(values, m, sizeof *m), 0; }

void *fmi3InstantiateCoSimulation(void) { return start(); }
void fmi3FreeInstance(Model *m) { free(m); }
int fmi3SetFloat64(Model *m, const unsigned *references, size_t n, const double *values) { return memcpy(m, values, sizeof *m), 0; }
int fmi3GetFloat64(Model *m, const unsigned *references, size_t n, double *values) { return memcpy(values, m, sizeof *m), 0; }

#define DOES_NOTHING(name) int fmi2##name(void) { return 0; } int fmi3##name(void) { return 0; }
DOES_NOTHING(SetDebugLogging) DOES_NOTHING(SetupExperiment) DOES_NOTHING(EnterInitializationMode)
DOES_NOTHING(ExitInitializationMode) DOES_NOTHING(DoStep) DOES_NOTHING(Terminate)
