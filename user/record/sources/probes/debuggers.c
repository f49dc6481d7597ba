#include "record/sources/probes/debuggers.h"

#include "base/clock.h"
#include "base/log.h"
#include "record/keeper/debugged.h"
#include "record/sources/probes/instructions.h"
#include "record/stacks/symbols/symtab.h"

#define LOADER_HOOK "_dl_debug_state"
/* A debugger reads symbols before it sets a breakpoint, which takes gdb several times as long. */
#define DEBUGGER_START_MS 30

bool debuggers_break_at(const char *name)
{
	return g_str_equal(name, LOADER_HOOK) || g_str_equal(name, "__jit_debug_register_code");
}

GArray *debugger_hook_calls(const struct elf_file *loader)
{
	uint64_t hook = symtab_lookup(loader, LOADER_HOOK).start;
	GArray *calls = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	struct instruction instruction;
	const uint8_t *code = NULL;
	GElf_Shdr text;
	size_t size = 0;

	if (hook && elf_file_section(loader, ".text", &text))
		code = elf_file_at(loader, text.sh_addr, &size);
	for (size_t at = 0; code && at < MIN(size, text.sh_size); at += instruction.length) {
		uint64_t address = text.sh_addr + at;

		/* Past bytes that are no instruction, a probe might land inside one. */
		if (!instruction_decode(code + at, size - at, address, &instruction))
			break;
		if (instruction.target == hook &&
		    (instruction.kind == INSTRUCTION_CALL || instruction.kind == INSTRUCTION_JUMP))
			g_array_append_val(calls, address);
	}
	return calls;
}

bool is_debugged(struct process *process)
{
	if (process && !process->is_debugged)
		process->is_debugged = has_debugger(process->pid);
	return process && process->is_debugged;
}

int64_t debugger_unready_until(const struct recording *recording, const struct event_header *event)
{
	return (int64_t)event->time_ns + recording->clocks.namespace_offset_ns +
	       DEBUGGER_START_MS * NS_PER_MS;
}

void debugger_report(struct recording *recording, struct process *process, enum probes_fate fate)
{
	if (process->debugger_warnings & 1U << fate)
		return;
	if (!process->debugger_warnings)
		recording_count_loss(
			recording, "debugged_processes", 1,
			"probes gave way to a debugger or strace in these processes, so their later "
			"calls, tasks, regions or marks may be missing; record without it");
	process->debugger_warnings |= 1U << fate;
	if (fate == PROBES_STAY)
		log_warning(
			"process %d has a debugger, and probes cannot safely be taken out of it "
			"before that leaves; a breakpoint on a probed instruction will not stop "
			"it, so detach, end the recording, and attach again",
			process->pid);
	else
		log_warning(
			"process %d has a debugger or strace, so it is not probed from here on; "
			"its times and stacks are still recorded",
			process->pid);
}

void debuggers_announce_probes(struct recording *recording)
{
	if (!recording->has_announced_uprobes)
		log_note(
			"uprobes are in use; a debugger is safe unless it breaks on one within %d ms "
			"of attaching, or bpf-keeper is killed meanwhile",
			DEBUGGER_START_MS);
	recording->has_announced_uprobes = true;
}
