/* What the BPF programs use where the kernel has it. Each has a fallback; see docs/kernels.md. */
#pragma once

enum kernel_feature {
	/* The fallback build of the programs uses none of these. */
	FEATURE_TASK_STORAGE = 1 << 0,
	FEATURE_TASK_HELPERS = 1 << 1,
	FEATURE_LOOPS = 1 << 2,
	FEATURE_POINTER_ARGUMENTS = 1 << 3,
	FEATURE_ATOMICS = 1 << 4,
	FEATURE_FIND_VMA = 1 << 5,
	/* It uses each of these that the kernel has. */
	FEATURE_BTF = 1 << 6,
	FEATURE_ALLOCATOR = 1 << 7,
	FEATURE_COOKIES = 1 << 8,
	FEATURE_SLEEPABLE_ITERATORS = 1 << 9,
	FEATURE_SLEEPABLE_UPROBES = 1 << 10,
	/* Whether a process with no capability may use a map that it has open. */
	FEATURE_OPEN_MAPS = 1 << 11,
};
