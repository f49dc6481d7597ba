#include <criterion/criterion.h>
#include <glib.h>
#include <sqlite3.h>

#include "base/glob.h"

/* The n-th of all strings over an alphabet, shortest first. */
static char *nth_string(const char *const *alphabet, unsigned int letters, unsigned int n)
{
	GString *text = g_string_new(NULL);

	for (; n; n = (n - 1) / letters)
		g_string_append(text, alphabet[(n - 1) % letters]);
	return g_string_free(text, FALSE);
}

/* --capture-range matches a range's name in the collector, and again in the model. */
Test(glob, agrees_with_sqlite_on_all_short_globs)
{
	static const char *const tokens[] = { "a", "c", "é", "*", "?", "[", "]", "^", "-" };
	static const char *const texts[] = { "",  "a", "b",  "é",   "]",   "-",
					     "^", "[", "ac", "aéc", "caac" };

	for (unsigned int n = 0; n < 600000; n++) {
		g_autofree char *glob = nth_string(tokens, G_N_ELEMENTS(tokens), n);

		for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
			if (glob_matches(glob, texts[i]) != (sqlite3_strglob(glob, texts[i]) == 0))
				cr_assert_fail("'%s' on '%s'", glob, texts[i]);
		}
	}
}

Test(glob, has_none_of_the_shells_escapes)
{
	cr_assert(glob_matches("a\\*", "a\\b"));
	cr_assert(glob_matches("[!a]", "!"));
	cr_assert_not(glob_matches("[!a]", "b"));
}
