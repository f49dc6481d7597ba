# The names of the target's syscalls, as the entries of an array.
$(BUILD)/generated/syscall_names.h:
	@mkdir -p $(@D)
	@echo '#include <sys/syscall.h>' | $(CC) -dM -E - | \
		sed -n 's/^#define SYS_\([a-z0-9_]*\) .*/[SYS_\1] = "\1",/p' | sort > $@

$(BUILD)/user/record/core/syscall_table.o: $(BUILD)/generated/syscall_names.h
