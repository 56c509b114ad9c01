/* What FMI 2.0 defines for an FMU's sources. Its functions keep their plain names. */
#ifndef FMI_MASTER_FMI2_H
#define FMI_MASTER_FMI2_H
#include <stdlib.h>
#ifdef __cplusplus
extern "C" {
#endif

#define fmi2Version "2.0"
#define fmi2TypesPlatform "default"
#define fmi2True 1
#define fmi2False 0
#define fmi2FullName(name) name
#ifndef FMI2_Export
#define FMI2_Export
#endif

typedef void *fmi2Component, *fmi2ComponentEnvironment, *fmi2FMUstate;
typedef unsigned fmi2ValueReference;
typedef double fmi2Real;
typedef int fmi2Integer, fmi2Boolean;
typedef char fmi2Char, fmi2Byte;
typedef const fmi2Char *fmi2String;

typedef enum { fmi2OK, fmi2Warning, fmi2Discard, fmi2Error, fmi2Fatal, fmi2Pending } fmi2Status;
typedef enum { fmi2ModelExchange, fmi2CoSimulation } fmi2Type;
typedef enum { fmi2DoStepStatus, fmi2PendingStatus, fmi2LastSuccessfulTime, fmi2Terminated } fmi2StatusKind;

typedef void (*fmi2CallbackLogger)(fmi2ComponentEnvironment, fmi2String, fmi2Status, fmi2String, fmi2String, ...);
typedef void *(*fmi2CallbackAllocateMemory)(size_t, size_t);
typedef void (*fmi2CallbackFreeMemory)(void *);
typedef void (*fmi2StepFinished)(fmi2ComponentEnvironment, fmi2Status);

typedef struct {
    fmi2CallbackLogger logger;
    fmi2CallbackAllocateMemory allocateMemory;
    fmi2CallbackFreeMemory freeMemory;
    fmi2StepFinished stepFinished;
    fmi2ComponentEnvironment componentEnvironment;
} fmi2CallbackFunctions;

typedef struct {
    fmi2Boolean newDiscreteStatesNeeded, terminateSimulation, nominalsOfContinuousStatesChanged;
    fmi2Boolean valuesOfContinuousStatesChanged, nextEventTimeDefined;
    fmi2Real nextEventTime;
} fmi2EventInfo;

#define FMI2_DECLARE(result, name, parameters) \
    typedef result fmi2##name##TYPE parameters; \
    fmi2##name##TYPE fmi2##name;
#define FMI2_ACCESS(type) \
    FMI2_DECLARE(fmi2Status, Get##type, (fmi2Component, const fmi2ValueReference *, size_t, fmi2##type *)) \
    FMI2_DECLARE(fmi2Status, Set##type, (fmi2Component, const fmi2ValueReference *, size_t, const fmi2##type *))

FMI2_ACCESS(Real) FMI2_ACCESS(Integer) FMI2_ACCESS(Boolean) FMI2_ACCESS(String)
FMI2_DECLARE(const char *, GetTypesPlatform, (void))
FMI2_DECLARE(const char *, GetVersion, (void))
FMI2_DECLARE(fmi2Component, Instantiate, (fmi2String, fmi2Type, fmi2String, fmi2String,
    const fmi2CallbackFunctions *, fmi2Boolean, fmi2Boolean))
FMI2_DECLARE(void, FreeInstance, (fmi2Component))
FMI2_DECLARE(fmi2Status, SetDebugLogging, (fmi2Component, fmi2Boolean, size_t, const fmi2String *))
FMI2_DECLARE(fmi2Status, SetupExperiment, (fmi2Component, fmi2Boolean, fmi2Real, fmi2Real, fmi2Boolean, fmi2Real))
FMI2_DECLARE(fmi2Status, EnterInitializationMode, (fmi2Component))
FMI2_DECLARE(fmi2Status, ExitInitializationMode, (fmi2Component))
FMI2_DECLARE(fmi2Status, Terminate, (fmi2Component))
FMI2_DECLARE(fmi2Status, Reset, (fmi2Component))
FMI2_DECLARE(fmi2Status, EnterEventMode, (fmi2Component))
FMI2_DECLARE(fmi2Status, EnterContinuousTimeMode, (fmi2Component))
FMI2_DECLARE(fmi2Status, CancelStep, (fmi2Component))
FMI2_DECLARE(fmi2Status, GetFMUstate, (fmi2Component, fmi2FMUstate *))
FMI2_DECLARE(fmi2Status, FreeFMUstate, (fmi2Component, fmi2FMUstate *))
FMI2_DECLARE(fmi2Status, SetFMUstate, (fmi2Component, fmi2FMUstate))
FMI2_DECLARE(fmi2Status, SerializedFMUstateSize, (fmi2Component, fmi2FMUstate, size_t *))
FMI2_DECLARE(fmi2Status, SerializeFMUstate, (fmi2Component, fmi2FMUstate, fmi2Byte *, size_t))
FMI2_DECLARE(fmi2Status, DeSerializeFMUstate, (fmi2Component, const fmi2Byte *, size_t, fmi2FMUstate *))
FMI2_DECLARE(fmi2Status, GetDirectionalDerivative, (fmi2Component, const fmi2ValueReference *, size_t,
    const fmi2ValueReference *, size_t, const fmi2Real *, fmi2Real *))
FMI2_DECLARE(fmi2Status, NewDiscreteStates, (fmi2Component, fmi2EventInfo *))
FMI2_DECLARE(fmi2Status, CompletedIntegratorStep, (fmi2Component, fmi2Boolean, fmi2Boolean *, fmi2Boolean *))
FMI2_DECLARE(fmi2Status, SetTime, (fmi2Component, fmi2Real))
FMI2_DECLARE(fmi2Status, SetContinuousStates, (fmi2Component, const fmi2Real *, size_t))
FMI2_DECLARE(fmi2Status, GetDerivatives, (fmi2Component, fmi2Real *, size_t))
FMI2_DECLARE(fmi2Status, GetEventIndicators, (fmi2Component, fmi2Real *, size_t))
FMI2_DECLARE(fmi2Status, GetContinuousStates, (fmi2Component, fmi2Real *, size_t))
FMI2_DECLARE(fmi2Status, GetNominalsOfContinuousStates, (fmi2Component, fmi2Real *, size_t))
FMI2_DECLARE(fmi2Status, SetRealInputDerivatives, (fmi2Component, const fmi2ValueReference *, size_t,
    const fmi2Integer *, const fmi2Real *))
FMI2_DECLARE(fmi2Status, GetRealOutputDerivatives, (fmi2Component, const fmi2ValueReference *, size_t,
    const fmi2Integer *, fmi2Real *))
FMI2_DECLARE(fmi2Status, DoStep, (fmi2Component, fmi2Real, fmi2Real, fmi2Boolean))
FMI2_DECLARE(fmi2Status, GetStatus, (fmi2Component, fmi2StatusKind, fmi2Status *))
FMI2_DECLARE(fmi2Status, GetRealStatus, (fmi2Component, fmi2StatusKind, fmi2Real *))
FMI2_DECLARE(fmi2Status, GetIntegerStatus, (fmi2Component, fmi2StatusKind, fmi2Integer *))
FMI2_DECLARE(fmi2Status, GetBooleanStatus, (fmi2Component, fmi2StatusKind, fmi2Boolean *))
FMI2_DECLARE(fmi2Status, GetStringStatus, (fmi2Component, fmi2StatusKind, fmi2String *))

#ifdef __cplusplus
}
#endif
#endif
