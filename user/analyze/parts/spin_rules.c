/* The part `spin_rules`: the table spin_rule, from the built-in list and the user's. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analyze/parts/parts.h"
#include "base/embedded.h"
#include "base/log.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A line with one word is a function in any module. */
static int add_rules(sqlite3 *db, const char *text, struct error *err)
{
	g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
	int rc = 0;

	for (char **line = lines; rc == 0 && *line; line++) {
		g_auto(GStrv) words = g_strsplit_set(g_strstrip(*line), " \t", 2);

		if (words[0] && words[0][0] != '#')
			rc = sql_run_format(db, err, "INSERT INTO spin_rule VALUES (%Q, %Q)",
					    words[1] ? words[0] : "*",
					    words[1] ? g_strstrip(words[1]) : words[0]);
	}
	return rc;
}

/* A list that cannot be read costs a warning, and not the report. */
static int add_users_rules(sqlite3 *db, struct error *err)
{
	const char *chosen = getenv("UNSPOOL_SPINNING");
	g_autofree char *usual =
		g_build_filename(g_get_user_config_dir(), "unspool", "spinning.txt", NULL);
	const char *path = chosen && *chosen ? chosen : usual;
	g_autofree char *text = NULL;
	gsize size;

	if (path == usual && access(usual, F_OK) < 0)
		return 0;
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
	    !g_file_get_contents(path, &text, &size, NULL))
		log_warning("cannot read %s; only the built-in list of spinning code is used",
			    path);
	else if (!g_utf8_validate_len(text, size, NULL))
		log_warning("%s is not UTF-8 text; only the built-in list of spinning code is used",
			    path);
	else
		return add_rules(db,
				 text + (g_str_has_prefix(text, BYTE_ORDER_MARK)
						 ? strlen(BYTE_ORDER_MARK)
						 : 0),
				 err);
	return 0;
}

int make_spin_rules(sqlite3 *db, struct error *err)
{
	int rc = sql_run(db, "CREATE TEMP TABLE spin_rule (module TEXT, function TEXT)", err);

	if (rc == 0)
		rc = add_rules(db, embedded_find("analyze/spinning.txt")->text, err);
	return rc < 0 ? rc : add_users_rules(db, err);
}
