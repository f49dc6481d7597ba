#include "record/backends/reduced/models.h"

#include "record/threads/ledger.h"

void models_init(struct thread_models *models)
{
	*models =
		(struct thread_models){ .by_tid = g_hash_table_new_full(NULL, NULL, NULL, g_free) };
}

void models_clear(struct thread_models *models)
{
	g_clear_pointer(&models->by_tid, g_hash_table_destroy);
}

struct thread_model *model_by_tid(const struct thread_models *models, uint32_t tid)
{
	return g_hash_table_lookup(models->by_tid, GUINT_TO_POINTER(tid));
}

struct thread_model *model_begin(struct recording *recording, struct thread_models *models,
				 const struct thread_identity *identity, enum thread_phase phase)
{
	struct thread_model *model = g_new0(struct thread_model, 1);
	struct thread_event *totals = &model->totals;

	totals->header = (struct event_header){ .time_ns = identity->start_ns,
						.thread = ++models->last_serial,
						.type = EVENT_THREAD,
						.subtype = THREAD_BORN };
	totals->identity = *identity;
	totals->since_ns = identity->start_ns;
	totals->phase = phase;
	totals->reason = (struct wait_reason){ .syscall = NO_SYSCALL, .call_class = CLASS_SYSCALL };
	task_read_affinity((pid_t)identity->tid, totals->allowed_cpus);
	g_hash_table_insert(models->by_tid, GUINT_TO_POINTER(identity->tid), model);
	on_thread_event(recording, totals);
	return model;
}

void model_enter(struct thread_model *model, enum thread_phase phase, uint64_t time_ns)
{
	struct thread_event *totals = &model->totals;

	time_ns = MAX(time_ns, totals->since_ns);
	totals->phase_ns[totals->phase] += time_ns - totals->since_ns;
	totals->since_ns = time_ns;
	totals->phase = phase;
}

void model_note_cpu(struct thread_model *model, uint32_t cpu)
{
	model->totals.migrations += model->has_run && cpu != model->last_cpu;
	model->totals.used_cpus[cpu / 64 % CPU_MASK_WORDS] |= UINT64_C(1) << (cpu % 64);
	model->last_cpu = cpu;
	model->has_run = true;
}

void model_report(struct recording *recording, struct thread_model *model, uint64_t time_ns)
{
	struct thread_event *totals = &model->totals;

	task_read_affinity((pid_t)totals->identity.tid, totals->allowed_cpus);
	totals->header.subtype = THREAD_SNAPSHOT;
	totals->header.time_ns = MAX(time_ns, totals->since_ns);
	on_thread_event(recording, totals);
}

void model_end(struct recording *recording, struct thread_models *models,
	       struct thread_model *model, uint64_t time_ns)
{
	model_enter(model, PHASE_RUNNING, time_ns);
	model->totals.header.subtype = THREAD_ENDED;
	on_thread_event(recording, &model->totals);
	g_hash_table_remove(models->by_tid, GUINT_TO_POINTER(model->totals.identity.tid));
}
