/* Without BPF, the collector itself keeps each thread's totals, in the form that BPF would send. */
#pragma once

#include "record/backends/tasks/proc_tasks.h"
#include "record/core/recording.h"

struct thread_model {
	struct thread_event totals;
	uint32_t last_cpu;
	bool has_run;
	uint32_t
		wait_segment; /* where the stack of its wait is defined; 0 until that is examined */
	uint64_t scheduler_ns[2]; /* /proc's running and runnable time at the last look */
	uint64_t scheduler_switches;
	unsigned int seen_in; /* the last listing that had it */
};

struct thread_models {
	GHashTable *by_tid;
	uint32_t last_serial;
};

void models_init(struct thread_models *models);
void models_clear(struct thread_models *models);
struct thread_model *model_by_tid(const struct thread_models *models, uint32_t tid);

/* Tells the recording of a thread, which begins at identity->start_ns. */
struct thread_model *model_begin(struct recording *recording, struct thread_models *models,
				 const struct thread_identity *identity, enum thread_phase phase);

/* Adds the time since the last change to the phase that it was in. */
void model_enter(struct thread_model *model, enum thread_phase phase, uint64_t time_ns);
void model_note_cpu(struct thread_model *model, uint32_t cpu);

void model_report(struct recording *recording, struct thread_model *model, uint64_t time_ns);

/* Tells the recording of its end, and frees it. */
void model_end(struct recording *recording, struct thread_models *models,
	       struct thread_model *model, uint64_t time_ns);
