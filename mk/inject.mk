# The libraries that run inside an app: mstx, for programs to link with, and those that record.

MARKS_SOURCES := $(sort $(wildcard user/record/inject/marks*.c))
MARKS_HEADERS := $(wildcard user/record/inject/*.h include/mstx/*.h include/mark_calls.h)
# Never unloaded, since other modules hold pointers to their functions and data.
LINK_INJECTED = $(CC) -D_GNU_SOURCE -include user/record/inject/old_glibc.h -Iuser -Iinclude $(CPPFLAGS) $(USER_CFLAGS) $(LDFLAGS) -shared -fPIC -flto \
	-fvisibility=hidden -Wl,-z,relro,-z,now,-z,nodelete,-z,defs,--as-needed,-soname,$(@F)
# Before glibc 2.34, some of what they call is in these.
OLD_LIBDL := -Wl,--no-as-needed -l:libdl.so.2
OLD_LIBPTHREAD := -Wl,--no-as-needed -l:libpthread.so.0

all: $(BUILD)/libunspool-marks.so $(BUILD)/libms_tools_ext.so $(BUILD)/mstx.pc $(BUILD)/mstx.py

$(BUILD)/libunspool-marks.so: $(MARKS_SOURCES) $(MARKS_HEADERS)
	@echo "  LINK    $@"
	@mkdir -p $(@D)
	@$(call compile,$(LINK_INJECTED) -o $@ $(MARKS_SOURCES))

$(BUILD)/libms_tools_ext.so: user/record/inject/ms_tools_ext.c $(MARKS_HEADERS)
	@echo "  LINK    $@"
	@mkdir -p $(@D)
	@$(call compile,$(LINK_INJECTED) -o $@ $< $(OLD_LIBDL))

$(BUILD)/mstx.py: include/mstx/mstx.py
	@install -D -m 644 $< $@

$(BUILD)/mstx.pc: include/mstx.pc.in Makefile
	@mkdir -p $(@D)
	@sed 's/@VERSION@/$(VERSION)/' $< > $@

# What --trace mpi preloads.
MPI_SOURCES := $(sort $(wildcard user/record/inject/mpi*.c)) user/record/inject/marks_writer.c

all: $(BUILD)/libunspool-mpi.so

$(BUILD)/libunspool-mpi.so: $(MPI_SOURCES) $(MARKS_HEADERS)
	@echo "  LINK    $@"
	@mkdir -p $(@D)
	@$(call compile,$(LINK_INJECTED) -o $@ $(MPI_SOURCES) $(OLD_LIBDL) $(OLD_LIBPTHREAD))

# The tool that OpenMP runtimes load. It is never unloaded, since it has a handler for fork.
OMPT_SOURCES := $(sort $(wildcard user/record/inject/ompt*.c))

all: $(BUILD)/libunspool-ompt.so

$(BUILD)/libunspool-ompt.so: $(OMPT_SOURCES) $(wildcard user/record/inject/*.h)
	@echo "  LINK    $@"
	@mkdir -p $(@D)
	@$(call compile,$(LINK_INJECTED) -o $@ $(OMPT_SOURCES))
