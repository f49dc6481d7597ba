/* The parts of a thread's stack that were copied for a walk. They never reach the disk. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "unwind/rule.h"

struct stack_copy;

struct stack_copy *stack_copy_new(void);
void stack_copy_free(struct stack_copy *copy);
void stack_copy_add(struct stack_copy *copy, uint64_t address, const void *bytes, size_t size);

/* Whatever is not in the copy is read from this /proc/PID/mem, which stays the caller's. */
void stack_copy_read_from(struct stack_copy *copy, int memory_fd);

/* UNWIND_UNREADABLE if the word was not copied. */
uint64_t stack_copy_read(const struct stack_copy *copy, uint64_t address);

/* The step that the kernel takes, on a copy. */
enum unwind_outcome stack_copy_step(const struct stack_copy *copy, const struct unwind_rule *rule,
				    struct unwind_registers *registers);
