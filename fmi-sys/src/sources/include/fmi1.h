/* What FMI 1.0 defines for an FMU's sources. The importer finds its functions without a prefix too. */
#ifndef FMI_MASTER_FMI1_H
#define FMI_MASTER_FMI1_H
#include <stdlib.h>

#define fmiVersion "1.0"
#define fmiPlatform "standard32"
#define fmiModelTypesPlatform "standard32"
#define fmiTrue 1
#define fmiFalse 0
#define fmiUndefinedValueReference ((fmiValueReference)-1)
#ifdef __cplusplus
#define DllExport extern "C"
#else
#define DllExport
#endif

typedef void *fmiComponent;
typedef unsigned fmiValueReference;
typedef double fmiReal;
typedef int fmiInteger;
typedef char fmiBoolean;
typedef const char *fmiString;

typedef enum { fmiOK, fmiWarning, fmiDiscard, fmiError, fmiFatal, fmiPending } fmiStatus;
typedef enum { fmiDoStepStatus, fmiPendingStatus, fmiLastSuccessfulTime } fmiStatusKind;

typedef void (*fmiCallbackLogger)(fmiComponent, fmiString, fmiStatus, fmiString, fmiString, ...);
typedef void *(*fmiCallbackAllocateMemory)(size_t, size_t);
typedef void (*fmiCallbackFreeMemory)(void *);
typedef void (*fmiStepFinished)(fmiComponent, fmiStatus);

typedef struct {
    fmiCallbackLogger logger;
    fmiCallbackAllocateMemory allocateMemory;
    fmiCallbackFreeMemory freeMemory;
#ifdef FMI1_CO_SIMULATION
    fmiStepFinished stepFinished;
#endif
} fmiCallbackFunctions;

typedef struct {
    fmiBoolean iterationConverged, stateValueReferencesChanged, stateValuesChanged;
    fmiBoolean terminateSimulation, upcomingTimeEvent;
    fmiReal nextEventTime;
} fmiEventInfo;
#endif
