# The keeper alone, with no parser of a traced program's files linked in.
KEEPER_OBJECTS := $(BUILD)/user/record/keeper/main.o $(patsubst %,$(BUILD)/user/base/%.o,error packing procfs text) \
	$(filter-out %/keeper.o,$(filter $(BUILD)/user/record/keeper/%,$(OBJECTS)))

all: $(BUILD)/unspool-keeper

$(BUILD)/unspool-keeper: $(KEEPER_OBJECTS)
	@echo "  LINK    $@"
	@$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $^ $(USER_LIBS)

-include $(BUILD)/user/record/keeper/main.d
