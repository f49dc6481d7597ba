CREATE INDEX IF NOT EXISTS thread_time_by_thread ON thread_time (thread_id, start_ns);
CREATE INDEX IF NOT EXISTS off_cpu_group_by_thread ON off_cpu_group (thread_id, stack_id);
CREATE INDEX IF NOT EXISTS wait_total_by_thread ON wait_total (thread_id, time_ns);
CREATE INDEX IF NOT EXISTS sample_by_thread ON sample (thread_id, time_ns);
CREATE INDEX IF NOT EXISTS cause_by_thread ON cause (thread_id, time_ns);
CREATE INDEX IF NOT EXISTS thread_by_end ON thread (end_ns);
CREATE INDEX IF NOT EXISTS thread_by_tid ON thread (tid, start_ns);
CREATE INDEX IF NOT EXISTS mpi_meeting_by_thread ON mpi_meeting (thread_id);
CREATE INDEX IF NOT EXISTS rank_wait_by_thread ON rank_wait (thread_id, start_ns);
