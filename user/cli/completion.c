#include "cli/completion.h"

#include <stdlib.h>
#include <string.h>

enum completes_as completion_of_value(const struct option_spec *spec, char **choices)
{
	const char *value = spec->value ? spec->value : "";

	*choices = NULL;
	if (spec->choices)
		*choices = g_strjoinv(" ", (char **)spec->choices);
	else if (spec->parse == parse_on_off)
		*choices = g_strdup("on off");
	else if (strchr(value, '|') && !value[strspn(value, "abcdefghijklmnopqrstuvwxyz_|")])
		*choices = g_strdelimit(g_strdup(value), "|", ' ');
	if (*choices)
		return AS_CHOICES;
	if (!strcmp(value, "DIR"))
		return AS_DIRECTORIES;
	return g_strv_contains(
		       (const char *[]){ "FILE", "PATH", "INPUT", "BASELINE", "DIRS", NULL }, value)
		       ? AS_FILES
		       : AS_NOTHING;
}

GPtrArray *completion_options(const struct command *command)
{
	static const struct option_spec help = { .name = "help", .help = "Show the options" };
	GPtrArray *options = g_ptr_array_new();

	for (const struct option_group *group = command_groups(command); group->options; group++)
		for (const struct option_spec *spec = group->options; spec->name; spec++)
			if (spec->help)
				g_ptr_array_add(options, (void *)spec);
	g_ptr_array_add(options, (void *)&help);
	return options;
}

static const char *const shells[] = { "bash", "zsh", "fish", NULL };

static int run_completion(const struct command *self, char **args)
{
	static void (*const writers[])(const struct command *const *, FILE *) = {
		completion_write_bash,
		completion_write_zsh,
		completion_write_fish,
	};
	const struct option_spec operand = { .choices = shells };
	g_autofree char *own_shell = g_path_get_basename(getenv("SHELL") ? getenv("SHELL") : "");
	struct error err;
	int shell = 0;
	int status;

	if (!command_parse(self, args, NULL, &status))
		return status;
	if (args[0] && args[1])
		return command_misused(self, "unexpected '%s' after the shell", args[1]);
	/* Only a shell that was asked for can be wrong: for any other login shell, bash will do. */
	if (parse_choice(&operand, args[0] ? args[0] : own_shell, &shell, &err) < 0 && args[0])
		return command_misused(self, "%s", err.message);
	writers[shell](all_commands, stdout);
	return EXIT_DONE;
}

const struct command completion_command = {
	.name = "auto-completion",
	.summary = "Print the script that makes a shell complete unspool's commands",
	.usage = "[bash|zsh|fish]",
	.examples = "source <(unspool auto-completion bash)    # in ~/.bashrc\n"
		    "source <(unspool auto-completion zsh)     # in ~/.zshrc, after compinit\n"
		    "unspool auto-completion fish > ~/.config/fish/completions/unspool.fish",
	.operands = shells,
	.run = run_completion,
};
