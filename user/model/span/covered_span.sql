INSERT INTO temp.covered_span SELECT start_ns, end_ns FROM kept_span;
