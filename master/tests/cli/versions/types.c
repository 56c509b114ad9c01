/* FMI 3.0: each output of a type is its input, and y[i] = A[1,2] * u[i] + A[2,1] for n elements. */
#include <string.h>
#include "fmi3Functions.h"

enum { N, A, U, Y };
typedef struct { uint64_t n, scalars[20]; double a[4], u[64]; char text[64]; uint8_t bytes[64]; size_t length; bool is_configuring; } Model;
#define M ((Model *)instance)
#define REFERENCES fmi3Instance instance, const fmi3ValueReference *references, size_t count

fmi3Instance fmi3InstantiateCoSimulation(fmi3String name, fmi3String token, fmi3String resources, fmi3Boolean visible,
        fmi3Boolean logging, fmi3Boolean events, fmi3Boolean early, const fmi3ValueReference *required, size_t count,
        fmi3InstanceEnvironment environment, fmi3LogMessageCallback log, fmi3IntermediateUpdateCallback update) {
    int is_for_linux = resources[0] == '/' && strstr(resources, "/resources/");
    int is_for_windows = resources[1] == ':' && strstr(resources, "\\resources\\");
    if (events || !(is_for_linux || is_for_windows)) return NULL;
    Model *m = malloc(sizeof *m);
    *m = (Model){.n = 2, .a = {1, 2, 3, 4}, .u = {1, 1, 1, 1, 1, 1, 1, 1}};
    return m;
}
fmi3Status fmi3EnterConfigurationMode(fmi3Instance instance) { return M->is_configuring = true, fmi3OK; }
fmi3Status fmi3ExitConfigurationMode(fmi3Instance instance) { return M->is_configuring = false, fmi3OK; }
fmi3Status fmi3EnterInitializationMode(fmi3Instance instance, bool has_tolerance, double tolerance, double start, bool has_stop, double stop) { return fmi3OK; }
fmi3Status fmi3ExitInitializationMode(fmi3Instance instance) { return fmi3OK; }
fmi3Status fmi3DoStep(fmi3Instance instance, double time, double step, bool is_final, bool *event, bool *end, bool *early, double *reached) { return fmi3OK; }
void fmi3FreeInstance(fmi3Instance instance) { free(instance); }

fmi3Status fmi3SetFloat64(REFERENCES, const double *values, size_t length) {
    for (; count--; references++)
        for (size_t i = 0; i < (*references == A ? 4 : M->n); i++, length--) (*references == A ? M->a : M->u)[i] = *values++;
    return length ? fmi3Error : fmi3OK;
}
fmi3Status fmi3GetFloat64(REFERENCES, double *values, size_t length) {
    for (; count--; references++)
        for (size_t i = 0; i < (*references == A ? 4 : M->n); i++, length--)
            *values++ = *references == A ? M->a[i] : *references == U ? M->u[i] : M->a[1] * M->u[i] + M->a[2];
    return length ? fmi3Error : fmi3OK;
}

#define SCALAR(type)                                                             \
    fmi3Status fmi3Set##type(REFERENCES, const fmi3##type *values, size_t length) { \
        if (*references == N) return M->n = *values, M->is_configuring ? fmi3OK : fmi3Error; \
        while (count--) memcpy(&M->scalars[references[count] - 10], &values[count], sizeof *values); \
        return fmi3OK;                                                           \
    }                                                                            \
    fmi3Status fmi3Get##type(REFERENCES, fmi3##type *values, size_t length) {    \
        while (count--) memcpy(&values[count], &M->scalars[(references[count] - 10) % 20], sizeof *values); \
        return fmi3OK;                                                           \
    }
SCALAR(Float32) SCALAR(Int8) SCALAR(UInt8) SCALAR(Int16) SCALAR(UInt16) SCALAR(Int32) SCALAR(UInt32)
SCALAR(Int64) SCALAR(UInt64) SCALAR(Boolean)

fmi3Status fmi3SetString(REFERENCES, const fmi3String *values, size_t length) { return strcpy(M->text, *values), fmi3OK; }
fmi3Status fmi3GetString(REFERENCES, fmi3String *values, size_t length) { return *values = M->text, fmi3OK; }
fmi3Status fmi3SetBinary(REFERENCES, const size_t *sizes, const fmi3Binary *values, size_t length) {
    return memcpy(M->bytes, *values, M->length = *sizes), fmi3OK;
}
/* The one byte ff stands for a value that is far too long. */
fmi3Status fmi3GetBinary(REFERENCES, size_t *sizes, fmi3Binary *values, size_t length) {
    return *values = M->bytes, *sizes = M->length == 1 && M->bytes[0] == 0xff ? 1 << 30 : M->length, fmi3OK;
}
