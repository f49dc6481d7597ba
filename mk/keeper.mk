# The keeper alone, with no parser of any file linked in.
KEEPER_OBJECTS := $(BUILD)/user/record/keeper/main.o $(BUILD)/user/base/error.o $(BUILD)/user/base/text.o \
	$(filter-out %/keeper.o,$(filter $(BUILD)/user/record/keeper/%,$(OBJECTS)))

all: $(BUILD)/unspool-keeper

$(BUILD)/unspool-keeper: $(KEEPER_OBJECTS)
	@echo "  LINK    $@"
	@$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS)

-include $(BUILD)/user/record/keeper/main.d
