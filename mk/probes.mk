# x86 instructions take a library to decode; arm64's do not.
ifeq ($(ARCH),x86)
EXTRA_LIBS += -lZydis
endif

# The tool that OpenMP runtimes load. It is never unloaded, since it has a handler for fork.
OMPT_SOURCES := $(sort $(wildcard user/record/inject/ompt*.c))

all: $(BUILD)/libunspool-ompt.so

$(BUILD)/libunspool-ompt.so: $(OMPT_SOURCES) $(wildcard user/record/inject/*.h)
	@echo "  LINK    $@"
	@mkdir -p $(@D)
	@$(MARKS_LINK) -o $@ $(OMPT_SOURCES)
