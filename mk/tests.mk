# The unit tests: one Criterion program, linked with all of the product but its main().

UNIT_SOURCES := $(sort $(wildcard tests/unit/*.c))
UNIT_OBJECTS := $(UNIT_SOURCES:%.c=$(BUILD)/%.o)
PRODUCT_OBJECTS = $(filter-out $(BUILD)/user/cli/main.o,$(OBJECTS))

.PHONY: unit fuzzers test generated print-user-flags print-bpf-flags

$(BUILD)/unit-tests: $(UNIT_OBJECTS) $(PRODUCT_OBJECTS)
	@echo "  LINK    $@"
	@$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS) -lcriterion

# `make unit ONLY='text/*'` runs one suite.
unit: $(BUILD)/unit-tests
	@$< $(if $(ONLY),--filter '$(ONLY)')

# One libFuzzer program for each tests/fuzz/NAME_fuzz.c. `make sanitize` builds them.
FUZZERS := $(patsubst tests/fuzz/%_fuzz.c,$(BUILD)/fuzz/%,$(wildcard tests/fuzz/*_fuzz.c))
fuzzers: $(FUZZERS)

$(BUILD)/fuzz/%: tests/fuzz/%_fuzz.c $(wildcard tests/fuzz/*.h) $(PRODUCT_OBJECTS)
	@echo "  LINK    $@"
	@mkdir -p $(@D)
	@$(call compile,$(CC) $(USER_CPPFLAGS) $(USER_CFLAGS) -fsanitize=fuzzer -o $@ $< \
		$(PRODUCT_OBJECTS) $(USER_LIBS))

guest-%:
	@scripts/guest --kernel $* --fetch

test:
	@scripts/test

# unspool, made to play a recording's events to its collector again.
$(BUILD)/replay: $(BUILD)/tests/bench/replay.o $(OBJECTS)
	@echo "  LINK    $@"
	@$(CC) $(USER_CFLAGS) $(LDFLAGS) -Wl,--wrap=queue_push,--wrap=recording_finish -o $@ $^ $(USER_LIBS)

# `make bench` runs every benchmark; `make bench ONLY='switch pigz' QUICK=1` checks that two run.
.PHONY: bench
bench: all $(BUILD)/replay
	@scripts/install-packages test bench
	@BUILD=$(BUILD) PYTHONPATH=tests /usr/bin/python3 -m bench $(if $(QUICK),--quick) $(ONLY)

# For scripts/lint.
generated: $(SKELETONS) $(BUILD)/generated/syscall_names.h

print-user-flags:
	@printf '%s\n' $(USER_CPPFLAGS) -std=gnu17 $(WARNINGS)

print-bpf-flags:
	@printf '%s\n' $(BPF_CFLAGS)

-include $(UNIT_OBJECTS:.o=.d) $(BUILD)/tests/bench/replay.d
