-- The processes that came from an imported trace. `label` is such as "CPU", "GPU 0" or "NPU".
CREATE TABLE trace_process (process_id INTEGER PRIMARY KEY, label TEXT);
