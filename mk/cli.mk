# The same program under the name that gives it msprof-analyze's defaults.
all: $(BUILD)/unspool-analyze

$(BUILD)/unspool-analyze: | $(BUILD)/unspool
	@ln -sf unspool $@
