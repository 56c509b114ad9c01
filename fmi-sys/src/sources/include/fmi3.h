/* What FMI 3.0 defines for an FMU's sources. Its functions keep their plain names. */
#ifndef FMI_MASTER_FMI3_H
#define FMI_MASTER_FMI3_H
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#ifdef __cplusplus
extern "C" {
#endif

#define fmi3Version "3.0"
#define fmi3True true
#define fmi3False false
#define fmi3ClockActive true
#define fmi3ClockInactive false
#define fmi3FullName(name) name
#ifndef FMI3_Export
#define FMI3_Export
#endif

typedef void *fmi3Instance, *fmi3InstanceEnvironment, *fmi3FMUState;
typedef float fmi3Float32;
typedef double fmi3Float64;
typedef int8_t fmi3Int8;
typedef uint8_t fmi3UInt8, fmi3Byte;
typedef int16_t fmi3Int16;
typedef uint16_t fmi3UInt16;
typedef int32_t fmi3Int32;
typedef uint32_t fmi3UInt32, fmi3ValueReference;
typedef int64_t fmi3Int64;
typedef uint64_t fmi3UInt64;
typedef bool fmi3Boolean, fmi3Clock;
typedef char fmi3Char;
typedef const fmi3Char *fmi3String;
typedef const fmi3Byte *fmi3Binary;

typedef enum { fmi3OK, fmi3Warning, fmi3Discard, fmi3Error, fmi3Fatal } fmi3Status;
typedef enum { fmi3Independent, fmi3Constant, fmi3Fixed, fmi3Tunable, fmi3Discrete, fmi3Dependent } fmi3DependencyKind;
typedef enum { fmi3IntervalNotYetKnown, fmi3IntervalUnchanged, fmi3IntervalChanged } fmi3IntervalQualifier;

typedef void (*fmi3LogMessageCallback)(fmi3InstanceEnvironment, fmi3Status, fmi3String, fmi3String);
typedef void (*fmi3ClockUpdateCallback)(fmi3InstanceEnvironment);
typedef void (*fmi3IntermediateUpdateCallback)(fmi3InstanceEnvironment, fmi3Float64, fmi3Boolean, fmi3Boolean,
    fmi3Boolean, fmi3Boolean, fmi3Boolean *, fmi3Float64 *);
typedef void (*fmi3LockPreemptionCallback)(void), (*fmi3UnlockPreemptionCallback)(void);

#define FMI3_DECLARE(result, name, parameters) \
    typedef result fmi3##name##TYPE parameters; \
    fmi3##name##TYPE fmi3##name;
#define FMI3_ACCESS(type) \
    FMI3_DECLARE(fmi3Status, Get##type, (fmi3Instance, const fmi3ValueReference *, size_t, fmi3##type *, size_t)) \
    FMI3_DECLARE(fmi3Status, Set##type, (fmi3Instance, const fmi3ValueReference *, size_t, const fmi3##type *, size_t))

FMI3_ACCESS(Float32) FMI3_ACCESS(Float64) FMI3_ACCESS(Boolean) FMI3_ACCESS(String)
FMI3_ACCESS(Int8) FMI3_ACCESS(Int16) FMI3_ACCESS(Int32) FMI3_ACCESS(Int64)
FMI3_ACCESS(UInt8) FMI3_ACCESS(UInt16) FMI3_ACCESS(UInt32) FMI3_ACCESS(UInt64)
FMI3_DECLARE(const char *, GetVersion, (void))
FMI3_DECLARE(fmi3Instance, InstantiateModelExchange, (fmi3String, fmi3String, fmi3String, fmi3Boolean, fmi3Boolean,
    fmi3InstanceEnvironment, fmi3LogMessageCallback))
FMI3_DECLARE(fmi3Instance, InstantiateCoSimulation, (fmi3String, fmi3String, fmi3String, fmi3Boolean, fmi3Boolean,
    fmi3Boolean, fmi3Boolean, const fmi3ValueReference *, size_t, fmi3InstanceEnvironment, fmi3LogMessageCallback,
    fmi3IntermediateUpdateCallback))
FMI3_DECLARE(fmi3Instance, InstantiateScheduledExecution, (fmi3String, fmi3String, fmi3String, fmi3Boolean,
    fmi3Boolean, fmi3InstanceEnvironment, fmi3LogMessageCallback, fmi3ClockUpdateCallback,
    fmi3LockPreemptionCallback, fmi3UnlockPreemptionCallback))
FMI3_DECLARE(void, FreeInstance, (fmi3Instance))
FMI3_DECLARE(fmi3Status, SetDebugLogging, (fmi3Instance, fmi3Boolean, size_t, const fmi3String *))
FMI3_DECLARE(fmi3Status, EnterInitializationMode, (fmi3Instance, fmi3Boolean, fmi3Float64, fmi3Float64, fmi3Boolean,
    fmi3Float64))
FMI3_DECLARE(fmi3Status, ExitInitializationMode, (fmi3Instance))
FMI3_DECLARE(fmi3Status, EnterEventMode, (fmi3Instance))
FMI3_DECLARE(fmi3Status, Terminate, (fmi3Instance))
FMI3_DECLARE(fmi3Status, Reset, (fmi3Instance))
FMI3_DECLARE(fmi3Status, EnterConfigurationMode, (fmi3Instance))
FMI3_DECLARE(fmi3Status, ExitConfigurationMode, (fmi3Instance))
FMI3_DECLARE(fmi3Status, EvaluateDiscreteStates, (fmi3Instance))
FMI3_DECLARE(fmi3Status, EnterContinuousTimeMode, (fmi3Instance))
FMI3_DECLARE(fmi3Status, EnterStepMode, (fmi3Instance))
FMI3_DECLARE(fmi3Status, GetBinary, (fmi3Instance, const fmi3ValueReference *, size_t, size_t *, fmi3Binary *,
    size_t))
FMI3_DECLARE(fmi3Status, SetBinary, (fmi3Instance, const fmi3ValueReference *, size_t, const size_t *,
    const fmi3Binary *, size_t))
FMI3_DECLARE(fmi3Status, GetClock, (fmi3Instance, const fmi3ValueReference *, size_t, fmi3Clock *))
FMI3_DECLARE(fmi3Status, SetClock, (fmi3Instance, const fmi3ValueReference *, size_t, const fmi3Clock *))
FMI3_DECLARE(fmi3Status, GetNumberOfVariableDependencies, (fmi3Instance, fmi3ValueReference, size_t *))
FMI3_DECLARE(fmi3Status, GetVariableDependencies, (fmi3Instance, fmi3ValueReference, size_t *, fmi3ValueReference *,
    size_t *, fmi3DependencyKind *, size_t))
FMI3_DECLARE(fmi3Status, GetFMUState, (fmi3Instance, fmi3FMUState *))
FMI3_DECLARE(fmi3Status, FreeFMUState, (fmi3Instance, fmi3FMUState *))
FMI3_DECLARE(fmi3Status, SetFMUState, (fmi3Instance, fmi3FMUState))
FMI3_DECLARE(fmi3Status, SerializedFMUStateSize, (fmi3Instance, fmi3FMUState, size_t *))
FMI3_DECLARE(fmi3Status, SerializeFMUState, (fmi3Instance, fmi3FMUState, fmi3Byte *, size_t))
FMI3_DECLARE(fmi3Status, DeserializeFMUState, (fmi3Instance, const fmi3Byte *, size_t, fmi3FMUState *))
FMI3_DECLARE(fmi3Status, GetDirectionalDerivative, (fmi3Instance, const fmi3ValueReference *, size_t,
    const fmi3ValueReference *, size_t, const fmi3Float64 *, size_t, fmi3Float64 *, size_t))
FMI3_DECLARE(fmi3Status, GetAdjointDerivative, (fmi3Instance, const fmi3ValueReference *, size_t,
    const fmi3ValueReference *, size_t, const fmi3Float64 *, size_t, fmi3Float64 *, size_t))
FMI3_DECLARE(fmi3Status, GetIntervalDecimal, (fmi3Instance, const fmi3ValueReference *, size_t, fmi3Float64 *,
    fmi3IntervalQualifier *))
FMI3_DECLARE(fmi3Status, GetIntervalFraction, (fmi3Instance, const fmi3ValueReference *, size_t, fmi3UInt64 *,
    fmi3UInt64 *, fmi3IntervalQualifier *))
FMI3_DECLARE(fmi3Status, GetShiftDecimal, (fmi3Instance, const fmi3ValueReference *, size_t, fmi3Float64 *))
FMI3_DECLARE(fmi3Status, GetShiftFraction, (fmi3Instance, const fmi3ValueReference *, size_t, fmi3UInt64 *,
    fmi3UInt64 *))
FMI3_DECLARE(fmi3Status, SetIntervalDecimal, (fmi3Instance, const fmi3ValueReference *, size_t, const fmi3Float64 *))
FMI3_DECLARE(fmi3Status, SetShiftDecimal, (fmi3Instance, const fmi3ValueReference *, size_t, const fmi3Float64 *))
FMI3_DECLARE(fmi3Status, SetIntervalFraction, (fmi3Instance, const fmi3ValueReference *, size_t, const fmi3UInt64 *,
    const fmi3UInt64 *))
FMI3_DECLARE(fmi3Status, SetShiftFraction, (fmi3Instance, const fmi3ValueReference *, size_t, const fmi3UInt64 *,
    const fmi3UInt64 *))
FMI3_DECLARE(fmi3Status, UpdateDiscreteStates, (fmi3Instance, fmi3Boolean *, fmi3Boolean *, fmi3Boolean *,
    fmi3Boolean *, fmi3Boolean *, fmi3Float64 *))
FMI3_DECLARE(fmi3Status, CompletedIntegratorStep, (fmi3Instance, fmi3Boolean, fmi3Boolean *, fmi3Boolean *))
FMI3_DECLARE(fmi3Status, SetTime, (fmi3Instance, fmi3Float64))
FMI3_DECLARE(fmi3Status, SetContinuousStates, (fmi3Instance, const fmi3Float64 *, size_t))
FMI3_DECLARE(fmi3Status, GetContinuousStateDerivatives, (fmi3Instance, fmi3Float64 *, size_t))
FMI3_DECLARE(fmi3Status, GetEventIndicators, (fmi3Instance, fmi3Float64 *, size_t))
FMI3_DECLARE(fmi3Status, GetContinuousStates, (fmi3Instance, fmi3Float64 *, size_t))
FMI3_DECLARE(fmi3Status, GetNominalsOfContinuousStates, (fmi3Instance, fmi3Float64 *, size_t))
FMI3_DECLARE(fmi3Status, GetNumberOfEventIndicators, (fmi3Instance, size_t *))
FMI3_DECLARE(fmi3Status, GetNumberOfContinuousStates, (fmi3Instance, size_t *))
FMI3_DECLARE(fmi3Status, GetOutputDerivatives, (fmi3Instance, const fmi3ValueReference *, size_t, const fmi3Int32 *,
    fmi3Float64 *, size_t))
FMI3_DECLARE(fmi3Status, DoStep, (fmi3Instance, fmi3Float64, fmi3Float64, fmi3Boolean, fmi3Boolean *, fmi3Boolean *,
    fmi3Boolean *, fmi3Float64 *))
FMI3_DECLARE(fmi3Status, ActivateModelPartition, (fmi3Instance, fmi3ValueReference, fmi3Float64))

#ifdef __cplusplus
}
#endif
#endif
