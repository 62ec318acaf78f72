/* Writes LINES lines of 120 characters, RATE a second, or as fast as it can if RATE is 0. */
#include <stdio.h>
#include <time.h>

int main(void) {
    const long piece = 200;
    static char buffer[1 << 16];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    for (long line = 1; line <= LINES; line++) {
        printf("Row %9ld of the nightly load was read from the staging table, checked against "
               "its rules and written to the target.\n", line);
#if RATE
        if (line % piece == 0) {
            fflush(stdout);
            due.tv_nsec += 1000000000L * piece / RATE;
            due.tv_sec += due.tv_nsec / 1000000000L;
            due.tv_nsec %= 1000000000L;
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
        }
#endif
    }
    return fflush(stdout) != 0;
}
