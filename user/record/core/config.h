/* What the user asked `collect` for, with every default filled in. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "record/core/ranks.h"
#include "record/keeper/plan.h"

enum collect_mode {
	MODE_WRAP,
	MODE_ATTACH,
	MODE_SYSTEM,
	MODE_CGROUP,
	MODE_HOST
};
enum collect_preset {
	PRESET_DEFAULT,
	PRESET_THREADING
};
enum export_type {
	EXPORT_TEXT,
	EXPORT_DB,
	EXPORT_NONE
};
enum backend_choice {
	BACKEND_AUTO,
	BACKEND_BPF,
	BACKEND_PERF
};
enum openmp_impl {
	OPENMP_OMPT,
	OPENMP_OMPLIB,
	OPENMP_OFF
};

#define NOT_GIVEN (-1)

struct collect_config {
	int mode;	    /* enum collect_mode */
	char **app;	    /* NULL without one */
	bool app_is_quoted; /* it came from --application */
	GArray *pids;	    /* of pid_t; may be NULL */
	const char *name;
	const char *cgroup;
	const char *user;
	GPtrArray *environment; /* of "K=V"; never NULL */
	GPtrArray
		*startup_files; /* of the app, once the collector is set up; see launch/startup.h */

	int64_t duration_ns; /* 0 for no limit */
	int64_t delay_ns;
	const char *output;
	int export_type; /* enum export_type */
	int64_t storage_limit_bytes;
	struct rank rank; /* unspool's own */

	bool separates_ranks;

	int64_t keep_ns;    /* older data is aged out; 0 to keep all */
	int64_t segment_ns; /* a segment ends at this age; 0 if only its size counts */
	bool is_live;
	bool has_saves, saves_on_signal, saves_on_deadlock, saves_on_range, saves_on_waits;

	int preset;    /* enum collect_preset */
	int64_t depth; /* 0 for no stacks */
	int64_t timer_ns;
	GArray *events; /* of struct sampled_event, besides the timer; may be NULL */
	const char *symbol_path;
	bool trace_sched, trace_mpi;
	bool records_short_waits;  /* see short_waits.h */
	unsigned int call_classes; /* a bit for each enum call_class */
	int64_t threshold_ns[CALL_CLASSES];
	int openmp_impl; /* enum openmp_impl, or NOT_GIVEN */

	int backend;	      /* enum backend_choice */
	int64_t buffer_bytes; /* of each ring; 0 to size it from the machine */
	const char *btf_path; /* may be NULL */
	bool avoids_resume_hook;
	bool verbose;
	const char *options_text; /* as typed, less the values of --environment */
};

/* Calls of these classes need the syscall hooks, since they may not block. */
#define HOOKED_CLASSES (1U << CLASS_IO | 1U << CLASS_SYSCALL)

static inline bool config_hooks_syscalls(const struct collect_config *config)
{
	return config->call_classes & HOOKED_CLASSES;
}
