-- A stall that meets a span stays whole, as its length is the point.
INSERT INTO temp.stall
SELECT * FROM main.stall WHERE thread_id IN kept_thread AND kept_ns(start_ns, end_ns);
