/* FMI 3.0 with Event Mode. It returns early each `period` to tick `fired`, and `stamp` is then the time. Each tick of
   `trigger` adds `amount` to `sum`. `sampled` is the time of the last tick of `sample`, and `delayed` that of `delay`,
   which ticks 0.02 after `fired`. It fails wherever the standard is not kept. */
#include <math.h>
#include "fmi3Functions.h"

enum { PERIOD, END, AMOUNT, LEVEL, STAMP, SUM, SAMPLED, DELAYED, SHOWN, FIRED = 10, TRIGGER, SAMPLE, DELAY };
typedef struct { double reals[9], time, firings; bool ticks[14]; enum { INITIALIZING, EVENT, STEP } mode; } Model;
#define M ((Model *)instance)
#define REFERENCES fmi3Instance instance, const fmi3ValueReference *references, size_t count
#define REQUIRE(condition) if (!(condition)) return fmi3Error

fmi3Instance fmi3InstantiateCoSimulation(fmi3String name, fmi3String token, fmi3String resources, fmi3Boolean visible,
        fmi3Boolean logging, fmi3Boolean events, fmi3Boolean early, const fmi3ValueReference *required, size_t count,
        fmi3InstanceEnvironment environment, fmi3LogMessageCallback log, fmi3IntermediateUpdateCallback update) {
    Model *m = malloc(sizeof *m);
    *m = (Model){.reals = {0.25, 100}};
    return events && early ? m : NULL;
}
fmi3Status fmi3EnterInitializationMode(fmi3Instance instance, bool has_tolerance, double tolerance, double start, bool has_stop, double stop) { return fmi3OK; }
fmi3Status fmi3ExitInitializationMode(fmi3Instance instance) { return M->mode = EVENT, fmi3OK; }
fmi3Status fmi3EnterEventMode(fmi3Instance instance) { REQUIRE(M->mode == STEP); return M->mode = EVENT, fmi3OK; }
fmi3Status fmi3EnterStepMode(fmi3Instance instance) { REQUIRE(M->mode == EVENT); return M->mode = STEP, fmi3OK; }
void fmi3FreeInstance(fmi3Instance instance) { free(instance); }

fmi3Status fmi3DoStep(fmi3Instance instance, double time, double step, bool is_final, bool *event, bool *end, bool *early, double *reached) {
    REQUIRE(M->mode == STEP && fabs(time - M->time) < 1e-9 && step > 0);
    double next = (M->firings + 1) * M->reals[PERIOD];
    *event = M->ticks[FIRED] = next < time + step + 1e-12;
    *early = next < time + step - 1e-12;
    *reached = M->time = *early ? next : time + step;
    M->firings += *event;
    return fmi3OK;
}
fmi3Status fmi3UpdateDiscreteStates(fmi3Instance instance, bool *again, bool *end, bool *nominals, bool *states, bool *has_time, double *next) {
    REQUIRE(M->mode == EVENT);
    if (M->ticks[TRIGGER]) M->reals[SUM] += M->reals[AMOUNT];
    if (M->ticks[SAMPLE]) M->reals[SAMPLED] = M->time;
    if (M->ticks[DELAY]) M->reals[DELAYED] = M->time;
    M->reals[SHOWN] = M->reals[LEVEL];
    *end = M->ticks[FIRED] && M->time >= M->reals[END];
    for (int clock = FIRED; clock <= DELAY; clock++) M->ticks[clock] = false;
    return fmi3OK;
}
fmi3Status fmi3SetClock(REFERENCES, const bool *values) { REQUIRE(M->mode == EVENT); return M->ticks[*references] = *values, fmi3OK; }
fmi3Status fmi3GetClock(REFERENCES, bool *values) { REQUIRE(M->mode == EVENT); return *values = M->ticks[*references], fmi3OK; }
fmi3Status fmi3GetIntervalDecimal(REFERENCES, double *intervals, fmi3IntervalQualifier *qualifiers) {
    REQUIRE(*references == DELAY);
    return *intervals = 0.02, *qualifiers = M->ticks[FIRED] ? fmi3IntervalChanged : fmi3IntervalUnchanged, fmi3OK;
}
fmi3Status fmi3SetFloat64(REFERENCES, const double *values, size_t length) {
    while (count--) {
        REQUIRE(M->mode == INITIALIZING || M->mode == EVENT && (references[count] != AMOUNT || M->ticks[TRIGGER]));
        M->reals[references[count]] = values[count];
    }
    return fmi3OK;
}
fmi3Status fmi3GetFloat64(REFERENCES, double *values, size_t length) {
    while (count--) {
        REQUIRE(references[count] != STAMP || M->mode == INITIALIZING || M->mode == EVENT && M->ticks[FIRED]);
        values[count] = references[count] == STAMP ? M->time : M->reals[references[count]];
    }
    return fmi3OK;
}
