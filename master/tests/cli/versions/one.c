/* FMI 1.0: x' = u from x0. It has no values before it is initialized, and fails beyond x = 100. */
#include <string.h>
#include "fmiFunctions.h"

enum { U, X, X0, FIRST_U };
typedef struct { fmiCallbackFunctions host; char name[64]; double reals[4]; int is_initialized; } Model;

fmiComponent one_fmiInstantiateSlave(fmiString name, fmiString guid, fmiString location, fmiString mime_type,
        fmiReal timeout, fmiBoolean visible, fmiBoolean interactive, fmiCallbackFunctions host, fmiBoolean logging) {
    if (strncmp(location, "file:///", 8) || strstr(location, "resources")) return NULL;
    Model *m = host.allocateMemory(1, sizeof *m);
    m->host = host, m->reals[X0] = 1;
    strcpy(m->name, name);
    return m;
}
fmiStatus one_fmiInitializeSlave(Model *m, fmiReal start, fmiBoolean has_stop, fmiReal stop) {
    m->reals[X] = m->reals[X0], m->reals[FIRST_U] = m->reals[U];
    return m->is_initialized++ ? fmiError : fmiOK;
}
fmiStatus one_fmiDoStep(Model *m, fmiReal time, fmiReal step, fmiBoolean is_new) {
    m->reals[X] += step * m->reals[U];
    if (m->reals[X] <= 100) return fmiOK;
    m->host.logger(m, m->name, fmiError, "error", "#r1# is %g", m->reals[X]);
    return fmiError;
}
fmiStatus one_fmiSetReal(Model *m, const fmiValueReference *references, size_t count, const fmiReal *values) {
    while (count--) m->reals[references[count]] = values[count];
    return fmiOK;
}
fmiStatus one_fmiGetReal(Model *m, const fmiValueReference *references, size_t count, fmiReal *values) {
    while (count--) values[count] = m->reals[references[count]];
    return m->is_initialized ? fmiOK : fmiError;
}
fmiStatus one_fmiGetBoolean(Model *m, const fmiValueReference *references, size_t count, fmiBoolean *values) {
    while (count--) values[count] = (m->reals[X] > 2) != references[count];
    return fmiOK;
}
void one_fmiFreeSlaveInstance(Model *m) { m->host.freeMemory(m); }
