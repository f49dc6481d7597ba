# Other builds of the same sources, each in its own folder below build/.

.PHONY: arm64 sanitize coverage

# Cross-compiles against Debian's arm64 libraries, which are unpacked into the guests' cache.
arm64:
	@root=$$(scripts/guest.d/fetch root arm64) && \
	PKG_CONFIG_SYSROOT_DIR=$$root \
	PKG_CONFIG_LIBDIR=$$root/usr/lib/aarch64-linux-gnu/pkgconfig:$$root/usr/share/pkgconfig \
	$(MAKE) --no-print-directory BUILD=$(BUILD)/arm64 CC="aarch64-linux-gnu-gcc --sysroot=$$root" \
		LDFLAGS="-L$$root/usr/lib/aarch64-linux-gnu -Wl,-rpath-link,$$root/usr/lib/aarch64-linux-gnu" \
		all $(BUILD)/arm64/unit-tests

# With AddressSanitizer and UndefinedBehaviorSanitizer, and the hooks that guide the fuzzers.
SANITIZE_CFLAGS := -O1 -g -fno-omit-frame-pointer -fno-sanitize-recover=all \
	-fsanitize=address,undefined,fuzzer-no-link
sanitize:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/sanitize CC=$(CLANG) CFLAGS='$(SANITIZE_CFLAGS)' \
		all $(BUILD)/sanitize/unit-tests fuzzers

coverage:
	@scripts/coverage
