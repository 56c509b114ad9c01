/* Prints the seconds that a step of two relays in a circle takes with no importer at all: each
   copies its input in and its output out. Usage: relay_floor LENGTH STEPS */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(int count, char **arguments) {
    size_t bytes = sizeof(double) * atol(arguments[1]), steps = atol(arguments[2]);
    void *(*volatile copy)(void *, const void *, size_t) = memcpy;
    char *models[2], *outputs[2];
    for (int i = 0; i < 2; i++) {
        models[i] = memset(malloc(bytes), 1, bytes);
        outputs[i] = memset(malloc(bytes), 1, bytes);
    }
    double began = now();
    for (size_t step = 0; step < steps; step++) {
        for (int i = 0; i < 2; i++) copy(models[i], outputs[1 - i], bytes);
        for (int i = 0; i < 2; i++) copy(outputs[i], models[i], bytes);
    }
    printf("%g\n", (now() - began) / steps);
}
