#include "cli/command.h"

#include <glib.h>
#include <stdarg.h>
#include <string.h>

#include "base/log.h"
#include "cli/help.h"

const struct option_group *command_groups(const struct command *command)
{
	static const struct option_group none[] = { { 0 } };
	static GHashTable *made;

	if (command->groups)
		return command->groups;
	if (!command->make_groups)
		return none;
	if (!made)
		made = g_hash_table_new(NULL, NULL);
	if (!g_hash_table_contains(made, command))
		g_hash_table_insert(made, (void *)command, (void *)command->make_groups());
	return g_hash_table_lookup(made, command);
}

bool command_parse(const struct command *command, char **args, void *config, int *status)
{
	struct error err;
	int rc = options_parse(command_groups(command), command->takes_app, args, config, &err);

	*status = EXIT_DONE;
	if (rc == OPTIONS_HELP)
		help_print_command(command, stdout);
	else if (rc < 0)
		*status = command_misused(command, "%s", err.message);
	return rc == 0;
}

int command_misused(const struct command *command, const char *format, ...)
{
	g_autofree char *message = NULL;
	va_list args;

	va_start(args, format);
	message = g_strdup_vprintf(format, args);
	va_end(args);
	if (strstr(message, "; "))
		log_error("%s", message);
	else
		log_error("%s; see 'unspool %s --help'", message, command->name);
	return command->takes_app ? EXIT_COLLECT_FAILED : EXIT_USAGE;
}

int command_failed(const struct command *command, const struct error *err)
{
	log_error("%s", err->message);
	return command->takes_app ? EXIT_COLLECT_FAILED : EXIT_FAILED;
}
