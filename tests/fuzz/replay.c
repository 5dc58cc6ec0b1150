/* Stands in for libFuzzer's main, so that a target can be built without clang. Runs the target once on each
 * file. usage: TARGET FILE... */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tests/fuzz/fuzz.h"

/* The block has exactly the file's size, so that ASan sees a read past its end. */
static void replay(const char *path)
{
    struct stat status = {0};
    FILE *file = fopen(path, "re");
    require(file && fstat(fileno(file), &status) == 0, "the input can be opened");
    size_t size = (size_t)status.st_size;
    uint8_t *data = malloc(size > 0 ? size : 1);
    require(data && fread(data, 1, size, file) == size, "the input can be read");
    fclose(file);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
}

int main(int argc, char **argv)
{
    require(argc > 1, "there is an input");
    for (int i = 1; i < argc; i++) {
        fprintf(stderr, "%s\n", argv[i]);
        replay(argv[i]);
    }
    return EXIT_SUCCESS;
}
