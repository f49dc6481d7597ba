# The mstx library for programs to link with, and the library that records marks inside an app.

MARKS_SOURCES := $(sort $(wildcard user/record/inject/marks*.c))
MARKS_HEADERS := $(wildcard user/record/inject/marks*.h include/mstx/*.h include/mark_calls.h)
# Never unloaded, since other modules hold pointers to their functions and data.
MARKS_LINK = $(CC) -D_GNU_SOURCE -Iuser -Iinclude $(CPPFLAGS) $(USER_CFLAGS) $(LDFLAGS) -shared -fPIC -flto \
	-fvisibility=hidden -Wl,-z,relro,-z,now,-z,nodelete,-z,defs,--as-needed,-soname,$(@F)

all: $(BUILD)/libunspool-marks.so $(BUILD)/libms_tools_ext.so $(BUILD)/mstx.pc

$(BUILD)/libunspool-marks.so: $(MARKS_SOURCES) $(MARKS_HEADERS)
	@echo "  LINK    $@"
	@mkdir -p $(@D)
	@$(MARKS_LINK) -o $@ $(MARKS_SOURCES)

$(BUILD)/libms_tools_ext.so: user/record/inject/ms_tools_ext.c $(MARKS_HEADERS)
	@echo "  LINK    $@"
	@mkdir -p $(@D)
	@$(MARKS_LINK) -o $@ $< -ldl

$(BUILD)/mstx.pc: include/mstx.pc.in Makefile
	@mkdir -p $(@D)
	@sed 's/@VERSION@/$(VERSION)/' $< > $@
