#include "cli/attach/agent_image.h"

#include <stdlib.h>
#include <string.h>

__asm__(".pushsection .rodata\n"
        ".globl agent_image, agent_image_end\n"
        ".hidden agent_image, agent_image_end\n"
        "agent_image: .incbin \"build/agent-image.so\"\n"
        "agent_image_end:\n"
        ".popsection\n");

/* Searches the library for the names of the symbol versions that it needs, such as "GLIBC_2.17". */
int agent_image_glibc_minor(void)
{
    const char label[] = "GLIBC_2.";
    long newest = 0;
    for (const char *at = agent_image;
         (at = memmem(at, (size_t)(agent_image_end - at), label, strlen(label))); at++) {
        long minor = strtol(at + strlen(label), NULL, 10);
        newest = minor > newest ? minor : newest;
    }
    return (int)newest;
}
