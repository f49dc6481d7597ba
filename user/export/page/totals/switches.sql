SELECT thread_id, start_ns, end_ns, '', '', 0, 0, switches, 0, 0 FROM thread_time WHERE switches
