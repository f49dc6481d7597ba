# `make bench` runs every benchmark; `make bench ONLY='switch pigz' QUICK=1` checks that two run.

.PHONY: bench
bench: all
	@scripts/install-packages test bench
	@BUILD=$(BUILD) PYTHONPATH=tests /usr/bin/python3 -m bench $(if $(QUICK),--quick) $(ONLY)
