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

static void print_help(const struct command *command, FILE *out)
{
	g_auto(GStrv) forms =
		g_strsplit(command->usage && *command->usage ? command->usage : "\n", "\n", -1);
	g_auto(GStrv) examples = g_strsplit(command->examples ? command->examples : "", "\n", -1);

	for (char **form = forms; *form; form++)
		if (**form || form == forms)
			fprintf(out, "%s unspool %s%s%s\n", form == forms ? "Usage:" : "      ",
				command->name, **form ? " " : "", *form);
	fprintf(out, "\n%s\n", command->summary);
	help_print_options(out, command_groups(command));
	if (command->print_details)
		command->print_details(out);
	if (*examples)
		fputs("\nExamples:\n", out);
	for (char **example = examples; *example; example++)
		if (**example)
			fprintf(out, "  %s\n", *example);
}

bool command_parse(const struct command *command, char **args, void *config, int *status)
{
	struct error err;
	int rc = options_parse(command_groups(command), command->takes_app, args, config, &err);

	*status = EXIT_DONE;
	if (rc == OPTIONS_HELP)
		print_help(command, stdout);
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
