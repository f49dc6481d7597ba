# What a portable archive adds: see scripts/package. Both programs are linked statically.

.PHONY: portable
portable: all $(BUILD)/portable/unspool $(BUILD)/portable/unspool-keeper

$(BUILD)/portable/unspool: user/cli/portable/launcher.c user/base/own_program.h
	@echo "  LINK    $@"
	@mkdir -p $(@D)
	@$(call compile,$(CC) $(USER_CPPFLAGS) $(USER_CFLAGS) $(LDFLAGS) -static-pie -fPIE -o $@ $<)

# `unspool grant` copies this one file. It never looks up a user, which the linker warns of.
$(BUILD)/portable/unspool-keeper: $(KEEPER_OBJECTS)
	@echo "  LINK    $@"
	@mkdir -p $(@D)
	@$(CC) $(USER_CFLAGS) $(LDFLAGS) -static -o $@ $^ \
		$$($(PKG_CONFIG) --static --libs libbpf libcap glib-2.0) 2>$@.log || { cat $@.log; false; }
