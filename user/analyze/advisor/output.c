#include "analyze/advisor/output.h"

#include "base/output_file.h"
#include "model/model.h"
#include "output/document.h"
#include "output/escape.h"
#include "output/format.h"
#include "output/table.h"
#include "output/terminal.h"
#include "output/workbook.h"

#define MAX_EVIDENCE_ROWS 50
#define NO_FINDINGS "No findings: no rule's threshold was reached."
#define INDENT "   "

static const char findings_sql[] =
	"SELECT position, rule, title, cost_ns, summary, advice FROM advice ORDER BY position";
enum {
	POSITION,
	RULE,
	TITLE,
	COST,
	SUMMARY,
	ADVICE
};

static const char losses_sql[] =
	"SELECT 'Incomplete data: ' || what || ' (' || count_text(count) || '): ' || detail AS text,"
	" 'warning' AS tone FROM losses UNION ALL"
	" SELECT 'Narrowed to ' || value || '; figures cut to fit a span are estimates.', 'faint'"
	" FROM session WHERE key = 'narrowed'";

typedef int finding_writer(sqlite3 *db, sqlite3_stmt *finding, FILE *out, struct error *err);

/* Returns how many there were. */
static int write_findings(sqlite3 *db, finding_writer *write, FILE *out, struct error *err)
{
	g_autoptr(sqlite3_stmt) findings = NULL;
	int rc = sql_prepare(db, findings_sql, &findings, err);
	int count = 0;

	for (; rc >= 0 && (rc = sql_step(findings, err)) > 0; count++)
		rc = write(db, findings, out, err);
	return rc < 0 ? rc : count;
}

/* The caller frees it. */
static char *evidence_sql(const char *columns, sqlite3_stmt *finding)
{
	return g_strdup_printf("SELECT %s FROM advice_evidence WHERE position = %d ORDER BY rowid",
			       columns, sqlite3_column_int(finding, POSITION));
}

static void print_indented(const struct terminal *terminal, enum tone tone, const char *text)
{
	fputs(INDENT, terminal->out);
	terminal_write_wrapped(terminal, tone, sizeof(INDENT) - 1, text);
}

static int print_finding(sqlite3 *db, sqlite3_stmt *finding, FILE *out, struct error *err)
{
	const struct terminal terminal = terminal_of(out);
	g_autofree char *cost = format_duration(sqlite3_column_int64(finding, COST));
	g_autofree char *heading = g_strdup_printf(
		"%d. %s: about %s  [%s]", sqlite3_column_int(finding, POSITION),
		sql_column_text(finding, TITLE), cost, sql_column_text(finding, RULE));
	g_autofree char *advice =
		g_strconcat("What to do: ", sql_column_text(finding, ADVICE), NULL);
	g_autofree char *sql = evidence_sql(
		"'- ' || text || coalesce(', in ' || short_name(function), '') || coalesce(' ('"
		" || replace(file, rtrim(file, replace(file, '/', '')), '')"
		" || coalesce(':' || line, '') || ')', '')",
		finding);
	g_autoptr(sqlite3_stmt) evidence = NULL;
	int rc = sql_prepare(db, sql, &evidence, err);

	terminal_write_wrapped(&terminal, TONE_STRONG, 0, heading);
	print_indented(&terminal, TONE_PLAIN, sql_column_text(finding, SUMMARY));
	while (rc >= 0 && (rc = sql_step(evidence, err)) > 0)
		print_indented(&terminal, TONE_FAINT, sql_column_text(evidence, 0));
	if (*sql_column_text(finding, ADVICE))
		print_indented(&terminal, TONE_ACCENT, advice);
	fputc('\n', out);
	return rc;
}

int advisor_print(sqlite3 *db, FILE *out, struct error *err)
{
	const struct table_style lines = { .layout = LAYOUT_LINES };
	const int count = write_findings(db, print_finding, out, err);

	if (count == 0)
		fputs(NO_FINDINGS "\n", out);
	return count < 0 || table_write_sql(db, losses_sql, &lines, out, err) < 0 ? -1 : 0;
}

static int write_json_finding(sqlite3 *db, sqlite3_stmt *finding, FILE *out, struct error *err)
{
	static const int texts[] = { RULE, TITLE, SUMMARY, ADVICE };
	const struct table_style json = { .format = TABLE_JSON };
	g_autofree char *sql =
		evidence_sql("text, cost_ns, function, file, line, stack_id", finding);
	int64_t rows;

	fputs(sqlite3_column_int(finding, POSITION) > 1 ? ",\n{" : "\n{", out);
	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		fprintf(out, "\"%s\": ", sqlite3_column_name(finding, texts[i]));
		json_write_string(out, sql_column_text(finding, texts[i]));
		fputs(", ", out);
	}
	fprintf(out, "\"cost_ns\": %lld, \"evidence\": ", sqlite3_column_int64(finding, COST));
	rows = table_write_sql(db, sql, &json, out, err);
	fputc('}', out);
	return (int)MIN(rows, 0);
}

static int write_json(FILE *out, void *db, struct error *err)
{
	const struct table_style json = { .format = TABLE_JSON };
	int64_t rc;

	fputs("{\"findings\": [", out);
	if (write_findings(db, write_json_finding, out, err) < 0)
		return -1;
	fputs("],\n\"losses\": ", out);
	rc = table_write_sql(db, "SELECT * FROM losses", &json, out, err);
	fputs("}\n", out);
	return (int)MIN(rc, 0);
}

static int write_html_finding(sqlite3 *db, sqlite3_stmt *finding, FILE *out, struct error *err)
{
	g_autofree char *cost = format_duration(sqlite3_column_int64(finding, COST));
	g_autofree char *heading = g_strdup_printf("%d. %s", sqlite3_column_int(finding, POSITION),
						   sql_column_text(finding, TITLE));
	g_autofree char *sql =
		evidence_sql("text AS evidence, coalesce(function, '') AS function,"
			     " coalesce(file || coalesce(':' || line, ''), '') AS source",
			     finding);
	int rc;

	fputs("<section class=\"card\">\n", out);
	document_element(out, "span", "cost", cost);
	document_element(out, "h2", NULL, heading);
	document_element(out, "p", NULL, sql_column_text(finding, SUMMARY));
	rc = document_table(out, db, NULL, sql, MAX_EVIDENCE_ROWS, err);
	if (*sql_column_text(finding, ADVICE))
		document_element(out, "p", "advice", sql_column_text(finding, ADVICE));
	fputs("</section>\n", out);
	return rc;
}

static int write_html(FILE *out, void *context, struct error *err)
{
	const struct model *model = context;
	sqlite3 *db = model->db;
	g_autofree char *remarks = g_strdup_printf("SELECT text AS remark FROM (%s)", losses_sql);
	g_autofree char *subtitle = g_strdup_printf(
		"%s. Costliest first; a cost is an estimate, summed over threads.", model->input);
	int rc;

	document_begin(out, "What to change", subtitle);
	rc = write_findings(db, write_html_finding, out, err);
	if (rc == 0)
		document_element(out, "p", "card", NO_FINDINGS);
	if (rc >= 0)
		rc = document_table(out, db, "About the data", remarks, MAX_EVIDENCE_ROWS, err);
	document_end(out);
	return rc;
}

int advisor_write_files(struct model *model, const char *directory, struct error *err)
{
	static const struct sheet sheets[] = {
		{ "Findings", findings_sql },
		{ "Evidence",
		  "SELECT position, rule, text AS evidence, e.cost_ns, function, file, line"
		  " FROM advice_evidence e JOIN advice USING (position) ORDER BY e.rowid" },
		{ "Losses", "SELECT * FROM losses" },
		{ 0 },
	};
	g_autofree char *html = g_build_filename(directory, "advisor.html", NULL);
	g_autofree char *json = g_build_filename(directory, "advisor.json", NULL);
	g_autofree char *xlsx = g_build_filename(directory, "advisor.xlsx", NULL);
	int rc = output_write_path(json, write_json, model->db, err);

	if (rc >= 0)
		rc = output_write_path(html, write_html, model, err);
	return rc < 0 ? rc : workbook_write(xlsx, model->db, sheets, err);
}

void advisor_print_rules(const GPtrArray *rules, FILE *out)
{
	const struct terminal terminal = terminal_of(out);

	for (guint i = 0; i < rules->len; i++) {
		const struct rule *rule = rules->pdata[i];
		g_autofree char *heading = g_strdup_printf(
			"%s (%s): %s", rule->name, script_field(rule->script, "group", "all"),
			script_field(rule->script, "title", ""));

		terminal_write_wrapped(&terminal, TONE_STRONG, 0, heading);
		for (guint j = 0; j < rule->script->parameters->len; j++) {
			const struct script_parameter *parameter =
				rule->script->parameters->pdata[j];
			g_autofree char *line = g_strdup_printf("%s=%s  %s", parameter->name,
								parameter->value, parameter->help);

			print_indented(&terminal, TONE_PLAIN, line);
		}
	}
}
