#include "record/stacks/blocked.h"

#include <string.h>
#include <unistd.h>

#include "base/procfs.h"
#include "unwind/scratch.h"

/* The collector's side of unwind/python_walk.h. */
struct unwind_memory {
	struct stack_scratch *scratch;
	struct stacks *stacks;
	script_code_taker *take_code;
	int fd;
};

typedef struct stack_scratch *scratch_handle;
#define scratch_at(handle) (handle)
#define handle_of(scratch) (scratch)
#define WALK_FUNCTION static
#define STACK_LOOP_BODY(name)
#define STACK_LOOP(rounds, name, memory)                                           \
	({                                                                         \
		for (int round_ = 0; round_ < (rounds) && !name(memory); round_++) \
			continue;                                                  \
	})
#define python_recall_thread(key) ((void)(key), 0)
#define python_note_thread(key, link) (void)(key)

/* As the kernel's helpers do, it leaves zeros if it fails. */
static bool stack_read(const struct unwind_memory *memory, void *to, size_t size, __u64 address)
{
	if (pread(memory->fd, to, size, (off_t)address) == (ssize_t)size)
		return true;
	memset(to, 0, size);
	return false;
}

static __u64 stack_read_word(const struct unwind_memory *memory, __u64 address)
{
	__u64 word;

	stack_read(memory, &word, sizeof(word), address);
	return word;
}

static bool script_code_is_known(const struct unwind_memory *memory, __u64 id)
{
	return aging_table_get(&memory->stacks->codes, id);
}

static bool script_code_send(const struct unwind_memory *memory, size_t size)
{
	memory->take_code(memory->stacks, &memory->scratch->code, size);
	return true;
}

#include "unwind/python_walk.h"

struct stack_frames_event *blocked_add_script(struct stacks *stacks,
					      const struct stack_frames_event *event,
					      const struct hand_over *hand_over, int memory_fd,
					      script_code_taker *take_code)
{
	const struct process *process = processes_find(stacks->processes, (pid_t)event->pid);
	g_autofree struct stack_scratch *scratch = g_new0(struct stack_scratch, 1);

	memcpy(&scratch->stack, event,
	       offsetof(struct stack_frames_event, words) +
		       MIN(event->kernel_count, STACK_MAX_KERNEL_FRAMES) * sizeof(event->words[0]));
	scratch->state.registers = hand_over->registers;
	scratch->state.thread_pointer = hand_over->thread_pointer;
	if (process)
		scratch->image.interpreter = address_space_interpreter(process->space);
	if (scratch->image.interpreter.kind == INTERPRETER_PYTHON)
		python_walk(&(struct unwind_memory){ scratch, stacks, take_code, memory_fd });
	return g_memdup2(&scratch->stack, sizeof(scratch->stack));
}

bool blocked_has_stayed(const struct hand_over *hand_over)
{
	g_autofree char *status = procfs_read("/proc/%u/status", hand_over->tid);
	const char *state = procfs_field(status, "State:");

	return state && *state != 'R' &&
	       (uint32_t)(procfs_value(status, "voluntary_ctxt_switches:") +
			  procfs_value(status, "nonvoluntary_ctxt_switches:")) ==
		       hand_over->switches;
}
