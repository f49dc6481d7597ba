# Builds build/unspool. Each part with rules of its own has a file in mk/.
# WERROR=1 makes warnings errors, as scripts/test and CI do.

VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
CLANG ?= clang
LLVM_STRIP ?= llvm-strip
BPFTOOL ?= $(firstword $(shell command -v bpftool) /usr/sbin/bpftool)
ARCH := $(if $(findstring aarch64,$(shell $(CC) -dumpmachine 2>/dev/null)),arm64,x86)

# These goals compile nothing, or install what they need first.
ifneq ($(filter-out clean test guest-%,$(or $(MAKECMDGOALS),all)),)
LIBRARIES := $(shell $(foreach name,CC CPPFLAGS CLANG LLVM_STRIP BPFTOOL PKG_CONFIG ARCH, \
	$(name)='$(subst ','\'',$($(name)))') scripts/requirements)
ifneq ($(.SHELLSTATUS),0)
$(error $(LIBRARIES))
endif
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES)))
LIBRARY_LIBS := $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -liberty -lm -pthread
endif

SOURCES := $(sort $(shell find user -name '*.c' -not -path 'user/record/inject/*' -not -path 'user/cli/portable/*' \
	-not -path user/record/keeper/main.c))
# x86 instructions take a library to decode; arm64's do not.
ifeq ($(ARCH),x86)
LIBRARY_LIBS += -lZydis
else
SOURCES := $(filter-out user/record/stacks/unwind/x86_%,$(SOURCES))
endif
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded.o
EMBEDDED := $(sort $(shell find user -type f -not -name '*.[ch]' -not -name '.*'))

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla
# GLib then warns of any function that the oldest version we accept does not have.
OLDEST_GLIB := -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_70 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_70
USER_CPPFLAGS = -D_GNU_SOURCE -DUNSPOOL_VERSION='"$(VERSION)"' -Iuser -Iinclude \
	-isystem $(BUILD)/generated $(OLDEST_GLIB) $(LIBRARY_CFLAGS) $(CPPFLAGS)
USER_CFLAGS = -std=gnu17 $(WARNINGS) -fstack-protector-strong $(CFLAGS)
USER_LIBS = -Wl,--as-needed,-z,relro,-z,now $(LIBRARY_LIBS)

.PHONY: all clean FORCE
.DELETE_ON_ERROR:
all: $(BUILD)/unspool

# $(call compile,COMMAND) runs a compiler. Without WERROR, a target that draws a warning is built
# all the same, and marked. With it, the marked targets are built again, and no others.
ifeq ($(WERROR),1)
compile = $(1) -Werror && rm -f $@.warned
$(basename $(shell find $(BUILD) -name '*.warned' 2>/dev/null)): FORCE
else
compile = $(1) -Werror 2>/dev/null && rm -f $@.warned || { touch $@.warned && $(1); }
endif

include $(sort $(wildcard mk/*.mk))

$(BUILD)/unspool: $(OBJECTS)
	@echo "  LINK    $@"
	@$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS)

# The same program under the name that gives it msprof-analyze's defaults.
all: $(BUILD)/unspool-analyze

$(BUILD)/unspool-analyze: | $(BUILD)/unspool
	@ln -sf unspool $@

$(BUILD)/%.o: %.c
	@echo "  CC      $<"
	@mkdir -p $(@D)
	@$(call compile,$(CC) $(USER_CPPFLAGS) $(USER_CFLAGS) -MD -MP -c -o $@ $<)

# Rewritten only when the list changes, so that a removed file is noticed too. The temporary file
# has the shell's PID in its name, as two makes may run at once.
$(BUILD)/embedded.s: FORCE
	@mkdir -p $(@D)
	@new=$@.$$$$ && scripts/embed $(EMBEDDED) > $$new && \
		if cmp -s $$new $@; then rm $$new; else mv $$new $@; fi

$(BUILD)/embedded.o: $(BUILD)/embedded.s $(EMBEDDED)
	@$(CC) -c -o $@ $<

# The names of the target's syscalls, as the entries of an array.
$(BUILD)/generated/syscall_names.h:
	@mkdir -p $(@D)
	@echo '#include <sys/syscall.h>' | $(CC) -dM -E - | \
		sed -n 's/^#define SYS_\([a-z0-9_]*\) .*/[SYS_\1] = "\1",/p' | sort > $@

$(BUILD)/user/record/core/syscall_table.o: $(BUILD)/generated/syscall_names.h

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d)
