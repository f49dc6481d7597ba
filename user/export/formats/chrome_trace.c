#include "export/formats/chrome_trace.h"

#include "base/json.h"
#include "export/exporter.h"
#include "export/stacks/tree.h"
#include "export/timeline/timeline.h"

enum {
	MAX_STACK_NODES = 1000000
};

struct chrome_trace {
	struct json json;
	int64_t base_ns;
	int64_t flows;
	struct chrome_trace_part part;
	struct stack_tree stacks;
};

/* The format has one track a thread, so any other gets a tid that no thread has. */
static int64_t tid_of(const struct track *track)
{
	return track->thread || track->tid == NO_THREAD ? UNUSED_ID + (int64_t)track->id
							: track->tid;
}

static struct json *begin_event(struct chrome_trace *trace, const char *phase, const char *name,
				const struct timeline_process *process)
{
	struct json *json = &trace->json;

	json_break_line(json);
	json_object(json, NULL);
	json_string(json, "ph", phase);
	json_string(json, "name", name);
	json_int(json, "pid", process->pid + trace->part.pid_offset);
	return json;
}

static struct json *begin_track_event(struct chrome_trace *trace, const char *phase,
				      const char *name, const struct track *track)
{
	struct json *json = begin_event(trace, phase, name, track->process);

	json_int(json, "tid", tid_of(track));
	return json;
}

/* Times are in microseconds. */
static void write_time(struct chrome_trace *trace, int64_t time_ns)
{
	json_thousandths(&trace->json, "ts", time_ns + trace->part.shift_ns - trace->base_ns);
}

static void write_stack(struct chrome_trace *trace, const char *key, int64_t stack_id)
{
	if (trace->part.stacks && stack_id)
		json_int(&trace->json, key, stack_tree_add(&trace->stacks, stack_id) + 1);
}

static void end_event(struct json *json, const struct slice_argument *arguments, int count)
{
	if (count)
		json_object(json, "args");
	for (int i = 0; i < count; i++) {
		if (arguments[i].text)
			json_string(json, arguments[i].name, arguments[i].text);
		else
			json_int(json, arguments[i].name, arguments[i].number);
	}
	if (count)
		json_end(json);
	json_end(json);
}

static void write_process(void *context, const struct timeline_process *process)
{
	struct chrome_trace *trace = context;
	const char *prefix = trace->part.prefix;
	g_autofree char *name =
		g_strconcat(prefix ? prefix : "", prefix ? " " : "", process->name, NULL);

	end_event(begin_event(trace, "M", "process_name", process),
		  &(struct slice_argument){ "name", name, 0 }, 1);
}

static void write_track(void *context, const struct track *track)
{
	struct chrome_trace *trace = context;
	const struct track *thread = track->thread;
	g_autofree char *name = thread ? g_strdup_printf("%s %" G_GINT64_FORMAT ": %s",
							 thread->name, thread->tid, track->name)
				       : g_strdup(track->name);
	/* Keeps a thread's tracks together. */
	const int64_t order = thread ? 2 * (int64_t)thread->id + 1 : 2 * (int64_t)track->id;

	if (track->unit)
		return;
	end_event(begin_track_event(trace, "M", "thread_name", track),
		  &(struct slice_argument){ "name", name, 0 }, 1);
	end_event(begin_track_event(trace, "M", "thread_sort_index", track),
		  &(struct slice_argument){ "sort_index", NULL, order }, 1);
}

/* Each end of the arrow binds to the slice that is open on its track. */
static void write_wake_up(struct chrome_trace *trace, const struct slice *slice, bool is_end)
{
	struct json *json = begin_track_event(trace, is_end ? "f" : "s", "wake-up",
					      is_end ? slice->track : slice->waker);

	write_time(trace, slice->start_ns);
	json_string(json, "cat", "wake");
	if (is_end)
		json_string(json, "bp", "e");
	json_int(json, "id", trace->flows);
	json_end(json);
}

static void write_slice(void *context, const struct slice *slice)
{
	struct chrome_trace *trace = context;
	struct json *json =
		begin_track_event(trace, slice->instant ? "i" : "X", slice->name, slice->track);

	write_time(trace, slice->start_ns);
	if (slice->instant)
		json_string(json, "s", "t");
	else
		json_thousandths(json, "dur", slice->end_ns - slice->start_ns);
	json_string(json, "cat", slice->category);
	write_stack(trace, "sf", slice->stack_id);
	/* The format allows one more stack, meant for the slice's end. It holds the waker's. */
	write_stack(trace, "esf", slice->waker_stack_id);
	end_event(json, slice->arguments, slice->argument_count);
	if (slice->waker) {
		trace->flows++;
		write_wake_up(trace, slice, false);
		write_wake_up(trace, slice, true);
	}
}

static void write_sample(void *context, const struct timeline_sample *sample)
{
	struct chrome_trace *trace = context;
	struct json *json;

	if (!trace->part.stacks || !sample->stack_id)
		return;
	json = begin_track_event(trace, "P", "cpu-clock", sample->thread);
	write_time(trace, sample->time_ns);
	write_stack(trace, "sf", sample->stack_id);
	json_string(json, "cat", "sample");
	end_event(json, &(struct slice_argument){ "weight_ns", NULL, sample->weight_ns }, 1);
}

static void write_counter(void *context, const struct track *track, int64_t time_ns, double value)
{
	struct chrome_trace *trace = context;
	struct json *json = begin_event(trace, "C", track->name, track->process);

	write_time(trace, time_ns);
	json_object(json, "args");
	json_double(json, *track->unit ? track->unit : "value", value);
	json_end(json);
	json_end(json);
}

struct chrome_trace *chrome_trace_begin(FILE *out, int64_t base_ns)
{
	struct chrome_trace *trace = g_new(struct chrome_trace, 1);

	*trace = (struct chrome_trace){ .json.out = out, .base_ns = base_ns };
	json_object(&trace->json, NULL);
	json_int(&trace->json, "baseTimeNanoseconds", base_ns);
	json_array(&trace->json, "traceEvents");
	return trace;
}

int chrome_trace_add(struct chrome_trace *trace, sqlite3 *db, const struct chrome_trace_part *part,
		     struct error *err)
{
	const struct timeline_sink sink = { trace,	  trace->json.out, write_process,
					    write_track,  write_slice,	   write_sample,
					    write_counter };
	int rc = part->stacks ? stack_tree_open(&trace->stacks, db, MAX_STACK_NODES, err) : 0;

	trace->part = *part;
	if (rc == 0)
		rc = timeline_walk(db, part->marks_only, &sink, err);
	return rc == 0 && part->stacks ? stack_reader_status(trace->stacks.reader, err) : rc;
}

void chrome_trace_end(struct chrome_trace *trace)
{
	const GPtrArray *nodes = trace->stacks.nodes;
	struct json *json = &trace->json;

	json_end(json);
	json_object(json, "stackFrames");
	for (guint i = 0; nodes && i < nodes->len; i++) {
		const struct stack_node *node = nodes->pdata[i];
		char id[sizeof("-2147483648")];

		g_snprintf(id, sizeof(id), "%d", node->index + 1);
		json_break_line(json);
		json_object(json, id);
		json_string(json, "name", node->frame->function);
		json_string(json, "category", node->frame->module);
		if (node->parent >= 0)
			json_int(json, "parent", node->parent + 1);
		json_end(json);
	}
	json_end(json);
	json_end(json);
	json_finish(json);
	stack_tree_close(&trace->stacks);
	g_free(trace);
}

static int write_one_model(sqlite3 *db, bool marks_only, FILE *out, struct error *err)
{
	const struct chrome_trace_part part = { .marks_only = marks_only, .stacks = !marks_only };
	struct chrome_trace *trace = chrome_trace_begin(out, model_int(db, "start_ns", 0));
	const int rc = chrome_trace_add(trace, db, &part, err);

	chrome_trace_end(trace);
	return rc;
}

int export_chrome_trace(const struct export_request *request, FILE *out, struct error *err)
{
	return write_one_model(request->model->db, false, out, err);
}

int export_chrome_marks(const struct export_request *request, FILE *out, struct error *err)
{
	return write_one_model(request->model->db, true, out, err);
}
