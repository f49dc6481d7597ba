/*
 * The programs are compiled twice. The full build takes every feature of kernel_features.h for
 * granted. The fallback build, with FALLBACKS set, loads on Linux 5.10, whose verifier refuses
 * some newer instructions even in dead code. These macros hide the difference.
 */
#pragma once

#include "kernel_features.h"

/* Known as the program is loaded, so the verifier drops the other branch. */
#define lacks(feature) (FALLBACKS && (settings.missing_features & (feature)))

#if FALLBACKS

/* A pointer into the kernel is a plain number, and each of its fields takes a call. */
#define HOOK(name) SEC("raw_tp/" name)
#define current_task() ((struct task_struct *)bpf_get_current_task())
#define FIELD(pointer, field) BPF_CORE_READ(pointer, field)
#define BITFIELD(pointer, field) BPF_CORE_READ_BITFIELD_PROBED(pointer, field)

/* A global function is verified once, but takes only numbers. It gets an object's key. */
#define HANDLE_TYPE(type) __u64
#define handle_of(object) ((object)->handle)
#define object_at(map, key_type, handle) bpf_map_lookup_elem(&(map), &(key_type){ handle })
#define GLOBAL_WITH_POINTERS __attribute__((unused)) static __noinline

/* As bpf_loop. The verifier goes through all `most` rounds, so keep those few. */
#define BOUNDED_LOOP(rounds, most, body, context)                       \
	({                                                              \
		const __u32 rounds_ = (rounds);                         \
		__u32 done_ = 0;                                        \
		_Pragma("nounroll") while (done_ < (most))              \
		{                                                       \
			if (done_ >= rounds_ || body(done_++, context)) \
				break;                                  \
		}                                                       \
		done_;                                                  \
	})

#else

#define HOOK(name) SEC("tp_btf/" name)
#define current_task() bpf_get_current_task_btf()
#define FIELD(pointer, field) ((pointer)->field)
#define BITFIELD(pointer, field) BPF_CORE_READ_BITFIELD(pointer, field)

#define HANDLE_TYPE(type) type *
#define handle_of(object) (object)
#define object_at(map, key_type, handle) (handle)
#define GLOBAL_WITH_POINTERS __noinline

#define BOUNDED_LOOP(rounds, most, body, context) bpf_loop(rounds, body, context, 0)

#endif
