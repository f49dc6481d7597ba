#include "cli/cluster_timeline.h"

#include "base/output_file.h"
#include "export/formats/chrome_trace.h"
#include "output/progress.h"

#define PID_SPACING (1 << 23)

struct merge {
	sqlite3 *job;
	const struct job_request *request;
};

enum {
	INPUT,
	RANK,
	OFFSET_NS
};

static int add_input(struct chrome_trace *trace, sqlite3_stmt *input, int64_t position,
		     const struct opening *opening, struct error *err)
{
	g_autofree char *prefix = g_strdup_printf("rank %s", sql_column_text(input, RANK));
	struct chrome_trace_part part = {
		.shift_ns = sqlite3_column_int64(input, OFFSET_NS),
		.pid_offset = position * PID_SPACING,
	};
	g_autoptr(Model) model = NULL;
	int rc;

	progress_show("Adding %s to the timeline", prefix);
	rc = opening_open(opening, sql_column_text(input, INPUT), &model, err);
	/* A wrapped launcher's session holds several ranks, and names them itself. */
	if (rc >= 0 && !sql_int(model->db, "SELECT min(rank) < max(rank) FROM process", 0))
		part.prefix = prefix;
	return rc < 0 ? rc : chrome_trace_add(trace, model->db, &part, err);
}

static int write_timeline(FILE *out, void *context, struct error *err)
{
	const struct merge *merge = context;
	struct chrome_trace *trace =
		chrome_trace_begin(out, sql_int(merge->job, "SELECT min(start_ns) FROM ranks", 0));
	g_autoptr(sqlite3_stmt) inputs = NULL;
	int rc = sql_prepare(merge->job,
			     "SELECT input, min(rank), clock_offset_ns FROM ranks"
			     " GROUP BY input ORDER BY 2",
			     &inputs, err);

	for (int64_t position = 0; rc >= 0 && (rc = sql_step(inputs, err)) > 0; position++)
		rc = add_input(trace, inputs, position, &merge->request->opening, err);
	chrome_trace_end(trace);
	progress_end();
	return rc;
}

int cluster_timeline_write(sqlite3 *job, const struct job_request *request, int directory_fd,
			   struct error *err)
{
	struct output_target target = { .dir_fd = directory_fd, .path = CLUSTER_TIMELINE_NAME };
	struct merge merge = { job, request };

	return output_write(&target, write_timeline, &merge, err);
}
