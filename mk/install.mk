# make install and make uninstall, with PREFIX and DESTDIR.

PREFIX ?= /usr/local
TARGET = $(DESTDIR)$(PREFIX)

# Calls $(1) with a mode, files and the folder that they go to, for all that is installed.
define for_installed_files
$(call $(1),755,$(BUILD)/unspool,bin)
$(call $(1),755,$(BUILD)/unspool-keeper,lib/unspool)
$(call $(1),644,$(BUILD)/libunspool-*.so,lib/unspool)
$(call $(1),644,$(BUILD)/libms_tools_ext.so,lib)
$(call $(1),644,$(BUILD)/mstx.pc,lib/pkgconfig)
$(call $(1),644,include/mstx/*.h include/mstx/mstx.f90,include/mstx)
$(call $(1),644,$(BUILD)/mstx.py,lib/$(PYTHON_FOLDER)/dist-packages)
$(call $(1),644,$(BUILD)/man/*.1,share/man/man1)
$(call $(1),644,$(BUILD)/completions/unspool,share/bash-completion/completions)
$(call $(1),644,$(BUILD)/completions/_unspool,share/zsh/$(ZSH_FUNCTIONS))
$(call $(1),644,$(BUILD)/completions/unspool.fish,share/fish/vendor_completions.d)
$(call $(1),644,$(BUILD)/unspool-recorder.service,lib/systemd/system)
$(call $(1),644,README.md LICENSE,share/doc/unspool)
$(call $(1),644,docs/*.md docs/*.png,share/doc/unspool/docs)
endef

# Not part of `all`: these run the program, which a cross build cannot.
.PHONY: man completions
man: $(BUILD)/unspool
	@$< help --man $(BUILD)/man

completions: $(BUILD)/unspool
	@mkdir -p $(BUILD)/completions
	@$< auto-completion bash > $(BUILD)/completions/unspool
	@$< auto-completion zsh > $(BUILD)/completions/_unspool
	@$< auto-completion fish > $(BUILD)/completions/unspool.fish

# Made each time, as PREFIX may differ.
$(BUILD)/unspool-recorder.service: systemd/unspool-recorder.service.in FORCE
	@mkdir -p $(@D)
	@sed 's|@PREFIX@|$(PREFIX)|' $< > $@

# Under /usr/local, Debian's Python looks only in the folder of its own version.
PYTHON_FOLDER = $(or $(if $(filter-out /usr,$(PREFIX)),$(notdir $(realpath /usr/bin/python3))),python3)
ZSH_FUNCTIONS = $(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)
LINKS := bin/unspool-analyze share/bash-completion/completions/unspool-analyze
OWN_FOLDERS := lib/unspool include/mstx share/doc/unspool/docs share/doc/unspool

copy_files = install -D -m $(1) -t "$(TARGET)/$(3)" $(2)
remove_files = for file in $(2); do rm -f "$(TARGET)/$(3)/$${file\#\#*/}"; done

.PHONY: install uninstall
install: all man completions $(BUILD)/unspool-recorder.service
	$(call for_installed_files,copy_files)
	for link in $(LINKS); do ln -sf unspool "$(TARGET)/$$link"; done

uninstall: all man completions
	$(call for_installed_files,remove_files)
	for link in $(LINKS); do rm -f "$(TARGET)/$$link"; done
	for folder in $(OWN_FOLDERS); do \
		[ ! -d "$(TARGET)/$$folder" ] || rmdir --ignore-fail-on-non-empty "$(TARGET)/$$folder"; \
	done
