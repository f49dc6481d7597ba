#include "cli/manual.h"

#include <errno.h>
#include <glib.h>
#include <stdlib.h>

#include "base/embedded.h"
#include "cli/commands.h"
#include "cli/help.h"

/* One line of text, which roff must take for neither a request nor an escape. */
static void add_text(GString *page, const char *text)
{
	g_string_append(page, *text == '.' ? "\\&" : "");
	for (; *text; text++) {
		const char *escape = *text == '-'    ? "\\-"
				     : *text == '\\' ? "\\e"
				     : *text == '\'' ? "\\(aq"
						     : NULL;

		if (escape)
			g_string_append(page, escape);
		else
			g_string_append_c(page, *text);
	}
	g_string_append_c(page, '\n');
}

static GString *new_page(const char *name, const char *summary)
{
	g_autofree char *capitals = g_ascii_strup(name, -1);
	GString *page = g_string_new(NULL);

	g_string_printf(page,
			".TH %s 1 \"\" \"unspool " UNSPOOL_VERSION
			"\"\n.nh\n.ad l\n.SH NAME\n%s \\- ",
			capitals, name);
	add_text(page, summary);
	return page;
}

static void add_option(void *page, const char *heading, const char *term, const char *text)
{
	if (heading && !g_str_equal(heading, "Options"))
		g_string_append_printf(page, ".SS %s\n", heading);
	g_string_append(page, ".TP\n.B\n");
	add_text(page, term);
	add_text(page, text);
}

static void add_lines(GString *page, const char *heading, const char *prefix, const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text && *text ? text : " ", "\n", -1);

	g_string_append_printf(page, ".SH %s\n", heading);
	for (char **line = lines; *line; line++) {
		g_autofree char *whole = g_strconcat(prefix, *line, NULL);

		if (!**line)
			continue;
		g_string_append(page, line == lines ? "" : ".br\n");
		add_text(page, g_strstrip(whole));
	}
}

static void add_details(GString *page, const struct command *command)
{
	g_auto(GStrv) lines = NULL;
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return;
	command->print_details(out);
	fclose(out);
	lines = g_strsplit(g_strstrip(text), "\n", -1);
	free(text);
	g_string_append(page, ".SH DETAILS\n.nf\n");
	for (char **line = lines; *line; line++)
		add_text(page, *line);
	g_string_append(page, ".fi\n");
}

static GString *command_page(const struct command *command, const char *name)
{
	g_autofree char *prefix = g_strconcat("unspool ", command->name, " ", NULL);
	GString *page = new_page(name, command->summary);

	add_lines(page, "SYNOPSIS", prefix, command->usage);
	if (command_groups(command)->options)
		g_string_append(page, ".SH OPTIONS\n");
	help_visit_options(command_groups(command), add_option, page);
	if (command->print_details)
		add_details(page, command);
	if (command->examples)
		add_lines(page, "EXAMPLES", "", command->examples);
	g_string_append(page, ".SH SEE ALSO\n.BR unspool (1)\n");
	return page;
}

static GString *overview_page(const struct command *const *commands)
{
	GString *page = new_page("unspool", HELP_TAGLINE);

	add_lines(page, "SYNOPSIS", "",
		  "unspool [options] <app> [args...]\nunspool <command> [options]\n"
		  "unspool-analyze [command] [options]");
	g_string_append(page, ".SH DESCRIPTION\n");
	add_text(page, "With no command, unspool runs collect, and unspool-analyze runs cluster. "
		       "--name value and --name=value are the same.");
	g_string_append(page, ".SH COMMANDS\n");
	for (; *commands; commands++) {
		g_string_append_printf(page, ".TP\n.BR unspool\\-%s (1)\n", (*commands)->name);
		add_text(page, (*commands)->summary);
	}
	return g_string_append(page, embedded_find("cli/unspool.1.in")->text);
}

/* Frees the page. */
static int save(const char *directory, const char *name, GString *page, struct error *err)
{
	g_autofree char *text = g_string_free(page, FALSE);
	g_autofree char *path = g_strdup_printf("%s/%s.1", directory, name);
	g_autoptr(GError) cause = NULL;

	return g_file_set_contents(path, text, -1, &cause) ? 0
							   : fail(err, -EIO, "%s", cause->message);
}

int manual_write(const char *directory, struct error *err)
{
	int rc;

	if (g_mkdir_with_parents(directory, 0777) < 0)
		return fail(err, -errno, "cannot make %s: %s", directory, g_strerror(errno));
	rc = save(directory, "unspool", overview_page(all_commands), err);
	for (const struct command *const *command = all_commands; rc == 0 && *command; command++) {
		g_autofree char *name = g_strconcat("unspool-", (*command)->name, NULL);

		rc = save(directory, name, command_page(*command, name), err);
	}
	return rc;
}
