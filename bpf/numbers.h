/* Hands out numbers from 1 up, each once, whichever CPUs ask. */
#pragma once

#include "common.h"

enum number_series {
	SERIES_OF_THREADS,
	SERIES_OF_FILE_USES,
};

__u32 last_numbers[2] = {};

#if FALLBACKS

#define MOST_CONTENDERS 256
#define CLAIMS_KEPT 1024

MAP_OF(claim_scratch, BPF_MAP_TYPE_HASH, __u64, __u8, 4 * CLAIMS_KEPT, 0);

/* No atomic operation returns a value, but only one CPU can add a key. 0 if there is no number. */
__noinline __u32 take_number(__u32 series)
{
	__u32 *last = &last_numbers[series & 1];
	__u32 key[2] = { series, *(volatile __u32 *)last };

	for (int i = 0; i < MOST_CONTENDERS; i++) {
		key[1]++;
		if (bpf_map_update_elem(&claim_scratch, key, &(__u8){ 1 }, BPF_NOEXIST))
			continue;
		__sync_fetch_and_add(last, 1);
		key[1] -= CLAIMS_KEPT;
		bpf_map_delete_elem(&claim_scratch, key);
		return key[1] + CLAIMS_KEPT;
	}
	return 0;
}

#else

static __always_inline __u32 take_number(enum number_series series)
{
	return __sync_fetch_and_add(&last_numbers[series], 1) + 1;
}

#endif
