/* An FMI 2.0 model for Windows, whose output is what it finds around it: a number from its
 * resources, plus one from a DLL that it is linked against, plus one from a DLL that it loads. It
 * notes the stages of its end in the file `diary`, and starts a process if its seed is 2. */
#include <stdio.h>
#include <windows.h>
#include <shlwapi.h>

int number(void);
static double found, seed;
static FILE *diary;

void *fmi2Instantiate(const char *name, int type, const char *guid, const char *uri) {
    char path[MAX_PATH];
    DWORD length = MAX_PATH;
    if (PathCreateFromUrlA(uri, path, &length, 0) != S_OK) return NULL;
    FILE *resource = fopen(strcat(path, "\\number"), "r");
    HMODULE late = LoadLibraryA("late.dll");
    if (!resource || !late || fscanf(resource, "%lf", &found) != 1) return NULL;
    found += number() + GetProcAddress(late, "number")();
    return diary = fopen("diary", "wb");
}

int fmi2SetupExperiment() { return 0; }
int fmi2EnterInitializationMode() { return 0; }

int fmi2ExitInitializationMode() {
    STARTUPINFOA startup = {sizeof startup};
    PROCESS_INFORMATION child;
    char command[] = "sleeper.exe";
    return seed == 2 && !CreateProcessA(NULL, command, NULL, NULL, 0, 0, NULL, NULL, &startup, &child) ? 3 : 0;
}

int fmi2DoStep() { return 0; }

int fmi2GetReal(void *model, const unsigned *references, size_t count, double *values) {
    while (count--) values[count] = found;
    return 0;
}

int fmi2SetReal(void *model, const unsigned *references, size_t count, const double *values) {
    while (count--) if (references[count] == 2) seed = values[count];
    return 0;
}

int fmi2Terminate() { return fputs("terminate ", diary) < 0; }
void fmi2FreeInstance() { fputs("free ", diary); }

__attribute__((destructor)) static void unload(void) {
    if (diary) fputs("destructor ", diary), fclose(diary);
}
