# Unwinding and symbols. libiberty demangles, and has no pkg-config file.
LIBRARIES += liblzma
EXTRA_LIBS += -liberty
