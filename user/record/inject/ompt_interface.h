/* The little of OpenMP 5.0's tool interface that is used, so that building takes no runtime. */
#pragma once

#include <stdint.h>

union ompt_data {
	uint64_t value;
	void *pointer;
};

enum ompt_event {
	OMPT_ON_THREAD_END = 2,
	OMPT_ON_PARALLEL_BEGIN = 3,
	OMPT_ON_PARALLEL_END = 4,
	OMPT_ON_TASK_SCHEDULE = 6,
	OMPT_ON_IMPLICIT_TASK = 7,
	OMPT_ON_SYNC_REGION_WAIT = 16,
};

#define OMPT_SCOPE_BEGIN 1
#define OMPT_INITIAL_TASK 1
#define OMPT_LEAGUE 0x40000000
/* The kinds of waiting between these two are not barriers. */
#define OMPT_SYNC_TASKWAIT 5
#define OMPT_SYNC_REDUCTION 7

typedef void (*ompt_function)(void);
typedef ompt_function (*ompt_lookup)(const char *name);
typedef int (*ompt_set_callback)(enum ompt_event event, ompt_function callback);

struct ompt_tool {
	int (*initialize)(ompt_lookup lookup, int device, union ompt_data *data);
	void (*finalize)(union ompt_data *data);
	union ompt_data data;
};

__attribute__((visibility("default"))) struct ompt_tool *ompt_start_tool(unsigned int version,
									 const char *runtime);
