/* Turns what the kernel sends into traces. */
#include <string.h>
#include <unistd.h>

#include "record/stacks/blocked.h"
#include "record/stacks/interpreters/script_frames.h"
#include "record/stacks/stacks.h"
#include "record/stacks/state.h"

/* The tables of keys and pages drop their unused entries after growing by this much. */
#define TURN_BYTES (16 << 20)
#define TURN_PAGES 1024
#define KEY_BYTES 64
#define MAX_OPEN_HAND_OVERS 256

static struct hand_over *hand_over_for(struct stacks *stacks, uint64_t key)
{
	struct hand_over *hand_over = aging_table_get(&stacks->hand_overs, key);

	if (hand_over)
		return hand_over;
	/* One whose last piece was lost would stay for ever. */
	if (g_hash_table_size(stacks->hand_overs.recent) >= MAX_OPEN_HAND_OVERS)
		aging_table_turn(&stacks->hand_overs);
	hand_over = g_new0(struct hand_over, 1);
	hand_over->stack = stack_copy_new();
	aging_table_put(&stacks->hand_overs, key, hand_over);
	return hand_over;
}

static void take_registers(struct stacks *stacks, const struct stack_registers_event *event,
			   size_t size)
{
	struct hand_over *hand_over = hand_over_for(stacks, event->key);

	hand_over->registers = event->registers;
	hand_over->thread_pointer = event->thread_pointer;
	hand_over->tid = event->tid;
	hand_over->switches = event->switches;
	if (size >= sizeof(*event))
		hand_over->returns = event->returns;
}

static void take_image(struct stacks *stacks, const struct stack_image_event *event)
{
	struct process *process = processes_find(stacks->processes, (pid_t)event->pid);

	if (process && process->image != event->image)
		process_update_kernel(stacks->processes, process, event->image, 0);
}

/* The next turn drops unused keys, so have the kernel forget them now and send them again. */
static void turn_keys(struct stacks *stacks)
{
	stacks->added_bytes = 0;
	if (stacks->tables)
		kernel_tables_forget_keys(stacks->tables);
	aging_table_turn(&stacks->keys);
	aging_table_turn(&stacks->codes);
	aging_table_turn(&stacks->withdrawn);
}

static void note_growth(struct stacks *stacks, size_t bytes)
{
	stacks->added_bytes += bytes;
	if (stacks->added_bytes >= TURN_BYTES)
		turn_keys(stacks);
}

/* The kernel forgets the pages' digests along with the keys. */
void stacks_drop_unused(struct stacks *stacks)
{
	turn_keys(stacks);
	aging_table_turn(&stacks->pages);
}

static void keep_page(struct stacks *stacks, const struct stack_page_event *event)
{
	GHashTableIter each;
	void *digest;

	aging_table_put(&stacks->pages, event->digest, g_memdup2(event->words, STACK_PAGE_BYTES));
	if (g_hash_table_size(stacks->pages.recent) < TURN_PAGES || !stacks->tables)
		return;
	g_hash_table_iter_init(&each, stacks->pages.recent);
	while (g_hash_table_iter_next(&each, &digest, NULL))
		kernel_tables_forget_key(stacks->tables, GPOINTER_TO_SIZE(digest) >> 1);
	aging_table_turn(&stacks->pages);
}

static void take_page(struct stacks *stacks, const struct stack_page_event *event, size_t size)
{
	struct hand_over *hand_over = hand_over_for(stacks, event->key);
	bool has_words = size >= sizeof(*event);
	const void *words =
		has_words ? event->words : aging_table_get(&stacks->pages, event->digest);

	if (words)
		stack_copy_add(hand_over->stack, event->address, words, STACK_PAGE_BYTES);
	else
		hand_over->lacks_page = true;
	if (has_words && event->digest)
		keep_page(stacks, event);
}

static void take_code(struct stacks *stacks, const struct script_code_event *event, size_t size)
{
	struct script_code *code = NULL;

	if (size >= offsetof(struct script_code_event, line_table) + event->line_table_bytes)
		code = script_code_new(event);
	if (!code)
		return;
	aging_table_put(&stacks->codes, event->id, code);
	note_growth(stacks, event->line_table_bytes + 4 * KEY_BYTES);
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
	do
		hash = (hash ^ (uint8_t)*text) * 0x100000001b3ULL;
	while (*text++);
	return hash;
}

/* NULL for a frame that is not to be shown. `kind` is that of the process's interpreter. */
static struct location *script_location(struct stacks *stacks, uint64_t kind, uint64_t word)
{
	const struct script_code *code = aging_table_get(&stacks->codes, word >> SCRIPT_CODE_SHIFT);
	struct module *module = stacks->scripts[code ? code->interpreter : kind] ?: stacks->unknown;
	int line;

	if (!code)
		return locations_get_named(stacks->locations, module, 0, module->path, NULL, 0);
	if (code->is_hidden)
		return NULL;
	line = interpreter_types[code->interpreter]->line(code, word & SCRIPT_INSTRUCTION_MASK);
	return locations_get_named(stacks->locations, module,
				   hash_text(hash_text(1, code->file), code->name) + (uint64_t)line,
				   code->name, code->file, line);
}

static struct location *native_location(struct stacks *stacks, pid_t pid,
					const struct native_frame *frame)
{
	if (!frame->module)
		return locations_get_named(stacks->locations, stacks->unknown, 0,
					   stacks->unknown->path, NULL, 0);
	modules_prepare_symbols(stacks->modules, frame->module, pid);
	return locations_get(stacks->locations, frame->module, frame->address);
}

/*
 * A script's frames pair off with evaluators from the root, so the count is of use only if both are
 * whole.
 */
static size_t count_evaluators(const struct walk *walk, const struct stack_frames_event *event)
{
	size_t count = 0;

	if (!event->script_count || event->flags & STACK_SCRIPT_CUT ||
	    walk->outcome != UNWIND_COMPLETE)
		return 0;
	for (size_t i = 0; i < walk->count; i++)
		count += walk_is_evaluator(walk, i);
	return count;
}

static void add_script_frames(struct stacks *stacks, uint64_t kind, struct script_frames *script,
			      size_t count, GPtrArray *user)
{
	while (count--) {
		struct location *location =
			script_location(stacks, kind, script_frames_take(script));

		if (location)
			g_ptr_array_add(user, location);
	}
}

static void locate_frames(struct stacks *stacks, pid_t pid, struct script_frames script,
			  struct trace_parts *parts)
{
	const struct walk *walk = &stacks->walk;
	uint64_t kind = INTERPRETER_NONE;

	for (size_t i = 0; i < walk->count; i++) {
		size_t run = 0;

		if (walk_is_evaluator(walk, i)) {
			kind = walk->frames[i].module->interpreter->kind;
			run = script_frames_next_run(&script);
		}
		if (!run) {
			g_ptr_array_add(parts->user,
					native_location(stacks, pid, &walk->frames[i]));
			continue;
		}
		add_script_frames(stacks, kind, &script, run, parts->user);
		/* It only repeats the name of the script's function. */
		i += walk_is_trampoline(walk, i + 1);
	}
	/* Where native code breaks the stack, the script's frames above it are still known. */
	if (walk->outcome == UNWIND_BROKEN)
		add_script_frames(stacks, kind, &script, script.count, parts->user);
	parts->outcome = parts->user->len > walk->limit ? UNWIND_TRUNCATED : walk->outcome;
	while (parts->user->len > walk->limit)
		locations_release(stacks->locations,
				  g_ptr_array_steal_index(parts->user, parts->user->len - 1));
}

static void finish_hand_over(struct stacks *stacks, struct process *process,
			     const struct stack_frames_event *event)
{
	struct hand_over *hand_over = aging_table_get(&stacks->hand_overs, event->key);
	struct walk *walk = &stacks->walk;

	walk->outcome = UNWIND_BROKEN;
	if (hand_over && hand_over->registers.known) {
		if (!walk->count)
			process_find_mapping(stacks->processes, process,
					     unwind_address(&hand_over->registers));
		walk_finish(walk, &hand_over->registers, &hand_over->returns, hand_over->stack);
	}
	if (walk->outcome == UNWIND_BROKEN &&
	    (event->flags & STACK_COPY_CUT || (hand_over && hand_over->lacks_page)))
		session_count_loss(
			stacks->setup.writer, "stack_copies", 1,
			"a stack is broken, as there was no room to pass it on before its unwind tables were loaded; later stacks there are whole");
}

/* Returns false if the walk is unreliable, so that its key must not be reused. */
static bool walk_user_frames(struct stacks *stacks, const struct stack_frames_event *event)
{
	struct process *process = processes_find(stacks->processes, (pid_t)event->pid);
	const uint64_t *addresses =
		(const uint64_t *)event->words + event->kernel_count + event->script_count;
	struct walk *walk = &stacks->walk;

	walk->count = 0;
	walk->limit = MIN(event->limit, MAX_STACK_DEPTH);
	walk->outcome = event->outcome;
	if (!event->user_count && event->outcome != UNWIND_HAND_OVER)
		return true;
	if (!process) {
		walk->outcome = UNWIND_BROKEN;
		return false;
	}
	walk->space = process->space;
	if (event->outcome == UNWIND_HAND_OVER)
		process_update_kernel(stacks->processes, process, event->image, event->generation);
	if (!walk_adopt(walk, addresses, MIN(event->user_count, walk->limit), event->generation))
		return false;
	if (event->outcome == UNWIND_HAND_OVER)
		finish_hand_over(stacks, process, event);
	return true;
}

/* Makes a trace of the finished walk, and keeps it under a key; with 0, under one of its own. */
static struct trace *keep_trace(struct stacks *stacks, pid_t pid, uint64_t key,
				struct script_frames script, struct trace_parts parts)
{
	size_t bytes = traces_bytes(stacks->traces);
	struct trace *trace;

	parts.user = g_ptr_array_sized_new(stacks->walk.count + script.count);
	locate_frames(stacks, pid, script, &parts);
	trace = traces_intern(stacks->traces, &parts);
	g_ptr_array_unref(parts.user);
	bytes = traces_bytes(stacks->traces) - bytes;
	aging_table_put(&stacks->keys, key ?: (uintptr_t)trace, trace);
	note_growth(stacks, KEY_BYTES + bytes);
	return trace;
}

static void keep_frames(struct stacks *stacks, const struct stack_frames_event *event)
{
	const uint64_t *words = (const uint64_t *)event->words;
	const struct trace_parts parts = {
		.from_hook = event->flags & STACK_FROM_HOOK,
		.kernel = words,
		.kernel_count = event->kernel_count,
	};

	keep_trace(stacks, (pid_t)event->pid, event->key,
		   script_frames_begin(words + event->kernel_count, event->script_count,
				       count_evaluators(&stacks->walk, event)),
		   parts);
}

static void take_unread(struct stacks *stacks, const struct stack_frames_event *event)
{
	struct hand_over *hand_over = hand_over_for(stacks, event->key);
	const int fd = keeper_open_proc(stacks->setup.keeper, (pid_t)event->pid, "mem");
	g_autofree struct stack_frames_event *whole =
		blocked_add_script(stacks, event, hand_over, fd, take_code);

	if (!(event->flags & STACK_FOREIGN))
		stack_copy_read_from(hand_over->stack, fd);
	walk_user_frames(stacks, whole);
	if (!blocked_has_stayed(hand_over)) {
		aging_table_put(&stacks->withdrawn, event->key, stacks);
	} else {
		keep_frames(stacks, whole);
		if (fd < 0)
			session_count_loss(
				stacks->setup.writer, "blocked_stacks", 1,
				"on this kernel a blocked thread's stack is read as a debugger would, which was denied, so these are broken; add CAP_SYS_PTRACE");
	}
	if (fd >= 0)
		close(fd);
}

static void take_frames(struct stacks *stacks, const struct stack_frames_event *event, size_t size)
{
	size_t count = (size_t)event->kernel_count + event->script_count + event->user_count;

	if (size < offsetof(struct stack_frames_event, words) + count * sizeof(uint64_t))
		return;
	if (event->flags & STACK_UNREAD) {
		take_unread(stacks, event);
	} else {
		if (!walk_user_frames(stacks, event) && stacks->tables)
			kernel_tables_forget_key(stacks->tables, event->key);
		keep_frames(stacks, event);
	}
	if (event->outcome == UNWIND_HAND_OVER)
		aging_table_remove(&stacks->hand_overs, event->key);
}

int64_t stacks_resolve_sample(struct stacks *stacks, pid_t pid, const struct stack_sample *sample)
{
	struct process *process = processes_find(stacks->processes, pid);
	struct unwind_registers registers = { .pc = sample->registers[UNWIND_ARM64 ? 32 : 16] };
	const struct unwind_returns no_probes = { 0 };
	struct walk *walk = &stacks->walk;
	struct stack_copy *stack;

	if (!process || !registers.pc)
		return 0;
	memcpy(registers.slots, sample->registers, UNWIND_CFA * sizeof(registers.slots[0]));
	unwind_begin(&registers);
	registers.known &= sample->is_32_bit ? 0 : sample->known_registers;
	process_find_mapping(stacks->processes, process, unwind_address(&registers));
	walk->space = process->space;
	walk->count = 0;
	walk->limit = CLAMP(stacks->setup.depth, 1, MAX_STACK_DEPTH);

	stack = stack_copy_new();
	stack_copy_add(stack, registers.slots[UNWIND_SP], sample->bytes, sample->size);
	walk_finish(walk, &registers, &no_probes, stack);
	stack_copy_free(stack);
	return trace_define(
		keep_trace(stacks, pid, 0, (struct script_frames){ 0 }, (struct trace_parts){ 0 }));
}

int64_t stacks_resolve_addresses(struct stacks *stacks, pid_t pid, const uint64_t *addresses,
				 size_t count)
{
	struct process *process = processes_find(stacks->processes, pid);
	struct walk *walk = &stacks->walk;

	if (!process || !count)
		return 0;
	process_find_mapping(stacks->processes, process, addresses[0]);
	walk->space = process->space;
	walk->count = 0;
	walk->limit = CLAMP(stacks->setup.depth, 1, MAX_STACK_DEPTH);
	if (walk_adopt(walk, addresses, MIN(count, walk->limit), UINT64_MAX)) {
		const struct native_frame *last = &walk->frames[walk->count - 1];
		uint8_t kind = modules_rule(walk->modules, last->module, last->address)->kind;

		if (kind == RULE_END)
			walk->outcome = UNWIND_COMPLETE;
		else
			walk->outcome = count >= walk->limit ? UNWIND_TRUNCATED : UNWIND_BROKEN;
	}
	return trace_define(
		keep_trace(stacks, pid, 0, (struct script_frames){ 0 }, (struct trace_parts){ 0 }));
}

bool stacks_on_event(struct stacks *stacks, const struct event_header *event, size_t size)
{
	const void *body = event;

	if (event->subtype == STACK_EVENT_FRAMES &&
	    size >= offsetof(struct stack_frames_event, words))
		take_frames(stacks, body, size);
	else if (event->subtype == STACK_EVENT_PAGE &&
		 size >= offsetof(struct stack_page_event, words))
		take_page(stacks, body, size);
	else if (event->subtype == STACK_EVENT_REGISTERS &&
		 size >= offsetof(struct stack_registers_event, returns))
		take_registers(stacks, body, size);
	else if (event->subtype == STACK_EVENT_IMAGE && size >= sizeof(struct stack_image_event))
		take_image(stacks, body);
	else if (event->subtype == STACK_EVENT_SCRIPT_CODE &&
		 size >= offsetof(struct script_code_event, line_table))
		take_code(stacks, body, size);
	else
		return false;
	return true;
}
