#include "stacks/stacks.h"

#include <glib.h>

struct stacks {
	struct stacks_setup setup;
};

int stacks_new(const struct stacks_setup *setup, struct stacks **stacks, struct error *err)
{
	(void)err;
	*stacks = g_new0(struct stacks, 1);
	(*stacks)->setup = *setup;
	return 0;
}
void stacks_free(struct stacks *stacks)
{
	g_free(stacks);
}
#pragma GCC diagnostic ignored "-Wunused-parameter"
void stacks_follow(struct stacks *stacks, pid_t pid, int64_t process_id, pid_t parent)
{
}
void stacks_forget(struct stacks *stacks, pid_t pid)
{
}
void stacks_on_exec(struct stacks *stacks, pid_t pid)
{
}
void stacks_on_mapping(struct stacks *stacks, pid_t pid, const struct code_mapping *mapping)
{
}
void stacks_on_mappings_lost(struct stacks *stacks)
{
}
void stacks_on_event(struct stacks *stacks, const struct event_header *event, size_t size)
{
}
int64_t stacks_resolve(struct stacks *stacks, pid_t pid, uint64_t key)
{
	return 0;
}
void stacks_name_variable(struct stacks *stacks, pid_t pid, uint64_t address)
{
}
void stacks_flush(struct stacks *stacks, bool all)
{
}
