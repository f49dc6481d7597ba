#include "record/sources/marks/probed.h"

#include <string.h>

#include "base/each.h"
#include "mark_events.h"
#include "mstx/mstx_protocol.h"
#include "record/sources/probes/uprobes.h"

#define PROGRAM "on_mstx_call"

struct probed_marks {
	struct mark_sink *sink;
	struct uprobes *uprobes;
	struct holds *holds;
	GHashTable *clients;  /* by process id */
	GHashTable *injected; /* a set of process ids */
	bool has_probes;
};

/* Without handles, a heap's unregistration cannot say which. */
static const struct {
	const char *name;
	enum mark_probe probe;
} foreign_calls[] = {
	{ "mstxMarkA", PROBE_MARK },
	{ "mstxDomainMarkA", PROBE_DOMAIN_MARK },
	{ "mstxRangeStartA", PROBE_START },
	{ "mstxDomainRangeStartA", PROBE_DOMAIN_START },
	{ "mstxRangeEnd", PROBE_END },
	{ "mstxDomainRangeEnd", PROBE_END },
	{ "mstxMemHeapRegister", PROBE_HEAP_REGISTER },
	{ "mstxMemRegionsRegister", PROBE_REGIONS_REGISTER },
	{ "mstxMemRegionsUnregister", PROBE_REGIONS_UNREGISTER },
};

static const enum mark_op ops[] = {
	[MSTX_PROBED_MARK] = MARK_INSTANT,
	[MSTX_PROBED_RANGE_START] = MARK_START,
	[MSTX_PROBED_RANGE_END] = MARK_END,
	[MSTX_PROBED_DOMAIN_CREATE] = MARK_CREATE_DOMAIN,
	[MSTX_PROBED_DOMAIN_DESTROY] = MARK_DESTROY_DOMAIN,
	[MSTX_PROBED_HEAP_REGISTER] = MARK_ADD_POOL,
	[MSTX_PROBED_HEAP_UNREGISTER] = MARK_REMOVE_POOL,
	[MSTX_PROBED_REGION_REGISTER] = MARK_ADD_REGION,
	[MSTX_PROBED_REGION_UNREGISTER] = MARK_REMOVE_REGION,
	[MSTX_PROBED_BAD_DESCRIPTOR] = MARK_BAD_DESCRIPTOR,
};

struct search {
	struct probed_marks *probed;
	struct probed_module *module;
};

/* An unoptimised program has a copy of each call for every source file. */
static void probe_if_mstx(const struct elf_symbol *symbol, void *context)
{
	const struct search *search = context;

	if (symbol->type != STT_FUNC || !g_str_has_prefix(symbol->name, "mstx"))
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(foreign_calls); i++) {
		if (strcmp(symbol->name, foreign_calls[i].name) == 0)
			search->probed->has_probes |=
				uprobes_add(search->probed->uprobes, search->module,
					    &(struct probe){ .program = PROGRAM,
							     .name = symbol->name,
							     .address = symbol->range.start,
							     .cookie = foreign_calls[i].probe });
	}
}

/* A forked child marks at once, before a probe could be bound to it. */
static bool is_own_mstx(void *context G_GNUC_UNUSED, const struct probed_module *module)
{
	GElf_Shdr section;

	return elf_file_section(module->file, MSTX_PROBE_SECTION, &section);
}

static void on_module(void *context, struct probed_module *module)
{
	struct search search = { .probed = context, .module = module };
	GElf_Shdr function, gate;

	if (elf_file_section(module->file, MSTX_PROBE_SECTION, &function) &&
	    elf_file_section(module->file, MSTX_GATE_SECTION, &gate)) {
		search.probed->has_probes |=
			uprobes_add(search.probed->uprobes, module,
				    &(struct probe){ .program = PROGRAM,
						     .name = "the mstx calls",
						     .address = function.sh_addr,
						     .semaphore_offset = gate.sh_offset,
						     .cookie = PROBE_OWN_MSTX });
		return;
	}
	symtab_each(module->file, SHT_DYNSYM, probe_if_mstx, &search);
	symtab_each(module->file, SHT_SYMTAB, probe_if_mstx, &search);
}

static bool is_injected(void *context, const struct process *process)
{
	const struct probed_marks *probed = context;

	return g_hash_table_contains(probed->injected, GSIZE_TO_POINTER(process->id));
}

static void on_late(void *context, pid_t pid G_GNUC_UNUSED)
{
	const struct probed_marks *probed = context;

	recording_count_loss(
		probed->sink->recording, "marks_probed_late", 1,
		"these processes or libraries started during the recording, and their very "
		"first marks may be missing; wrap the app to get all");
}

static const struct uprobes_client uprobes_client = {
	.on_module = on_module,
	.unbinds = is_own_mstx,
	.ignores = is_injected,
	.on_late = on_late,
};

void probed_marks_plan(struct attach_plan *plan)
{
	plan_add_program(plan, PROGRAM);
}

bool probed_marks_has_probes(const struct probed_marks *probed)
{
	return probed->has_probes;
}

static struct mark_client *client_of(struct probed_marks *probed, const struct process *process)
{
	struct mark_client *client =
		g_hash_table_lookup(probed->clients, GSIZE_TO_POINTER(process->id));

	if (!client) {
		client = sink_open_client(process);
		g_hash_table_insert(probed->clients, GSIZE_TO_POINTER(process->id), client);
	}
	return client;
}

/* Fills in the call's op and id. Returns false for one that means nothing. */
static bool identify(const struct mark_probe_event *event, struct mark_call *call)
{
	if (event->header.subtype >= G_N_ELEMENTS(ops) || !ops[event->header.subtype])
		return false;
	call->op = ops[event->header.subtype];
	if (call->op != MARK_START && call->op != MARK_END) {
		call->id = event->first;
	} else if (call->flags & MARK_IS_GUESSED) {
		call->op = call->op == MARK_START ? MARK_PUSH : MARK_POP;
		call->id = MARK_NO_DEPTH;
	} else {
		/* A range that was started before the attach has the id 0. */
		call->id = event->second;
		return call->id;
	}
	return true;
}

/* `payload` has room for any text and a NUL. */
static void fill_payload(const struct mark_probe_event *event, struct mark_call *call,
			 char *payload)
{
	const struct mark_extent extent = { .size = event->second, .pool = event->third };
	const void *bytes = event->text + event->domain_bytes;

	call->payload_bytes = event->message_bytes;
	if (call->op == MARK_CREATE_DOMAIN) {
		bytes = event->text;
		call->payload_bytes = event->domain_bytes;
		call->flags |= event->domain_state == DOMAIN_NAMED ? 0 : MARK_TEXT_IS_NULL;
	} else if (call->op == MARK_ADD_POOL || call->op == MARK_ADD_REGION) {
		bytes = &extent;
		call->payload_bytes = sizeof(extent);
		call->number = (__u32)event->third;
	}
	memcpy(payload, bytes, call->payload_bytes);
	payload[call->payload_bytes] = '\0';
}

static void take_event(struct probed_marks *probed, const struct event_header *header, size_t size)
{
	const struct mark_probe_event *event = (const void *)header;
	const struct thread *thread =
		thread_by_id(&probed->sink->recording->threads, header->thread);
	struct mark_call call = { .time_ns = header->time_ns, .flags = event->flags };
	char payload[MAX_MARK_TEXT + 1];

	if (!thread) {
		probed->sink->faults.counts[FAULT_UNTRACED]++;
		return;
	}
	if (!thread_was_recorded_at(thread, header->time_ns) ||
	    size < offsetof(struct mark_probe_event, text) + event->domain_bytes +
			    event->message_bytes ||
	    is_injected(probed, thread->process) || !identify(event, &call))
		return;
	if (event->domain_state == DOMAIN_UNREADABLE) {
		call.domain = UINT64_MAX; /* the handle of no name */
	} else if (event->domain_state == DOMAIN_NAMED) {
		memcpy(payload, event->text, event->domain_bytes);
		payload[event->domain_bytes] = '\0';
		call.domain = sink_learn_text(probed->sink, payload, event->domain_bytes);
	}
	fill_payload(event, &call, payload);
	sink_take(probed->sink, client_of(probed, thread->process), thread->id, &call, payload);
}

/* Returns the text's length, or -1. */
static ssize_t read_text(struct recording *recording, const struct event_header *event,
			 uint64_t address, char *text, bool *is_cut)
{
	const struct thread *thread = thread_by_id(&recording->threads, event->thread);

	return thread && address ? keeper_read_text(recording->keeper, thread->process->pid,
						    address, text, MAX_PROBED_TEXT + 1, is_cut)
				 : -1;
}

/* A probe that cannot sleep cannot read a page that the app has never touched. */
static void read_untouched_text(struct recording *recording, struct mark_probe_event *event)
{
	char domain[MAX_PROBED_TEXT + 1];
	ssize_t length;
	bool is_cut;

	if (event->domain_state == DOMAIN_UNREADABLE &&
	    (length = read_text(recording, &event->header, event->domain_address, domain,
				&is_cut)) >= 0) {
		event->domain_state = DOMAIN_NAMED;
		event->domain_bytes = (__u16)length;
		memmove(event->text + event->domain_bytes, event->text, event->message_bytes);
		memcpy(event->text, domain, event->domain_bytes);
	}
	if (event->flags & MARK_TEXT_IS_NULL &&
	    (length = read_text(recording, &event->header, event->first,
				event->text + event->domain_bytes, &is_cut)) >= 0) {
		event->flags ^= MARK_TEXT_IS_NULL | (is_cut ? MARK_TEXT_IS_CUT : 0);
		event->message_bytes = (__u16)length;
	}
}

static bool on_event(void *state, const struct event_header *header, size_t size)
{
	struct probed_marks *probed = state;
	struct recording *recording = probed->sink->recording;
	const struct mark_probe_event *event = (const void *)header;
	struct mark_probe_event whole;

	if (header->type != EVENT_MARK)
		return false;
	if (keeper_lacks(recording->keeper, FEATURE_SLEEPABLE_UPROBES) &&
	    (event->flags & MARK_TEXT_IS_NULL || event->domain_state == DOMAIN_UNREADABLE)) {
		memcpy(&whole, event, MIN(size, sizeof(whole)));
		read_untouched_text(recording, &whole);
		holds_release(probed->holds, header);
		take_event(probed, &whole.header, sizeof(whole));
	} else {
		take_event(probed, header, size);
	}
	return true;
}

static void on_process(void *state, struct process *process, struct process *parent,
		       enum process_change change)
{
	struct probed_marks *probed = state;
	struct recording *recording = probed->sink->recording;
	gpointer id = GSIZE_TO_POINTER(process->id);
	gpointer client;

	if (g_hash_table_steal_extended(probed->clients, id, NULL, &client))
		sink_close_client(probed->sink, client, recording_now(recording));
	if (change == PROCESS_ENDED)
		g_hash_table_remove(probed->injected, id);
	else if (process->pid == recording->app_pid || (parent && is_injected(probed, parent)))
		g_hash_table_add(probed->injected, id);
}

static void tick(void *state)
{
	struct probed_marks *probed = state;

	FOR_EACH_VALUE (struct mark_client, client, probed->clients)
		sink_tick_client(probed->sink, client);
}

static void finish(void *state)
{
	struct probed_marks *probed = state;

	FOR_EACH_VALUE (struct mark_client, client, probed->clients)
		sink_close_client(probed->sink, client, probed->sink->recording->closing_ns);
	g_hash_table_remove_all(probed->clients);
}

static void clear(void *state)
{
	struct probed_marks *probed = state;

	g_hash_table_destroy(probed->clients);
	g_hash_table_destroy(probed->injected);
	g_free(probed);
}

struct probed_marks *probed_marks_new(struct mark_sink *sink)
{
	static const struct source hooks = { .on_event = on_event,
					     .on_process = on_process,
					     .tick = tick,
					     .finish = finish,
					     .clear = clear };
	struct probed_marks *probed = g_new0(struct probed_marks, 1);

	probed->sink = sink;
	probed->uprobes = uprobes_new(sink->recording, &uprobes_client, probed, NULL);
	probed->holds = holds_new(sink->recording, NULL, NULL);
	probed->clients = g_hash_table_new(NULL, NULL);
	probed->injected = g_hash_table_new(NULL, NULL);
	sources_add(sink->recording, &hooks, probed);
	return probed;
}
