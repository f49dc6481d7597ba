/* Each script is the commands' tables in the shell's own words, and a file of cli/completion/. */
#include "cli/completion.h"

#include <glib.h>
#include <string.h>

#include "base/embedded.h"

enum completes_as {
	AS_NOTHING,
	AS_CHOICES,
	AS_FILES,
	AS_DIRECTORIES
};

/* What an option's value can be completed with. *choices, between blanks, is for g_free(). */
static enum completes_as completion_of_value(const struct option_spec *spec, char **choices)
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

/* The command's options that its help shows: an array of const struct option_spec *. */
static GPtrArray *completion_options(const struct command *command)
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

static char *operands_of(const struct command *command)
{
	return command->operands ? g_strjoinv(" ", (char **)command->operands) : g_strdup("");
}

/* The help's first sentence, with a backslash before each character of `special`. */
static char *hint(const char *help, const char *special)
{
	const char *end = strstr(help, ". ");
	GString *text = g_string_new(NULL);

	for (; *help && help != end; help++) {
		if (strchr(special, *help))
			g_string_append_c(text, '\\');
		g_string_append_c(text, *help);
	}
	return g_string_free(text, FALSE);
}

static void write_bash_options(const struct command *command, FILE *out)
{
	g_autoptr(GPtrArray) options = completion_options(command);

	fprintf(out, "\t%s) echo '", command->name);
	for (guint i = 0; i < options->len; i++) {
		g_auto(GStrv) spellings = option_spellings(options->pdata[i]);
		g_autofree char *words = g_strjoinv(" ", spellings);

		fprintf(out, " %s", words);
	}
	fputs("' ;;\n", out);
}

static void write_bash_values(const struct command *command, FILE *out)
{
	static const char *const marks[] = {
		[AS_NOTHING] = "@any",
		[AS_FILES] = "@files",
		[AS_DIRECTORIES] = "@directories",
	};
	g_autoptr(GPtrArray) options = completion_options(command);

	for (guint i = 0; i < options->len; i++) {
		const struct option_spec *spec = options->pdata[i];
		g_auto(GStrv) spellings = option_spellings(spec);
		g_autofree char *choices = NULL;
		enum completes_as kind = completion_of_value(spec, &choices);

		for (char **spelling = spellings; spec->value && *spelling; spelling++)
			fprintf(out, "\t'%s %s') echo '%s' ;;\n", command->name, *spelling,
				choices ? choices : marks[kind]);
	}
}

static void write_bash(const struct command *const *commands, FILE *out)
{
	const struct command *const *each;

	fputs("# bash completion for unspool\n\n_unspool_commands() {\n\techo", out);
	for (each = commands; *each; each++)
		fprintf(out, " %s", (*each)->name);
	fputs("\n}\n\n_unspool_options() {\n\tcase $1 in\n", out);
	for (each = commands; *each; each++)
		write_bash_options(*each, out);
	fputs("\tesac\n}\n\n_unspool_values() {\n\tcase \"$1 $2\" in\n", out);
	for (each = commands; *each; each++)
		write_bash_values(*each, out);
	fputs("\tesac\n}\n\n_unspool_operands() {\n\tcase $1 in\n", out);
	for (each = commands; *each; each++) {
		g_autofree char *operands = operands_of(*each);

		if (*operands)
			fprintf(out, "\t%s) echo '%s' ;;\n", (*each)->name, operands);
	}
	fprintf(out, "\tesac\n}\n\n%s", embedded_find("cli/completion/unspool.bash")->text);
}

static char *zsh_action(const struct option_spec *spec)
{
	g_autofree char *choices = NULL;
	enum completes_as kind = completion_of_value(spec, &choices);

	if (!spec->value)
		return g_strdup("");
	if (kind == AS_CHOICES && spec->parse == parse_choice_set)
		return g_strdup_printf(":list:_sequence compadd - %s", choices);
	if (kind == AS_CHOICES)
		return g_strdup_printf(":choice:(%s)", choices);
	return g_strdup(kind == AS_FILES	 ? ":file:_files"
			: kind == AS_DIRECTORIES ? ":directory:_files -/"
						 : ":value: ");
}

static void write_zsh_option(const struct option_spec *spec, FILE *out)
{
	g_auto(GStrv) spellings = option_spellings(spec);
	g_autofree char *help = hint(spec->help, "[]:\\");
	g_autofree char *action = zsh_action(spec);

	for (char **spelling = spellings; *spelling; spelling++) {
		bool joins = spec->value && g_str_has_prefix(*spelling, "--");
		g_autofree char *entry =
			g_strdup_printf("*%s%s[%s]%s", *spelling, joins ? "=" : "", help, action);
		g_autofree char *quoted = g_shell_quote(entry);

		fprintf(out, "\t\t%s \\\n", quoted);
	}
}

static void write_zsh_command(const struct command *command, FILE *out)
{
	g_autoptr(GPtrArray) options = completion_options(command);
	g_autofree char *operands = operands_of(command);

	fprintf(out, "_unspool_of_%s() {\n\t_arguments -S \\\n", command->name);
	for (guint i = 0; i < options->len; i++)
		write_zsh_option(options->pdata[i], out);
	if (command->takes_app)
		fputs("\t\t'(-)1:app:_command_names -e' '*::argument:_normal'\n}\n\n", out);
	else if (*operands)
		fprintf(out, "\t\t'1:operand:(%s)'\n}\n\n", operands);
	else
		fputs("\t\t'*:input:_files'\n}\n\n", out);
}

static void write_zsh(const struct command *const *commands, FILE *out)
{
	const struct command *const *each;

	fputs("#compdef unspool unspool-analyze\n\n_unspool_commands() {\n\tsubcommands=(\n", out);
	for (each = commands; *each; each++) {
		g_autofree char *entry = g_strconcat((*each)->name, ":", (*each)->summary, NULL);
		g_autofree char *quoted = g_shell_quote(entry);

		fprintf(out, "\t\t%s\n", quoted);
	}
	fputs("\t)\n}\n\n", out);
	for (each = commands; *each; each++)
		write_zsh_command(*each, out);
	fputs(embedded_find("cli/completion/unspool.zsh")->text, out);
}

static void write_fish_option(const struct command *command, const struct option_spec *spec,
			      FILE *out)
{
	g_auto(GStrv) spellings = option_spellings(spec);
	g_autofree char *help = hint(spec->help, "'\\");
	g_autofree char *choices = NULL;
	enum completes_as kind = completion_of_value(spec, &choices);

	fprintf(out, "complete -c unspool -n '__unspool_is %s'", command->name);
	for (char **spelling = spellings; *spelling; spelling++) {
		size_t dashes = strspn(*spelling, "-");

		fprintf(out, " -%c %s",
			dashes > 1		? 'l'
			: strlen(*spelling) > 2 ? 'o'
						: 's',
			*spelling + dashes);
	}
	if (kind == AS_CHOICES)
		fprintf(out, " -x -a '%s'", choices);
	else if (spec->value)
		fputs(kind == AS_NOTHING ? " -x" : " -r -F", out);
	fprintf(out, " -d '%s'\n", help);
}

static void write_fish_command(const struct command *command, FILE *out)
{
	g_autoptr(GPtrArray) options = completion_options(command);
	g_autofree char *summary = hint(command->summary, "'\\");
	g_autofree char *operands = operands_of(command);

	fprintf(out, "\ncomplete -c unspool -n __unspool_is_first -f -a %s -d '%s'\n",
		command->name, summary);
	if (*operands)
		fprintf(out, "complete -c unspool -n '__unspool_is %s' -f -a '%s'\n", command->name,
			operands);
	if (command->takes_app)
		fprintf(out,
			"complete -c unspool -n '__unspool_is %s; and not __unspool_is_first'"
			" -a '(__fish_complete_command)'\n",
			command->name);
	for (guint i = 0; i < options->len; i++)
		write_fish_option(command, options->pdata[i], out);
}

static void write_fish(const struct command *const *commands, FILE *out)
{
	const struct command *const *each;

	fputs("# fish completion for unspool\n\nset -g __unspool_commands", out);
	for (each = commands; *each; each++)
		fprintf(out, " %s", (*each)->name);
	fprintf(out, "\n\n%s", embedded_find("cli/completion/unspool.fish")->text);
	for (each = commands; *each; each++)
		write_fish_command(*each, out);
}

const char *const completion_shells[] = { "bash", "zsh", "fish", NULL };

void completion_write(int shell, const struct command *const *commands, FILE *out)
{
	static void (*const writers[])(const struct command *const *,
				       FILE *) = { write_bash, write_zsh, write_fish };

	writers[shell](commands, out);
}
