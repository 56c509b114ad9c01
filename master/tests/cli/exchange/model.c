/* A Model Exchange FMU of version FMI, which fails any call that the standard forbids. The kit
   defines each variable as an element of v, the counts, and EQUATIONS, EVENT and COMPLETED. */
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { OK, WARNING, DISCARD, ERROR };
enum { MADE = 1, INITIALIZING = 2, IN_EVENT = 4, CONTINUOUS = 8 };

/* The states come first in v, and then their derivatives. */
typedef struct {
    double v[VARIABLES], z[INDICATORS + 1], t, stop, completed, next;
    int mode;
    bool again, end, has_step_event;
} Model;

#define NEED(condition) if (!(condition)) return ERROR
#define JOIN(prefix, name) prefix##name
#if FMI == 1
#define API(name) JOIN(model_fmi, name)
typedef char Flag;
#elif FMI == 2
#define API(name) JOIN(fmi2, name)
typedef int Flag;
#else
#define API(name) JOIN(fmi3, name)
typedef bool Flag;
#endif

static int equations(Model *m) { EQUATIONS; return OK; }
static void event(Model *m) { m->again = false; equations(m); EVENT; }

static Model *make(void) {
    static const double starts[] = {STARTS};
    Model *m = calloc(1, sizeof *m);
    memcpy(m->v, starts, sizeof starts);
    m->mode = MADE, m->stop = m->next = INFINITY, m->completed = -INFINITY;
    return m;
}

static int change_mode(Model *m, int from, int to) {
    NEED(m->mode & from);
    m->mode = to;
    return OK;
}

/* ROLES has a letter for each variable: state, continuous input, discrete input, or other. */
static int set(Model *m, unsigned reference, double value) {
    char role = ROLES[reference];
    NEED(role != 'o');
    NEED(FMI == 1 || role == 'c' || m->mode != CONTINUOUS);
    m->v[reference] = value;
    return OK;
}

#define ACCESS(name, type, ...) \
    int API(Set##name)(Model *m, const unsigned *r, size_t n, const type *values __VA_ARGS__) { \
        for (size_t i = 0; i < n; i++) NEED(set(m, r[i], values[i]) == OK); \
        return OK; \
    } \
    int API(Get##name)(Model *m, const unsigned *r, size_t n, type *values __VA_ARGS__) { \
        NEED(m->mode != MADE); \
        int status = equations(m); \
        for (size_t i = 0; i < n; i++) values[i] = m->v[r[i]]; \
        return status; \
    }

static int get_vector(Model *m, double *out, const double *from, size_t n, size_t expected) {
    NEED(n == expected && m->mode != MADE);
    int status = equations(m);
    memcpy(out, from, n * sizeof *out);
    return status;
}

int API(SetTime)(Model *m, double t) {
    NEED(t >= m->completed && t <= m->stop && t <= m->next);
    NEED(FMI == 1 || m->mode & (IN_EVENT | CONTINUOUS));
    m->t = t;
    return OK;
}

int API(SetContinuousStates)(Model *m, const double *states, size_t n) {
    NEED(m->mode == CONTINUOUS && n == STATES);
    memcpy(m->v, states, n * sizeof *states);
    return OK;
}

int API(GetContinuousStates)(Model *m, double *out, size_t n) { return get_vector(m, out, m->v, n, STATES); }
int API(GetEventIndicators)(Model *m, double *out, size_t n) { return get_vector(m, out, m->z, n, INDICATORS); }

static int get_derivatives(Model *m, double *out, size_t n) { return get_vector(m, out, m->v + STATES, n, STATES); }

static int get_nominals(double *out, size_t n) {
    for (size_t i = 0; i < n; i++) out[i] = NOMINAL;
    return OK;
}

static int complete(Model *m, Flag *has_event) {
    NEED(m->mode == CONTINUOUS);
    m->completed = m->t, m->has_step_event = false;
    COMPLETED;
    *has_event = m->has_step_event;
    return OK;
}

#if FMI == 1
typedef struct { void *functions[3]; } Callbacks;
typedef struct { Flag converged, references, states, end, has_time; double time; } Info;
ACCESS(Real, double)
ACCESS(Integer, int)
Model *API(InstantiateModel)(const char *name, const char *guid, Callbacks callbacks, Flag logs) { return make(); }
void API(FreeModelInstance)(Model *m) { free(m); }
int API(EventUpdate)(Model *m, Flag in_parts, Info *info) {
    NEED(m->mode == CONTINUOUS);
    int rounds = 0;
    do event(m); while (m->again && ++rounds < 100);
    NEED(!m->again);
    *info = (Info){1, 0, 1, m->end, isfinite(m->next), m->next};
    return OK;
}
int API(Initialize)(Model *m, Flag has_tolerance, double tolerance, Info *info) {
    NEED(change_mode(m, MADE, CONTINUOUS) == OK);
    return API(EventUpdate)(m, 0, info);
}
int API(CompletedIntegratorStep)(Model *m, Flag *has_event) { return complete(m, has_event); }
int API(GetDerivatives)(Model *m, double *out, size_t n) { return get_derivatives(m, out, n); }
int API(GetNominalContinuousStates)(Model *m, double *out, size_t n) { return get_nominals(out, n); }
#else
void API(FreeInstance)(Model *m) { free(m); }
int API(ExitInitializationMode)(Model *m) { return change_mode(m, INITIALIZING, IN_EVENT); }
int API(EnterEventMode)(Model *m) { return change_mode(m, CONTINUOUS, IN_EVENT); }
int API(EnterContinuousTimeMode)(Model *m) { NEED(!m->again); return change_mode(m, IN_EVENT, CONTINUOUS); }
int API(CompletedIntegratorStep)(Model *m, Flag is_final, Flag *has_event, Flag *end) { return complete(m, has_event); }
int API(GetNominalsOfContinuousStates)(Model *m, double *out, size_t n) { return get_nominals(out, n); }

static int update(Model *m, Flag *again, Flag *end, Flag *states, Flag *has_time, double *time) {
    NEED(m->mode == IN_EVENT);
    event(m);
    *again = m->again, *end = m->end, *states = 1, *has_time = isfinite(m->next), *time = m->next;
    return OK;
}

static int directional(Model *m, const unsigned *of, size_t rows, const unsigned *by, size_t columns,
                       const double *seed, double *out) {
    Model moved = *m;
    for (size_t i = 0; i < columns; i++) moved.v[by[i]] += 1e-6 * seed[i];
    equations(m), equations(&moved);
    for (size_t i = 0; i < rows; i++) out[i] = (moved.v[of[i]] - m->v[of[i]]) / 1e-6;
    return OK;
}

#define STATE_CALLS(State) \
    int API(GetFMU##State)(Model *m, Model **s) { *(*s = *s ? *s : make()) = *m; return OK; } \
    int API(SetFMU##State)(Model *m, Model *s) { double stop = m->stop; *m = *s, m->stop = stop; return OK; } \
    int API(FreeFMU##State)(Model *m, Model **s) { free(*s), *s = NULL; return OK; } \
    int API(SerializedFMU##State##Size)(Model *m, Model *s, size_t *n) { *n = sizeof *s; return OK; } \
    int API(SerializeFMU##State)(Model *m, Model *s, char *out, size_t n) { memcpy(out, s, n); return OK; }
static int deserialize(const char *bytes, size_t n, Model **s) { memcpy(*s = make(), bytes, n); return OK; }
#endif

#if FMI == 2
typedef struct { Flag again, end, nominals, states, has_time; double time; } Info;
ACCESS(Real, double)
ACCESS(Integer, int)
STATE_CALLS(state)
int fmi2DeSerializeFMUstate(Model *m, const char *bytes, size_t n, Model **s) { return deserialize(bytes, n, s); }
Model *fmi2Instantiate(const char *name, int is_co_simulation) { return is_co_simulation ? NULL : make(); }
int fmi2SetupExperiment(Model *m, Flag has_tolerance, double tolerance, double start, Flag has_stop, double stop) {
    m->t = start, m->stop = has_stop ? stop : INFINITY;
    return OK;
}
int fmi2EnterInitializationMode(Model *m) { return change_mode(m, MADE, INITIALIZING); }
int fmi2NewDiscreteStates(Model *m, Info *i) { return update(m, &i->again, &i->end, &i->states, &i->has_time, &i->time); }
int fmi2GetDerivatives(Model *m, double *out, size_t n) { return get_derivatives(m, out, n); }
int fmi2GetDirectionalDerivative(Model *m, const unsigned *of, size_t rows, const unsigned *by, size_t columns,
                                 const double *seed, double *out) {
    return directional(m, of, rows, by, columns, seed, out);
}
#elif FMI == 3
ACCESS(Float64, double, , size_t count)
ACCESS(Int32, int, , size_t count)
STATE_CALLS(State)
int fmi3DeserializeFMUState(Model *m, const char *bytes, size_t n, Model **s) { return deserialize(bytes, n, s); }
Model *fmi3InstantiateModelExchange(void) { return make(); }
int fmi3EnterInitializationMode(Model *m, Flag has_tolerance, double tolerance, double start, Flag has_stop, double stop) {
    m->t = start, m->stop = has_stop ? stop : INFINITY;
    return change_mode(m, MADE, INITIALIZING);
}
int fmi3UpdateDiscreteStates(Model *m, Flag *again, Flag *end, Flag *nominals, Flag *states, Flag *has_time, double *time) {
    return update(m, again, end, states, has_time, time);
}
int fmi3GetContinuousStateDerivatives(Model *m, double *out, size_t n) { return get_derivatives(m, out, n); }
int fmi3GetDirectionalDerivative(Model *m, const unsigned *of, size_t rows, const unsigned *by, size_t columns,
                                 const double *seed, size_t seeds, double *out, size_t rates) {
    NEED(seeds == columns && rates == rows);
    return directional(m, of, rows, by, columns, seed, out);
}
#endif

int API(Terminate)(Model *m) { return OK; }
