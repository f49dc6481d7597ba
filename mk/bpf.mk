# The BPF programs are compiled as one unit, and reach the loader as a skeleton header.

BPF_SOURCES := $(sort $(wildcard bpf/*.bpf.c))
BPF_CFLAGS := -target bpf -mcpu=v3 -std=gnu17 -O2 -g -D__TARGET_ARCH_$(ARCH) -Iinclude -Ivmlinux \
	-Wall -Wextra -Wno-unused-parameter
BPF_UNIT := printf '\#include "%s"\n' $(BPF_SOURCES)
SKELETON := $(BUILD)/generated/programs.skel.h

$(BUILD)/bpf/programs.o: $(wildcard bpf/* vmlinux/*.h include/*.h include/unwind/*.h)
	@echo "  BPF     $@"
	@mkdir -p $(@D)
	@$(call compile,$(BPF_UNIT) | $(CLANG) $(BPF_CFLAGS) -x c -c -o $@ -)
	@$(LLVM_STRIP) -g $@

$(SKELETON): $(BUILD)/bpf/programs.o
	@mkdir -p $(@D)
	@$(BPFTOOL) gen skeleton $< name programs > $@

$(BUILD)/user/record/keeper/loader.o: $(SKELETON)
