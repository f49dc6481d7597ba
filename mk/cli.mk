# The same program under the name that gives it msprof-analyze's defaults.
all: $(BUILD)/unspool-analyze

$(BUILD)/unspool-analyze: | $(BUILD)/unspool
	@ln -sf unspool $@

# Not part of `all`: these run the program, which a cross build cannot.
.PHONY: man completions
man: $(BUILD)/unspool
	@$< help --man $(BUILD)/man

completions: $(BUILD)/unspool
	@mkdir -p $(BUILD)/completions
	@$< auto-completion bash > $(BUILD)/completions/unspool
	@$< auto-completion zsh > $(BUILD)/completions/_unspool
	@$< auto-completion fish > $(BUILD)/completions/unspool.fish
