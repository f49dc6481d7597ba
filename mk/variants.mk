# Other builds of the same sources, each in its own folder below build/.

.PHONY: arm64 sanitize coverage

# Flags for the program and its tests, but not for the libraries that are loaded into an app.
$(OBJECTS) $(UNIT_OBJECTS) $(BUILD)/unspool $(BUILD)/unspool-keeper $(BUILD)/unit-tests \
$(BUILD)/fuzz/%: \
	private USER_CFLAGS += $(INSTRUMENT)

# Cross-compiles against Debian's arm64 libraries, which are unpacked into the guests' cache.
CROSS_GOALS = all $(BUILD)/arm64/unit-tests
arm64:
	@root=$$(scripts/guest.d/fetch root arm64) && libraries=$$root/usr/lib/aarch64-linux-gnu && \
	PKG_CONFIG_SYSROOT_DIR=$$root PKG_CONFIG_LIBDIR=$$libraries/pkgconfig:$$root/usr/share/pkgconfig \
	$(MAKE) --no-print-directory BUILD=$(BUILD)/arm64 CC="aarch64-linux-gnu-gcc --sysroot=$$root" \
		LDFLAGS="-L$$libraries -Wl,-rpath-link,$$libraries" $(CROSS_GOALS)

# With AddressSanitizer and UndefinedBehaviorSanitizer, and the hooks that guide the fuzzers.
SANITIZERS := -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
sanitize:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/sanitize CC=$(CLANG) CFLAGS='-O1 -g1' \
		INSTRUMENT='$(SANITIZERS)' all $(BUILD)/sanitize/unit-tests fuzzers

coverage:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/coverage CFLAGS='-O0 -g' \
		INSTRUMENT='--coverage -fprofile-update=atomic' all $(BUILD)/coverage/unit-tests
	@BUILD=$(BUILD)/coverage scripts/coverage
