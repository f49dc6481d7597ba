/* The least that any tracer could cost: empty BPF programs on the hooks of a context switch. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "workload.h"

static void attach_empty_program(int btf_id)
{
	const struct bpf_insn return_zero[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						{ .code = BPF_JMP | BPF_EXIT } };
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = BPF_TRACE_RAW_TP,
		    .attach_btf_id = btf_id);
	const int program = bpf_prog_load(BPF_PROG_TYPE_TRACING, "floor", "Dual BSD/GPL",
					  return_zero, 2, &options);

	MUST(program >= 0 && bpf_raw_tracepoint_open(NULL, program) >= 0);
}

int main(void)
{
	const char *const hooks[] = { "sched_switch", "sched_waking", "sched_exit_tp" };

	for (size_t i = 0; i < sizeof(hooks) / sizeof(*hooks); i++) {
		const int btf_id = libbpf_find_vmlinux_btf_id(hooks[i], BPF_TRACE_RAW_TP);

		if (btf_id > 0) /* older kernels lack the last */
			attach_empty_program(btf_id);
	}
	pause();
	return 0;
}
