/* B = gain A and next = big + 1. As many exported models do, it reads its parameter on entering
   initialization. With COUNTS, it counts its instances in a static variable. */
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct { double time, a[6], gain, factor; uint64_t big; int32_t instances; } Model;
#define ACCESS(name, type) int fmi3##name(Model *m, const uint32_t *r, size_t n, type *v, size_t size)

void *fmi3InstantiateCoSimulation(void) {
    Model *m = calloc(1, sizeof *m);
    m->gain = 2;
#ifdef COUNTS
    static int32_t instances;
    m->instances = ++instances;
#endif
    return m;
}
void fmi3FreeInstance(Model *m) { free(m); }
int fmi3EnterInitializationMode(Model *m) { m->factor = m->gain; return 0; }
int fmi3ExitInitializationMode(void) { return 0; }
int fmi3Terminate(void) { return 0; }

int fmi3DoStep(Model *m, double time, double step, bool keeps, bool *event, bool *ends, bool *early, double *reached) {
    *event = *ends = *early = false;
    *reached = m->time = time + step;
    return 0;
}

ACCESS(GetFloat64, double) {
    for (size_t i = 0; i < n; i++)
        for (int k = 0; k < (r[i] ? 6 : 1); k++) *v++ = r[i] ? (r[i] == 2 ? m->factor : 1) * m->a[k] : m->time;
    return 0;
}
ACCESS(SetFloat64, const double) { for (int k = 0; k < 6; k++) m->a[k] = v[k]; return 0; }
ACCESS(GetUInt64, uint64_t) { for (size_t i = 0; i < n; i++) v[i] = m->big + (r[i] == 4); return 0; }
ACCESS(SetUInt64, const uint64_t) { m->big = *v; return 0; }
ACCESS(GetFloat32, float) { for (size_t i = 0; i < n; i++) v[i] = r[i] == 5 ? 0.1 : m->gain; return 0; }
ACCESS(SetFloat32, const float) { m->gain = *v; return 0; }
ACCESS(GetInt32, int32_t) { *v = m->instances; return 0; }

int fmi3GetBinary(Model *m, const uint32_t *r, size_t n, size_t *sizes, const char **v, size_t size) {
    *sizes = 3, *v = "a\0\xc0";
    return 0;
}
