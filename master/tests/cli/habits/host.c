/* The plainest host: `host LIBRARY URI SEED` loads one model. For each input that it reads, it takes
 * a step of 0.1 s and writes the output. Both travel as the eight bytes of a double. */
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#define CALL(name, ...) ((int (*)())dlsym(library, name))(model, ##__VA_ARGS__)

int main(int count, char **arguments) {
    void *library = dlopen(arguments[1], RTLD_NOW);
    void *model = ((void *(*)())dlsym(library, "fmi2Instantiate"))("alone", 1, "habit", arguments[2]);
    unsigned u = 0, y = 1, seed = 2;
    double value = atof(arguments[3]);
    CALL("fmi2SetReal", &seed, (size_t)1, &value);
    CALL("fmi2EnterInitializationMode");
    CALL("fmi2ExitInitializationMode");
    for (int step = 0; read(0, &value, sizeof value) == sizeof value; step++) {
        CALL("fmi2SetReal", &u, (size_t)1, &value);
        CALL("fmi2DoStep", step / 10.0, 0.1);
        CALL("fmi2GetReal", &y, (size_t)1, &value);
        if (write(1, &value, sizeof value) != sizeof value) return 1;
    }
    return 0;
}
