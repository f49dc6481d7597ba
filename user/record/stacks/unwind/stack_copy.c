#include "record/stacks/unwind/stack_copy.h"

#include <string.h>
#include <unistd.h>

#include "record/stacks/symbols/ranges.h"
#include "unwind/step.h"

struct piece {
	struct address_range range;
	uint8_t *bytes;
};

struct stack_copy {
	GArray *pieces;
	int memory_fd; /* or -1 */
};

struct unwind_memory {
	const struct stack_copy *copy;
};

static void clear_piece(void *piece)
{
	g_free(((struct piece *)piece)->bytes);
}

struct stack_copy *stack_copy_new(void)
{
	struct stack_copy *copy = g_new(struct stack_copy, 1);

	copy->memory_fd = -1;
	copy->pieces = g_array_new(false, false, sizeof(struct piece));
	g_array_set_clear_func(copy->pieces, clear_piece);
	return copy;
}

void stack_copy_free(struct stack_copy *copy)
{
	g_array_unref(copy->pieces);
	g_free(copy);
}

void stack_copy_add(struct stack_copy *copy, uint64_t address, const void *bytes, size_t size)
{
	struct piece piece = { { address, address + size }, g_memdup2(bytes, size) };

	g_array_insert_val(copy->pieces, ranges_count_up_to(copy->pieces, address), piece);
}

void stack_copy_read_from(struct stack_copy *copy, int memory_fd)
{
	copy->memory_fd = memory_fd;
}

uint64_t stack_copy_read(const struct stack_copy *copy, uint64_t address)
{
	const struct piece *piece = ranges_find(copy->pieces, address);
	uint64_t word;

	if (!piece && copy->memory_fd >= 0 &&
	    pread(copy->memory_fd, &word, sizeof(word), (off_t)address) == sizeof(word))
		return word;
	if (!piece || piece->range.end - address < sizeof(word))
		return UNWIND_UNREADABLE;
	memcpy(&word, piece->bytes + (address - piece->range.start), sizeof(word));
	return word;
}

static __u64 unwind_read(struct unwind_memory *memory, __u64 address)
{
	return stack_copy_read(memory->copy, address);
}

enum unwind_outcome stack_copy_step(const struct stack_copy *copy, const struct unwind_rule *rule,
				    struct unwind_registers *registers)
{
	struct unwind_memory memory = { copy };

	return unwind_step(rule, registers, &memory);
}
