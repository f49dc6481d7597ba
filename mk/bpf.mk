# The BPF programs are compiled as one unit, twice: see bpf/fallbacks.h. Each build reaches the
# loader as a skeleton header.

BPF_SOURCES := $(sort $(wildcard bpf/*.bpf.c))
BPF_CFLAGS := -target bpf -mcpu=v3 -std=gnu17 -O2 -g -D__TARGET_ARCH_$(ARCH) -Iinclude -Ivmlinux \
	-Wall -Wextra -Wno-unused-parameter
BPF_UNIT := printf '\#include "%s"\n' $(BPF_SOURCES)
SKELETONS := $(BUILD)/generated/full.skel.h $(BUILD)/generated/fallback.skel.h

$(BUILD)/bpf/full.o $(BUILD)/bpf/fallback.o: $(BUILD)/bpf/%.o: $(wildcard bpf/* vmlinux/*.h include/*.h include/unwind/*.h)
	@echo "  BPF     $@"
	@mkdir -p $(@D)
	@$(call compile,$(BPF_UNIT) | $(CLANG) $(BPF_CFLAGS) -DFALLBACKS=$(if $(filter full,$*),0,1) \
		-x c -c -o $@ -)
	@$(LLVM_STRIP) -g $@

$(SKELETONS): $(BUILD)/generated/%.skel.h: $(BUILD)/bpf/%.o
	@mkdir -p $(@D)
	@$(BPFTOOL) gen skeleton $< name $* > $@

$(BUILD)/user/record/keeper/programs.o: $(SKELETONS)
