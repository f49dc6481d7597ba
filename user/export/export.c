#include "export/export.h"

#include "base/log.h"
#include "output/format.h"
#include "output/progress.h"

/* A browser's longest string is twice this, and viewers of JSON need several times the file. */
#define LARGEST_VIEWABLE_JSON (256LL << 20)

static int export_database(const struct export_request *request, FILE *out, struct error *err)
{
	return model_write(request->model, out, err);
}

const struct export_format export_formats[] = {
	{ "html", ".html", export_html, "One page that explains the run", false, false },
	{ "perfetto", ".pftrace", export_perfetto, "The timeline, for ui.perfetto.dev", false,
	  false },
	{ "json", ".json", export_chrome_trace, "The timeline as a Chrome trace", false, false },
	{ "flamegraph", ".svg", export_flamegraph, "A flame graph, as SVG", true, false },
	{ "folded", ".folded", export_folded, "A stack a line, for speedscope and flamegraph.pl",
	  true, true },
	{ "pprof", ".pb.gz", export_pprof, "Stacks for go tool pprof", true, false },
	{ "csv", ".csv", export_csv, "The run's details and summaries", false, true },
	{ "db", ".db", export_database, "The SQLite database", false, false },
	{ "text", "", NULL, "All that collect --type=text writes, into a directory", false, false },
	{ 0 },
};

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
