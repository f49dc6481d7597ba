#include "export/formats/chrome_trace.h"

#include "export/exporter.h"
#include "export/json_numbers.h"
#include "export/stacks/tree.h"
#include "export/timeline/timeline.h"
#include "output/escape.h"

enum {
	MAX_STACK_NODES = 1000000
};

struct chrome_trace {
	FILE *out;
	int64_t base_ns;
	GString *event;
	const char *separator;
	int64_t flows;
	struct chrome_trace_part part;
	struct stack_tree stacks;
};

static void append_text(GString *event, const char *before, const char *text)
{
	g_string_append(event, before);
	json_append_string(event, text);
}

/* Exact to the nanosecond. */
static void append_microseconds(GString *event, const char *before, int64_t ns)
{
	const int64_t size = ABS(ns);

	g_string_append(event, before);
	json_append_int(event, ns < 0 ? "-" : "", size / 1000);
	if (size % 1000)
		json_append_int(event,
				size % 1000 >= 100  ? "."
				: size % 1000 >= 10 ? ".0"
						    : ".00",
				size % 1000);
}

/* The format has one track a thread, so any other gets a tid that no thread has. */
static int64_t tid_of(const struct track *track)
{
	return track->thread || track->tid == NO_THREAD ? UNUSED_ID + (int64_t)track->id
							: track->tid;
}

static GString *begin_event(struct chrome_trace *trace, char phase, const char *name,
			    const struct timeline_process *process)
{
	GString *event = g_string_assign(trace->event, trace->separator);

	trace->separator = ",\n";
	g_string_append(event, "{\"ph\":\"");
	g_string_append_c(event, phase);
	append_text(event, "\",\"name\":", name);
	json_append_int(event, ",\"pid\":", process->pid + trace->part.pid_offset);
	return event;
}

static GString *begin_timed_event(struct chrome_trace *trace, char phase, const char *name,
				  const struct track *track, int64_t time_ns)
{
	GString *event = begin_event(trace, phase, name, track->process);

	json_append_int(event, ",\"tid\":", tid_of(track));
	append_microseconds(event, ",\"ts\":", time_ns + trace->part.shift_ns - trace->base_ns);
	return event;
}

static void end_event(struct chrome_trace *trace, const char *rest)
{
	g_string_append(trace->event, rest);
	fwrite(trace->event->str, 1, trace->event->len, trace->out);
}

static void write_process(void *context, const struct timeline_process *process)
{
	struct chrome_trace *trace = context;
	const char *prefix = trace->part.prefix;
	g_autofree char *name =
		g_strconcat(prefix ? prefix : "", prefix ? " " : "", process->name, NULL);

	append_text(begin_event(trace, 'M', "process_name", process), ",\"args\":{\"name\":", name);
	end_event(trace, "}}");
}

static void write_track(void *context, const struct track *track)
{
	struct chrome_trace *trace = context;
	const struct track *thread = track->thread;
	g_autofree char *name = thread ? g_strdup_printf("%s %" G_GINT64_FORMAT ": %s",
							 thread->name, thread->tid, track->name)
				       : g_strdup(track->name);
	GString *event;

	if (track->unit)
		return;
	event = begin_event(trace, 'M', "thread_name", track->process);
	json_append_int(event, ",\"tid\":", tid_of(track));
	append_text(event, ",\"args\":{\"name\":", name);
	end_event(trace, "}}");

	/* Keeps a thread's tracks together. */
	event = begin_event(trace, 'M', "thread_sort_index", track->process);
	json_append_int(event, ",\"tid\":", tid_of(track));
	json_append_int(event, ",\"args\":{\"sort_index\":",
			thread ? 2 * (int64_t)thread->id + 1 : 2 * (int64_t)track->id);
	end_event(trace, "}}");
}

static void append_stack(struct chrome_trace *trace, const char *before, int64_t stack_id)
{
	if (trace->part.stacks && stack_id)
		json_append_int(trace->event, before, stack_tree_add(&trace->stacks, stack_id) + 1);
}

/* Each end binds to the slice that is open on its track. */
static void write_wake_up(struct chrome_trace *trace, const struct slice *slice)
{
	trace->flows++;
	json_append_int(begin_timed_event(trace, 's', "wake-up", slice->waker, slice->start_ns),
			",\"cat\":\"wake\",\"id\":", trace->flows);
	end_event(trace, "}");
	json_append_int(begin_timed_event(trace, 'f', "wake-up", slice->track, slice->start_ns),
			",\"cat\":\"wake\",\"bp\":\"e\",\"id\":", trace->flows);
	end_event(trace, "}");
}

static void write_slice(void *context, const struct slice *slice)
{
	struct chrome_trace *trace = context;
	GString *event = begin_timed_event(trace, slice->instant ? 'i' : 'X', slice->name,
					   slice->track, slice->start_ns);

	if (slice->instant)
		g_string_append(event, ",\"s\":\"t\"");
	else
		append_microseconds(event, ",\"dur\":", slice->end_ns - slice->start_ns);
	append_text(event, ",\"cat\":", slice->category);
	append_stack(trace, ",\"sf\":", slice->stack_id);
	/* The stack at a slice's end is the only other that the format has room for. */
	append_stack(trace, ",\"esf\":", slice->waker_stack_id);
	for (int i = 0; i < slice->argument_count; i++) {
		const struct slice_argument *argument = &slice->arguments[i];

		append_text(event, i ? "," : ",\"args\":{", argument->name);
		if (argument->text)
			append_text(event, ":", argument->text);
		else
			json_append_int(event, ":", argument->number);
	}
	end_event(trace, slice->argument_count ? "}}" : "}");
	if (slice->waker)
		write_wake_up(trace, slice);
}

static void write_sample(void *context, const struct timeline_sample *sample)
{
	struct chrome_trace *trace = context;
	GString *event;

	if (!trace->part.stacks || !sample->stack_id)
		return;
	event = begin_timed_event(trace, 'P', "cpu-clock", sample->thread, sample->time_ns);
	append_stack(trace, ",\"sf\":", sample->stack_id);
	json_append_int(event, ",\"cat\":\"sample\",\"args\":{\"weight_ns\":", sample->weight_ns);
	end_event(trace, "}}");
}

static void write_counter(void *context, const struct track *track, int64_t time_ns, double value)
{
	struct chrome_trace *trace = context;
	GString *event = begin_event(trace, 'C', track->name, track->process);

	append_microseconds(event, ",\"ts\":", time_ns + trace->part.shift_ns - trace->base_ns);
	append_text(event, ",\"args\":{", *track->unit ? track->unit : "value");
	json_append_double(event, ":", value);
	end_event(trace, "}}");
}

struct chrome_trace *chrome_trace_begin(FILE *out, int64_t base_ns)
{
	struct chrome_trace *trace = g_new(struct chrome_trace, 1);

	*trace = (struct chrome_trace){
		.out = out, .base_ns = base_ns, .event = g_string_new(NULL), .separator = "\n"
	};
	fprintf(out, "{\"baseTimeNanoseconds\":%" G_GINT64_FORMAT ",\"traceEvents\":[", base_ns);
	return trace;
}

int chrome_trace_add(struct chrome_trace *trace, sqlite3 *db, const struct chrome_trace_part *part,
		     struct error *err)
{
	const struct timeline_sink sink = { trace,	 trace->out,   write_process, write_track,
					    write_slice, write_sample, write_counter };
	int rc = part->stacks ? stack_tree_open(&trace->stacks, db, MAX_STACK_NODES, err) : 0;

	trace->part = *part;
	if (rc == 0)
		rc = timeline_walk(db, part->marks_only, &sink, err);
	return rc == 0 && part->stacks ? stack_reader_status(trace->stacks.reader, err) : rc;
}

void chrome_trace_end(struct chrome_trace *trace)
{
	const GPtrArray *nodes = trace->stacks.nodes;

	fputs("\n],\"stackFrames\":{", trace->out);
	for (guint i = 0; nodes && i < nodes->len; i++) {
		const struct stack_node *node = nodes->pdata[i];
		GString *entry = g_string_assign(trace->event, i ? ",\n" : "\n");

		json_append_int(entry, "\"", node->index + 1);
		append_text(entry, "\":{\"name\":", node->frame->function);
		append_text(entry, ",\"category\":", node->frame->module);
		if (node->parent >= 0)
			json_append_int(entry, ",\"parent\":", node->parent + 1);
		end_event(trace, "}");
	}
	fputs("\n}}\n", trace->out);
	stack_tree_close(&trace->stacks);
	g_string_free(trace->event, TRUE);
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
