#include "cli/commands.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "cli/completion.h"

/* This command is here, as it needs the list that it is in. */
static int run_completion(const struct command *self, char **args)
{
	const struct option_spec operand = { .choices = completion_shells };
	g_autofree char *own_shell = g_path_get_basename(getenv("SHELL") ? getenv("SHELL") : "");
	g_autofree char *name = NULL;
	struct error err;
	int shell = 0;
	int status;

	if (!command_parse(self, args, NULL, &status))
		return status;
	if (args[0] && args[1])
		return command_misused(self, "unexpected '%s' after the shell", args[1]);
	/* An unknown shell is an error if it was named; if it came from $SHELL, use bash. */
	name = g_ascii_strdown(args[0] ? args[0] : own_shell, -1);
	if (parse_choice(&operand, name, &shell, &err) < 0 && args[0])
		return command_misused(self, "%s", err.message);
	completion_write(shell, all_commands, stdout);
	return EXIT_DONE;
}

static const struct command completion_command = {
	.name = "auto-completion",
	.summary = "Print the script that makes a shell complete unspool's commands",
	.usage = "[bash|zsh|fish]",
	.examples = "source <(unspool auto-completion bash)    # in ~/.bashrc\n"
		    "source <(unspool auto-completion zsh)     # in ~/.zshrc, after compinit\n"
		    "unspool auto-completion fish > ~/.config/fish/completions/unspool.fish",
	.operands = completion_shells,
	.run = run_completion,
};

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
