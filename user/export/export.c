#include "export/export.h"

#include "base/log.h"
#include "export/msprof_csv.h"
#include "output/format.h"
#include "output/progress.h"

/* A browser's longest string is twice this, and viewers of JSON need several times the file. */
#define LARGEST_VIEWABLE_JSON (256LL << 20)

const char *const stack_weight_names[] = { "wall", "cpu", "wait", NULL };

struct job {
	exporter *write;
	const struct export_request *request;
};

static int run_job(FILE *out, void *context, struct error *err)
{
	const struct job *job = context;

	return job->write(job->request, out, err);
}

int export_to(struct output_target *target, exporter *write, const struct export_request *request,
	      struct error *err)
{
	struct job job = { write, request };
	int rc;

	if (output_is_stream(target->path))
		progress_end();
	else
		progress_show("Writing %s", target->path);
	rc = output_write(target, run_job, &job, err);
	progress_end();
	if (rc == 0 && write == export_chrome_trace && target->bytes > LARGEST_VIEWABLE_JSON) {
		g_autofree char *size = format_bytes(target->bytes);

		log_warning("%s is %s, more than viewers of JSON can open; export with --format "
			    "perfetto, or narrow with --from and --to",
			    target->path, size);
	}
	return rc;
}

int export_database(const struct export_request *request, FILE *out, struct error *err)
{
	return model_write(request->model, out, err);
}

int export_msprof_table(const struct export_request *request, FILE *out, struct error *err)
{
	return msprof_csv_write(request->model->db, request->table, out, err);
}

char *export_subject(sqlite3 *db)
{
	char *name = model_text(db, "app");

	if (!name)
		name = sql_text(db, "SELECT name FROM process ORDER BY start_ns, id");
	return name ? name : g_strdup("unspool");
}
