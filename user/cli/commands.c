#include <string.h>

#include "cli/command.h"

const struct command *const all_commands[] = {
	&collect_command,
	&report_command,
	&export_command,
	&query_command,
	&advisor_command,
	&compare_command,
	&cluster_command,
	&completion_command,
	&doctor_command,
	&grant_command,
	NULL,
};

const struct command *command_find(const char *name)
{
	for (const struct command *const *each = all_commands; *each; each++)
		if (!strcmp((*each)->name, name))
			return *each;
	return NULL;
}
