-- Fills an empty model with one host of a traced job. write_host() of mpi_bench.py fills in the braces.
CREATE TEMP TABLE n (i INTEGER PRIMARY KEY);
WITH RECURSIVE c (i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM c WHERE i < max({ranks}, {steps}))
INSERT INTO n SELECT i FROM c;

CREATE TEMP TABLE member AS
SELECT i + 1 AS id, {first} + i AS rank, {epoch} AS start_ns, {epoch} + {steps} * 1000000 AS end_ns
FROM n WHERE i < {ranks};

INSERT INTO session VALUES ('format_version', 1), ('start_ns', {epoch}), ('end_ns', {epoch} + {steps} * 1000000),
	('sample_period_ns', 10000000), ('hostname', 'host{first}');

INSERT INTO frame (id, function, module, inlined, kernel)
VALUES (1, 'main', 'app', 0, 0), (2, 'solve', 'app', 0, 0), (3, 'MPI_Allreduce', 'libmpi.so.40', 0, 0);
INSERT INTO stack VALUES (1, 'complete', 2, '[2, 1]'), (2, 'complete', 2, '[3, 1]');

INSERT INTO process (id, pid, name, rank, world_size, start_ns, end_ns)
SELECT id, id, 'app', rank, {size}, start_ns, end_ns FROM member;

INSERT INTO thread (id, process_id, pid, tid, name, exited, start_ns, end_ns, running_ns, runnable_ns, waiting_ns)
SELECT id, id, id, id, 'app', 1, start_ns, end_ns, end_ns - start_ns, 0, 0 FROM member;

INSERT INTO stack_time
SELECT id, start_ns, end_ns, 'running', i + 1, (end_ns - start_ns) / 2, 1 FROM member, n WHERE i < 2;

INSERT INTO sample
SELECT id, start_ns + i * 1000000 + iif(i % 20, 100000, 800000), 0, 'cpu-clock', 10000000, iif(i % 20, 1, 2)
FROM member CROSS JOIN n WHERE i < {steps} AND i % 10 = 0;

INSERT INTO mpi_rank SELECT id, rank, {size}, 1 FROM member;

INSERT INTO mpi_total
SELECT id, rank, NULL, 'MPI_Allreduce', start_ns, end_ns, {steps}, {steps} * 510000, {steps} * 8 FROM member;

INSERT INTO mpi_meeting
SELECT id, 1, i, 'peer', arrival_ns, 'MPI_Allreduce', arrival_ns, start_ns + (i + 1) * 1000000, 1 FROM (
	SELECT *, start_ns + i * 1000000 + iif(i % {size} = rank, 990000, 490000) AS arrival_ns
	FROM member CROSS JOIN n WHERE i < {steps});
