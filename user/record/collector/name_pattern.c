#include "record/collector/name_pattern.h"

#include <errno.h>
#include <fnmatch.h>
#include <glib.h>
#include <string.h>

#define MAX_PLACES 31

/* The length of the part at the start of the glob that matches one character. */
static size_t token_length(const char *glob)
{
	const char *first = glob + 1;
	const char *close;

	if (glob[0] == '\\' && glob[1])
		return 2;
	if (glob[0] != '[')
		return 1;
	first += *first == '!' || *first == '^';
	close = *first ? strchr(first + 1, ']') : NULL;
	/* The bracket of a class such as [:digit:] is not the last. */
	while (close && close[-1] == ':' && strchr(close + 1, ']'))
		close = strchr(close + 1, ']');
	return close ? (size_t)(close - glob) + 1 : 1;
}

int name_pattern_compile(const char *glob, struct name_pattern *pattern, struct error *err)
{
	unsigned int place = 0;

	*pattern = (struct name_pattern){ 0 };
	for (const char *rest = glob; *rest; rest += token_length(rest)) {
		g_autofree char *token = g_strndup(rest, token_length(rest));

		if (*rest == '*') {
			pattern->stays |= 1U << place;
			continue;
		}
		if (place == MAX_PLACES)
			return fail(
				err, -EINVAL,
				"the name '%s' is too long; the kernel keeps only 15 characters, so "
				"give its start and a *",
				glob);
		for (unsigned int c = 1; c < G_N_ELEMENTS(pattern->advances_on); c++) {
			if (fnmatch(token, (const char[]){ (char)c, '\0' }, 0) == 0)
				pattern->advances_on[c] |= 1U << place;
		}
		place++;
	}
	pattern->accepts = 1U << place;
	return 0;
}
