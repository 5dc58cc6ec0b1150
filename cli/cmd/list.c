#include "cli/cmd/list.h"

#include "base/log.h"
#include "cli/args/arguments.h"
#include "cli/attach/discover.h"
#include "cli/util/util.h"

static void print_jvm(void *context, const struct process *jvm, const struct jvm_info *info)
{
    int *count = context;
    struct error err;
    if (!can_attach(jvm, info, &err)) {
        log_message("left out: %s", err.message);
        return;
    }
    if ((*count)++ == 0)
        printf("%-8s %-16s %s\n", "PID", "VERSION", "MAIN");
    printf("%-8d %-16s ", jvm->pid, info->version);
    if (info->main)
        printf("%s\n", info->main);
    else
        printf("(unknown, in %s)\n", info->program);
}

int run_list(struct arguments *arguments)
{
    (void)arguments;
    int count = 0;
    discover_jvms(print_jvm, &count);
    if (count == 0)
        log_message("there is no JVM that you can attach to; only root can attach to those of other users");
    return STATUS_OK;
}
