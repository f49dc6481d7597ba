-- For the walk of the critical path, and for what a lock's holder did.
CREATE INDEX IF NOT EXISTS sample_by_thread ON sample (thread_id, time_ns);
