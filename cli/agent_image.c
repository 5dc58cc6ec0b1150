#include "cli/agent_image.h"

__asm__(".pushsection .rodata\n"
        ".globl agent_image, agent_image_end\n"
        ".hidden agent_image, agent_image_end\n"
        "agent_image: .incbin \"build/agent-image.so\"\n"
        "agent_image_end:\n"
        ".popsection\n");
