# Builds build/unspool. Each part with rules of its own has a file in mk/.

VERSION := 0.1.0
BUILD ?= build
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
ARCH := $(if $(findstring aarch64,$(shell $(CC) -dumpmachine)),arm64,x86)

WARNINGS := -Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla
LIBRARIES := glib-2.0 libbpf libcap libdw libelf libzstd sqlite3 zlib
EXTRA_LIBS := -lm -pthread

SOURCES := $(sort $(shell find user -name '*.c' -not -path 'user/record/inject/*' -not -path user/record/keeper/main.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded.o
EMBEDDED := $(sort $(shell find user -type f -not -name '*.[ch]' -not -name '.*'))

USER_CPPFLAGS = -D_GNU_SOURCE -DUNSPOOL_VERSION='"$(VERSION)"' -Iuser -Iinclude \
	-isystem $(BUILD)/generated $(LIBRARY_CFLAGS) $(CPPFLAGS)
USER_CFLAGS = -std=gnu17 $(WARNINGS) -fstack-protector-strong $(CFLAGS)
USER_LIBS = -Wl,--as-needed,-z,relro,-z,now $(LIBRARY_LIBS) $(EXTRA_LIBS)

.PHONY: all clean FORCE
.DELETE_ON_ERROR:
all: $(BUILD)/unspool

include $(sort $(wildcard mk/*.mk))

LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES)))
LIBRARY_LIBS := $(shell $(PKG_CONFIG) --libs $(LIBRARIES))

$(BUILD)/unspool: $(OBJECTS)
	@echo "  LINK    $@"
	@$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS)

$(BUILD)/%.o: %.c
	@echo "  CC      $<"
	@mkdir -p $(@D)
	@$(CC) $(USER_CPPFLAGS) $(USER_CFLAGS) -MD -MP -c -o $@ $<

# Rewritten only when the list changes, so that a removed file is noticed too.
$(BUILD)/embedded.s: FORCE
	@mkdir -p $(@D)
	@scripts/embed $(EMBEDDED) > $@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(BUILD)/embedded.o: $(BUILD)/embedded.s $(EMBEDDED)
	@$(CC) -c -o $@ $<

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d)
