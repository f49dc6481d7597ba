/* Perfetto's native format: one sequence of packets, which its reader sorts by time. */
#include "export/exporter.h"
#include "export/formats/perfetto_intern.h"
#include "export/formats/protobuf.h"
#include "export/timeline/timeline.h"

enum {
	SEQUENCE_ID = 1
};

struct perfetto {
	FILE *out;
	GString *packet;
	gsize packet_begun, payload_begun;
	struct interner interner;
	int64_t start_ns;
	uint64_t flows;
	bool started;
};

static GString *begin_packet(struct perfetto *trace, int64_t time_ns, int payload_field)
{
	GString *packet = g_string_truncate(trace->packet, 0);

	trace->packet_begun = proto_begin(packet, TRACE_PACKET);
	proto_int(packet, PACKET_TIMESTAMP, time_ns);
	proto_int(packet, PACKET_SEQUENCE_ID, SEQUENCE_ID);
	proto_int(packet, PACKET_SEQUENCE_FLAGS,
		  trace->started ? SEQUENCE_NEEDS_STATE : SEQUENCE_STATE_CLEARED);
	trace->started = true;
	trace->payload_begun = proto_begin(packet, payload_field);
	return packet;
}

static void end_packet(struct perfetto *trace)
{
	GString *packet = trace->packet, *interned = trace->interner.pending;

	proto_end(packet, trace->payload_begun);
	if (interned->len) {
		const gsize data = proto_begin(packet, PACKET_INTERNED_DATA);

		g_string_append_len(packet, interned->str, (gssize)interned->len);
		proto_end(packet, data);
		g_string_truncate(interned, 0);
	}
	proto_end(packet, trace->packet_begun);
	fwrite(packet->str, 1, packet->len, trace->out);
}

static void write_process(void *context, const struct timeline_process *process)
{
	struct perfetto *trace = context;
	GString *packet = begin_packet(trace, trace->start_ns, PACKET_TRACK_DESCRIPTOR);
	gsize descriptor;

	proto_int(packet, TRACK_UUID, (int64_t)process->id);
	descriptor = proto_begin(packet, TRACK_PROCESS);
	proto_int(packet, PROCESS_PID, process->pid);
	proto_string(packet, PROCESS_NAME, process->name);
	if (*process->command)
		proto_string(packet, PROCESS_CMDLINE, process->command);
	proto_end(packet, descriptor);
	end_packet(trace);
}

static void write_track(void *context, const struct track *track)
{
	struct perfetto *trace = context;
	GString *packet = begin_packet(trace, trace->start_ns, PACKET_TRACK_DESCRIPTOR);
	gsize descriptor;

	proto_int(packet, TRACK_UUID, (int64_t)track->id);
	proto_int(packet, TRACK_PARENT_UUID,
		  (int64_t)(track->thread ? track->thread->id : track->process->id));
	if (!track->thread && track->tid != NO_THREAD) {
		descriptor = proto_begin(packet, TRACK_THREAD);
		proto_int(packet, THREAD_PID, track->process->pid);
		proto_int(packet, THREAD_TID, track->tid);
		proto_string(packet, THREAD_NAME, track->name);
		proto_end(packet, descriptor);
	} else {
		proto_string(packet, TRACK_NAME, track->name);
	}
	if (track->unit) {
		descriptor = proto_begin(packet, TRACK_COUNTER);
		proto_string(packet, COUNTER_UNIT_NAME, track->unit);
		proto_end(packet, descriptor);
	}
	end_packet(trace);
}

static GString *begin_event(struct perfetto *trace, enum event_type type, const struct track *track,
			    int64_t time_ns)
{
	GString *packet = begin_packet(trace, time_ns, PACKET_TRACK_EVENT);

	proto_int(packet, EVENT_TYPE, type);
	proto_int(packet, EVENT_TRACK_UUID, (int64_t)track->id);
	return packet;
}

static void put_name(struct perfetto *trace, const char *name, const char *category)
{
	const uint64_t id = intern_event_name(&trace->interner, name);

	if (id)
		proto_int(trace->packet, EVENT_NAME_IID, (int64_t)id);
	else
		proto_string(trace->packet, EVENT_NAME, name);
	proto_int(trace->packet, EVENT_CATEGORY_IID,
		  (int64_t)intern_text(&trace->interner, INTERNED_CATEGORIES, category));
}

static gsize begin_annotation(struct perfetto *trace, const char *name)
{
	const gsize annotation = proto_begin(trace->packet, EVENT_ANNOTATION);

	proto_int(trace->packet, ANNOTATION_NAME_IID,
		  (int64_t)intern_text(&trace->interner, INTERNED_ANNOTATION_NAMES, name));
	return annotation;
}

static void put_argument(struct perfetto *trace, const struct slice_argument *argument)
{
	const gsize annotation = begin_annotation(trace, argument->name);

	if (argument->text)
		proto_string(trace->packet, ANNOTATION_STRING, argument->text);
	else
		proto_int(trace->packet, ANNOTATION_INT, argument->number);
	proto_end(trace->packet, annotation);
}

/* Stacks are also given as text: old viewers show no callstack, and an event can have only one. */
static void put_stack_text(struct perfetto *trace, const char *name, int64_t stack_id)
{
	const gsize annotation = begin_annotation(trace, name);

	proto_int(trace->packet, ANNOTATION_STRING_IID,
		  (int64_t)intern_stack_text(&trace->interner, stack_id));
	proto_end(trace->packet, annotation);
}

static void write_wake_up(struct perfetto *trace, const struct slice *woken)
{
	GString *packet = begin_event(trace, TYPE_INSTANT, woken->waker, woken->start_ns);

	put_name(trace, "wake-up", "wake");
	put_argument(trace, &(struct slice_argument){ "woken_tid", NULL, woken->track->tid });
	proto_fixed64(packet, EVENT_FLOW_ID, ++trace->flows);
	end_packet(trace);
}

static void write_slice(void *context, const struct slice *slice)
{
	struct perfetto *trace = context;
	GString *packet;

	if (slice->waker)
		write_wake_up(trace, slice);
	packet = begin_event(trace, slice->instant ? TYPE_INSTANT : TYPE_SLICE_BEGIN, slice->track,
			     slice->start_ns);
	put_name(trace, slice->name, slice->category);
	for (int i = 0; i < slice->argument_count; i++)
		put_argument(trace, &slice->arguments[i]);
	if (slice->stack_id) {
		proto_int(packet, EVENT_CALLSTACK_IID,
			  (int64_t)intern_callstack(&trace->interner, slice->stack_id));
		put_stack_text(trace, "stack", slice->stack_id);
	}
	if (slice->waker_stack_id)
		put_stack_text(trace, "waker_stack", slice->waker_stack_id);
	if (slice->waker)
		proto_fixed64(packet, EVENT_TERMINATING_FLOW_ID, trace->flows);
	end_packet(trace);

	if (!slice->instant) {
		begin_event(trace, TYPE_SLICE_END, slice->track, slice->end_ns);
		end_packet(trace);
	}
}

static void write_sample(void *context, const struct timeline_sample *sample)
{
	struct perfetto *trace = context;
	GString *packet = begin_packet(trace, sample->time_ns, PACKET_PERF_SAMPLE);

	proto_int(packet, SAMPLE_CPU, sample->cpu);
	proto_int(packet, SAMPLE_PID, sample->thread->process->pid);
	proto_int(packet, SAMPLE_TID, sample->thread->tid);
	proto_int(packet, SAMPLE_CALLSTACK_IID,
		  (int64_t)intern_callstack(&trace->interner, sample->stack_id));
	end_packet(trace);
}

static void write_counter(void *context, const struct track *track, int64_t time_ns, double value)
{
	proto_double(begin_event(context, TYPE_COUNTER, track, time_ns), EVENT_DOUBLE_COUNTER,
		     value);
	end_packet(context);
}

int export_perfetto(const struct export_request *request, FILE *out, struct error *err)
{
	g_autoptr(GString) packet = g_string_new(NULL);
	struct perfetto trace = { .out = out,
				  .packet = packet,
				  .start_ns = model_int(request->model->db, "start_ns", 0) };
	const struct timeline_sink sink = { &trace,	 out,	       write_process, write_track,
					    write_slice, write_sample, write_counter };
	int rc = interner_open(&trace.interner, request->model->db, err);

	if (rc == 0)
		rc = timeline_walk(request->model->db, false, &sink, err);
	if (rc == 0)
		rc = stack_reader_status(trace.interner.stacks, err);
	/* An empty file would not be taken for a trace. */
	if (rc == 0 && !trace.started)
		write_process(&trace, &(struct timeline_process){ 1, UNUSED_ID, "Empty run", "" });
	interner_close(&trace.interner);
	return rc;
}
