#include <criterion/criterion.h>
#include <pty.h>
#include <stdlib.h>
#include <unistd.h>

#include "model/sql.h"
#include "output/document.h"
#include "output/escape.h"
#include "output/format.h"

static void expect_text(char *actual, const char *expected)
{
	cr_expect_str_eq(actual, expected);
	g_free(actual);
}

static char *escaped(void (*append)(GString *, const char *), const char *text)
{
	GString *out = g_string_new(NULL);

	append(out, text);
	return g_string_free(out, FALSE);
}

Test(output, csv_holds_no_formula)
{
	expect_text(escaped(csv_append_field, "=1+1"), "'=1+1");
	expect_text(escaped(csv_append_field, " @x"), "' @x");
	expect_text(escaped(csv_append_field, "-2+3"), "'-2+3");
	expect_text(escaped(csv_append_field, "-2.5"), "-2.5");
	expect_text(escaped(csv_append_field, "a;=b \"c\""), "\"a;=b \"\"c\"\"\"");
}

Test(output, markup_holds_no_tag_or_control)
{
	expect_text(escaped(markup_append_text, "<a b='&'>\x01\xff"),
		    "&lt;a b=&#39;&amp;&#39;&gt;\\x01\ufffd");
}

Test(output, figures_keep_three_digits)
{
	expect_text(format_duration(999), "999 ns");
	expect_text(format_duration(999600), "1.00 ms");
	expect_text(format_duration(-12340000000), "-12.3 s");
	expect_text(format_count(-123456), "-123,456");
	expect_text(format_bytes(1536), "1.50 KiB");
	expect_text(format_percent(0.01), "<0.1%");
}

Test(output, long_names_lose_the_least_telling_part_first)
{
	const char *name = "app::db::Table<std::pair<int, long>>::insert(char const*, int) const";

	expect_text(format_function(name, 80), name);
	expect_text(format_function(name, 50), "app::db::Table<std::pair<int, long>>::insert");
	expect_text(format_function(name, 30), "app::db::Table<…>::insert");
	expect_text(format_function(name, 16), "Table<…>::insert");
	expect_text(format_function("Less::operator<(Key const&, Key const&)", 20),
		    "Less::operator<");
	expect_text(format_function("Job::operator()(int, int, int)", 20), "Job::operator()");
	expect_text(format_fitted("日本語のスレッド名", 9), "日本語の…");
	expect_text(format_fitted("/a/long/way/to/data.txt", 13), "/a/l…data.txt");
	expect_text(format_function("_json.cpython-311.so+0x4f20", 16), "_json.cp…+0x4f20");
}

/* The sections end with one that has no query. */
static int64_t write_sections(const struct section *sections, enum table_format format, FILE *out)
{
	g_autoptr(GPtrArray) list = g_ptr_array_new();
	struct document document = { .sections = list, .more = "ask" };
	struct error err;
	int64_t rows;

	for (; sections->sql; sections++)
		g_ptr_array_add(list, (void *)sections);
	cr_assert_eq(sqlite3_open(":memory:", &document.db), SQLITE_OK);
	rows = document_write(&document, format, out, &err);
	sqlite3_close(document.db);
	fclose(out);
	return rows;
}

#define SECTIONS(...) ((const struct section[]){ __VA_ARGS__, { 0 } })

static char *in_a_file(enum table_format format, const struct section *sections)
{
	char *text;
	size_t size;

	cr_expect_geq(write_sections(sections, format, open_memstream(&text, &size)), 0);
	return text;
}

static char *on_a_terminal(const char *sql, unsigned short width)
{
	GString *shown = g_string_new(NULL);
	char bytes[256];
	ssize_t size;
	int ours, theirs;

	unsetenv("COLUMNS");
	setenv("TERM", "xterm", 1);
	cr_assert_eq(openpty(&ours, &theirs, NULL, NULL, &(struct winsize){ .ws_col = width }), 0);
	write_sections(SECTIONS({ .sql = sql }), TABLE_TEXT, fdopen(theirs, "w"));
	while ((size = read(ours, bytes, sizeof(bytes))) > 0)
		g_string_append_len(shown, bytes, size);
	close(ours);
	return g_string_free(shown, FALSE);
}

static const char row[] =
	"SELECT 1500000 AS wait_ns, NULL AS idle_ns, 12345 AS tid, 12345 AS calls,"
	" 'a' || char(27) AS name, 1 AS estimated";

Test(output, names_of_columns_format_text_only)
{
	const struct section *sections = SECTIONS({ .name = "s", .sql = row });

	expect_text(in_a_file(TABLE_TEXT, sections), "      Wait  Idle    TID   Calls  Name\n"
						     "  ~1.50 ms     -  12345  12,345  a\\x1b\n");
	expect_text(in_a_file(TABLE_CSV, sections),
		    "s\nwait_ns,idle_ns,tid,calls,name,estimated\n1500000,,12345,12345,a\\x1b,1\n");
	expect_text(in_a_file(TABLE_JSON, sections),
		    "{\n  \"s\": [\n    {\"wait_ns\": 1500000, \"idle_ns\": null, \"tid\": 12345, "
		    "\"calls\": 12345, \"name\": \"a\\u001b\", \"estimated\": 1}\n  ]\n}\n");
}

#define THREE_ROWS "SELECT value AS n FROM json_each('[1, 2, 3]')"

Test(output, rows_left_out_are_counted)
{
	expect_text(in_a_file(TABLE_TEXT, SECTIONS({ .sql = THREE_ROWS, .rows = 1 })),
		    "  N\n  1\n  … and 2 more; ask\n");
}

Test(output, a_section_lies_within_its_parent_in_its_own_formats)
{
	const struct section *sections =
		SECTIONS({ .name = "a", .sql = THREE_ROWS " LIMIT 2" },
			 { .name = "b",
			   .sql = "SELECT :n > 1 AS big",
			   .parent = "a",
			   .booleans = (char *[]){ "big", NULL } },
			 { .name = "c", .sql = "SELECT 1", .formats = 1U << TABLE_TEXT });
	g_autofree char *text = in_a_file(TABLE_JSON, sections);
	g_auto(GStrv) words = g_strsplit_set(text, " \n", -1);

	expect_text(g_strjoinv("", words),
		    "{\"a\":[{\"n\":1,\"b\":[{\"big\":false}]},{\"n\":2,\"b\":[{\"big\":true}]}]}");
}

Test(output, json_that_an_error_cut_short_is_left_open)
{
	const struct section *sections =
		SECTIONS({ .name = "a",
			   .sql = "SELECT json(iif(n > 1, '{', 0)) AS v FROM (" THREE_ROWS ")" });
	char *text;
	size_t size;

	cr_expect_lt(write_sections(sections, TABLE_JSON, open_memstream(&text, &size)), 0);
	expect_text(text, "{\n  \"a\": [\n    {\"v\": \"0\"}\n");
}

Test(output, a_terminal_gets_colour_and_lines_that_fit)
{
	const char *wide = "SELECT 1 AS n, printf('%.200c', 'x') AS name, 2 AS last";
	g_autofree char *coloured = NULL;
	g_autofree char *plain = NULL;
	g_auto(GStrv) lines = NULL;

	unsetenv("NO_COLOR");
	coloured = on_a_terminal(wide, 50);
	cr_expect(strchr(coloured, '\033'));
	setenv("NO_COLOR", "1", 1);
	plain = on_a_terminal(wide, 50);
	cr_expect_not(strchr(plain, '\033'));
	lines = g_strsplit(plain, "\r\n", -1);
	cr_expect_eq(format_width(lines[1]), 50);
	cr_expect(g_str_has_suffix(lines[1], "x…     2"));
}
