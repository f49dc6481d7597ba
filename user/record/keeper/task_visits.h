/* Stands in for the iterators over all tasks, which a kernel without BTF does not have. */
#pragma once

#include "record/keeper/loader.h"
#include "record/keeper/map_call.h"
#include "record/keeper/programs.h"

/*
 * Goes on from the call's position, and answers as a batch does, with no keys. The values are the
 * struct thread_event that the iterator would have given.
 */
int task_visits_serve(const struct programs *programs, enum task_iterator iterator,
		      struct map_call *call, int file);
