#include "record/backends/reduced/stack_copies.h"

#include <unistd.h>

#include "record/keeper/perf_events.h"

#define BLOCKED_STACK_BYTES ((size_t)512 * 1024)

/* The DWARF number of each register in a sample, in perf's order. */
#if defined(__x86_64__)
static const uint8_t dwarf_numbers[] = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15 };
enum {
	DWARF_SP = 7,
	DWARF_PC = 16
};
#else
static const uint8_t dwarf_numbers[] = { 0,  1,	 2,  3,	 4,  5,	 6,  7,	 8,  9,	 10,
					 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
					 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 };
enum {
	DWARF_SP = 31,
	DWARF_PC = 32
};
#endif

G_STATIC_ASSERT(G_N_ELEMENTS(dwarf_numbers) == __builtin_popcountll(SAMPLED_REGISTERS));

int64_t stack_of_sample(struct recording *recording, const struct perf_sample *sample)
{
	const uint64_t *stack = sample->rest + G_N_ELEMENTS(dwarf_numbers);
	struct stack_sample copy = { .is_32_bit = sample->abi == PERF_SAMPLE_REGS_ABI_32 };

	if (sample->abi == PERF_SAMPLE_REGS_ABI_NONE)
		return 0;
	for (size_t i = 0; i < G_N_ELEMENTS(dwarf_numbers); i++) {
		copy.registers[dwarf_numbers[i]] = sample->rest[i];
		copy.known_registers |= UINT64_C(1) << dwarf_numbers[i];
	}
	copy.bytes = stack + 1;
	copy.size = stack[0] ? MIN(stack[0], stack[1 + stack[0] / sizeof(*stack)]) : 0;
	return stacks_resolve_sample(recording->stacks, (pid_t)sample->pid, &copy);
}

int64_t stack_of_blocked(struct recording *recording, pid_t pid, uint64_t sp, uint64_t pc)
{
	struct stack_sample copy = { .known_registers =
					     UINT64_C(1) << DWARF_SP | UINT64_C(1) << DWARF_PC };
	g_autofree void *bytes = NULL;
	int fd = recording->config->depth ? keeper_open_proc(recording->keeper, pid, "mem") : -1;
	ssize_t size;

	if (fd < 0)
		return 0;
	/* The read ends where the mapping does. */
	bytes = g_malloc(BLOCKED_STACK_BYTES);
	size = pread(fd, bytes, BLOCKED_STACK_BYTES, (off_t)sp);
	close(fd);
	if (size <= 0)
		return 0;
	copy.registers[DWARF_SP] = sp;
	copy.registers[DWARF_PC] = pc;
	copy.bytes = bytes;
	copy.size = (size_t)size;
	return stacks_resolve_sample(recording->stacks, pid, &copy);
}
