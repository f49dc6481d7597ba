# x86 instructions take a library to decode; arm64's do not.
ifeq ($(ARCH),x86)
EXTRA_LIBS += -lZydis
endif
