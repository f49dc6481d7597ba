-- A row that is all one wait is cut exactly, and one that sums several is apportioned.
INSERT INTO temp.cause SELECT * FROM main.cause WHERE thread_id IN kept_thread AND kept_ns(time_ns, end_ns);

UPDATE temp.cause SET time_ns = kept_from(time_ns), end_ns = kept_until(end_ns),
	total_ns = round(1.0 * total_ns * kept_ns(time_ns, end_ns) / (end_ns - time_ns)),
	estimated = estimated OR total_ns < end_ns - time_ns
WHERE kept_ns(time_ns, end_ns) < end_ns - time_ns;

DELETE FROM temp.cause WHERE total_ns = 0;
