INSERT INTO temp.sample
SELECT * FROM main.sample
WHERE thread_id IN kept_thread AND time_ns >= kept_from(0) AND time_ns < kept_until(1 << 62)
	AND kept_at(time_ns);
