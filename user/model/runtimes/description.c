#include "model/runtimes/description.h"

#include <errno.h>
#include <string.h>

#include "base/text_file.h"

#define WAIT_KINDS "lock cond barrier join semaphore futex sleep stopped"

static const char *const roles[] = { "program",	    "library", "runtime", "libc",
				     "interpreter", "start",   NULL };

/* `kinds` are the values of kind=, for a trait that needs one. */
static const struct trait {
	const char *name, *kinds;
} traits[] = {
	{ "wait", WAIT_KINDS },	   { "wait_in", WAIT_KINDS }, { "waker", "thread timer interrupt" },
	{ "spin", NULL },	   { "communicate", NULL },   { "acquire", NULL },
	{ "unlock", NULL },	   { "transfer", NULL },      { "gil_request", NULL },
	{ "scheduler", NULL },	   { "fault", NULL },	      { "stream", NULL },
	{ "syscall_entry", NULL }, { "terminate", NULL },     { "signal", NULL },
	{ "poll", NULL },	   { "housekeeping", NULL },  { "script", NULL },
	{ "pause", NULL },	   { "unseen", NULL },	      { "jit", NULL },
};

static bool is_one_of(const char *word, const char *choices)
{
	g_auto(GStrv) words = g_strsplit(choices, " ", -1);

	return word && g_strv_contains((const char *const *)words, word);
}

static int read_setting(struct runtime_fact *fact, const char *word, struct error *err)
{
	const struct {
		const char *prefix;
		char ***globs;
		const char **text;
		const char *choices;
	} settings[] = {
		{ "module=", .globs = &fact->modules },
		{ "function=", .globs = &fact->functions },
		{ "file=", .globs = &fact->files },
		{ "beside=", .globs = &fact->beside },
		{ "word=", .text = &fact->word, .choices = "object waiter" },
		{ "text=", .text = &fact->text },
		{ "kind=", .text = &fact->kind },
		{ "lock=", .text = &fact->lock, .choices = "mutex rwlock monitor gil maybe" },
		{ "call=", .text = &fact->call },
		{ "strip=", .text = &fact->strip },
		{ "prefix=", .text = &fact->prefix },
		{ "align=", .text = &fact->align, .choices = "4 8 16 32 64" },
		{ "offset=", .text = &fact->offset, .choices = "0 4 8 12 16 20 24 28 32 40 48" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
		const char *value = word + strlen(settings[i].prefix);

		if (!g_str_has_prefix(word, settings[i].prefix) || !*value)
			continue;
		if ((settings[i].globs && *settings[i].globs) ||
		    (settings[i].text && *settings[i].text))
			return fail(err, -EINVAL, "%s comes twice; put | between alternatives",
				    settings[i].prefix);
		if (settings[i].choices && !is_one_of(value, settings[i].choices))
			return fail(err, -EINVAL, "cannot read %s; choose from: %s", word,
				    settings[i].choices);
		if (settings[i].globs)
			*settings[i].globs = g_strsplit(value, "|", -1);
		else if (settings[i].text)
			*settings[i].text = g_intern_string(value);
		return 0;
	}
	return fail(err, -EINVAL,
		    "cannot read '%s'; write KEY=VALUE, as in function=f, and quote any blanks",
		    word);
}

static int read_fact(struct runtime_fact *fact, char **words, struct error *err)
{
	const char *kinds = NULL;
	int rc = 0;

	fact->keyword = g_intern_string(words[0]);
	for (size_t i = 0; i < G_N_ELEMENTS(traits); i++)
		if (!strcmp(traits[i].name, words[0])) {
			fact->trait = (int)i + 1;
			kinds = traits[i].kinds;
		}
	if (!fact->trait && !g_strv_contains(roles, words[0]))
		return fail(
			err, -EINVAL,
			"no role or trait is called '%s'; start with one, such as runtime, wait or spin",
			words[0]);
	for (char **word = words + 1; rc == 0 && *word; word++)
		rc = read_setting(fact, *word, err);
	if (rc == 0 && !fact->modules && !fact->functions && !fact->files)
		return fail(err, -EINVAL,
			    "this is about no frame; add module=, function= or file=");
	if (rc == 0 && kinds && !is_one_of(fact->kind, kinds))
		return fail(err, -EINVAL, "%s needs kind=; choose from: %s", words[0], kinds);
	return rc;
}

static int read_line(struct runtime_description *description, const char *line, struct error *err)
{
	struct runtime_fact fact = { .runtime = description->name,
				     .in_kernel = description->is_kernel };
	g_auto(GStrv) words = NULL;
	g_autofree char *joined = NULL;
	int rc = 0;

	if (!*line || *line == '#')
		return 0;
	if (!g_shell_parse_argv(line, NULL, &words, NULL))
		return fail(err, -EINVAL, "a quote is left open; close it");
	joined = g_strjoinv(" ", words); /* without any comment */
	if (text_check_typed(joined, err) < 0)
		return -EINVAL;
	if (!words[1] && !strcmp(words[0], "fallback"))
		description->is_fallback = true;
	else if (!words[1] && !strcmp(words[0], "kernel"))
		description->is_kernel = true;
	else if ((rc = read_fact(&fact, words, err)) == 0)
		g_array_append_val(description->facts, fact);
	return rc;
}

int runtime_description_parse(const char *name, const char *path, const char *text,
			      struct runtime_description **description, struct error *err)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	struct error cause;

	*description = g_new0(struct runtime_description, 1);
	(*description)->name = g_intern_string(name);
	(*description)->facts = g_array_new(false, false, sizeof(struct runtime_fact));
	for (int i = 0; lines[i]; i++)
		if (read_line(*description, g_strstrip(lines[i]), &cause) < 0)
			return fail(err, -EINVAL, "%s:%d: %s", path, i + 1, cause.message);
	return 0;
}
