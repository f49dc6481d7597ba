SELECT pid, name AS lock, kind, address, waits, wait_ns, max_ns, threads
FROM locks ORDER BY wait_ns DESC
