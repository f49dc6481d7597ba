#include "cli/help.h"

#include <glib.h>
#include <string.h>

enum {
	HELP_WIDTH = 80,
	TEXT_COLUMN = 30,
	SUMMARY_COLUMN = 19
};

/* Prints the term, and its text wrapped in a column beside it. */
static void print_entry(FILE *out, const char *term, const char *text, int indent)
{
	g_auto(GStrv) words = g_strsplit(text, " ", -1);
	int column = fprintf(out, "  %s", term);

	if (column + 2 > indent)
		column = HELP_WIDTH;
	for (char **word = words; *word; word++) {
		if (column + 1 + (int)strlen(*word) > HELP_WIDTH) {
			fputc('\n', out);
			column = 0;
		}
		column += fprintf(out, "%*s%s", MAX(indent - column, 1), "", *word);
	}
	fputc('\n', out);
}

void help_print_entry(FILE *out, const char *term, const char *text)
{
	print_entry(out, term, text, SUMMARY_COLUMN);
}

/* An option's help, with its choices where it does not name them. */
static char *describe_option(const struct option_spec *spec)
{
	for (const char *const *choice = spec->choices; choice && *choice; choice++) {
		if (!strstr(spec->help, *choice) &&
		    !(spec->value && strstr(spec->value, *choice))) {
			g_autofree char *all = g_strjoinv(", ", (char **)spec->choices);

			return g_strdup_printf("%s: %s", spec->help, all);
		}
	}
	return g_strdup(spec->help);
}

void help_visit_options(const struct option_group *groups, help_visitor *visit, void *context)
{
	const char *heading = "";

	for (const struct option_group *group = groups; group->options; group++) {
		const char *title = group->title ? group->title : *heading ? heading : "Options";

		for (const struct option_spec *spec = group->options; spec->name; spec++) {
			g_auto(GStrv) spellings = option_spellings(spec);
			g_autofree char *names = g_strjoinv(", ", spellings);
			g_autofree char *term = g_strjoin(" ", names, spec->value, NULL);
			g_autofree char *text = NULL;

			if (!spec->help)
				continue;
			text = describe_option(spec);
			visit(context, strcmp(title, heading) != 0 ? title : NULL, term, text);
			heading = title;
		}
	}
}

static void print_option(void *out, const char *heading, const char *term, const char *text)
{
	if (heading)
		fprintf(out, "\n%s:\n", heading);
	print_entry(out, term, text, TEXT_COLUMN);
}

void help_print_options(FILE *out, const struct option_group *groups)
{
	help_visit_options(groups, print_option, out);
}
