-- view: CPU, memory, disk and network over time, from --host-sys and --host-sys-usage
-- position: 170
-- empty: No host counters were recorded; collect with --host-sys=cpu,mem,disk,network or --host-sys-usage=cpu,mem.
CREATE TEMP TABLE host_counter AS
SELECT name, process_id, instance, total(1.0 * value * held_ns) / sum(held_ns) AS mean,
	max(value) AS peak, total(1.0 * value * held_ns) AS area
FROM counter_step GROUP BY name, process_id, instance;

CREATE TEMP VIEW host_span AS
SELECT max(1, (SELECT value FROM session WHERE key = 'end_ns')
	- (SELECT value FROM session WHERE key = 'start_ns')) AS length_ns;

-- section: counters Host counters
-- note: for a process, 100% is one CPU
WITH shown(position, name, scope, counter, unit, divisor) AS (VALUES
	(1, 'target.cpu_pct', 'target', 'CPU', '%', 1),
	(2, 'target.resident_bytes', 'target', 'resident memory', 'MiB', 1048576),
	(3, 'target.read_bytes_per_s', 'target', 'disk reads', 'MiB/s', 1048576),
	(4, 'target.write_bytes_per_s', 'target', 'disk writes', 'MiB/s', 1048576),
	(5, 'disk.busy_pct', NULL, 'disk busy', '%', 1),
	(6, 'network.received_bytes_per_s', NULL, 'network in', 'KiB/s', 1024),
	(7, 'network.sent_bytes_per_s', NULL, 'network out', 'KiB/s', 1024),
	(8, 'cpu.user_pct', 'machine', 'CPU in user code', '%', 1),
	(9, 'cpu.system_pct', 'machine', 'CPU in the kernel', '%', 1),
	(10, 'cpu.irq_pct', 'machine', 'CPU in interrupts', '%', 1),
	(11, 'cpu.softirq_pct', 'machine', 'CPU in soft interrupts', '%', 1),
	(12, 'cpu.steal_pct', 'machine', 'CPU taken by the hypervisor', '%', 1),
	(13, 'cpu.iowait_pct', 'machine', 'CPU idle, with I/O pending', '%', 1),
	(14, 'cpu.idle_pct', 'machine', 'CPU idle', '%', 1),
	(15, 'memory.total_bytes', 'machine', 'memory in all', 'MiB', 1048576),
	(16, 'memory.available_bytes', 'machine', 'memory available', 'MiB', 1048576),
	(17, 'memory.cached_bytes', 'machine', 'page cache', 'MiB', 1048576)
)
SELECT coalesce(s.scope, c.instance) AS scope, s.counter,
	round(iif(s.name = 'disk.busy_pct', c.area / length_ns, c.mean) / s.divisor, 1) AS mean,
	round(1.0 * c.peak / s.divisor, 1) AS peak, s.unit
FROM shown s JOIN host_counter c USING (name), host_span
WHERE NOT (c.instance IS 'lo' AND c.name = 'network.sent_bytes_per_s')
ORDER BY s.position, c.instance;

-- section: processes The target's processes
-- rows: 15
SELECT p.pid, p.name,
	CAST(max(c.area) FILTER (WHERE c.name = 'process.cpu_pct') / 100 AS INTEGER) AS cpu_ns,
	max(c.peak) FILTER (WHERE c.name = 'process.cpu_pct') AS peak_cpu_pct,
	max(c.peak) FILTER (WHERE c.name = 'process.resident_bytes') AS peak_resident_bytes
FROM host_counter c JOIN process p ON p.id = c.process_id
WHERE c.name GLOB 'process.*' GROUP BY p.id ORDER BY 3 DESC, 5 DESC, p.id;

-- section: cpus The busiest CPUs
-- rows: 8
SELECT CAST(instance AS INTEGER) AS cpu, mean AS busy_pct, mean AS bar
FROM host_counter WHERE name = 'cpu.busy_pct' ORDER BY mean DESC, 1;

-- section: machine_processes The machine's processes
-- rows: 15
SELECT CAST(instance AS INTEGER) AS pid, substr(instance, instr(instance, ' ') + 1) AS name,
	max(area) FILTER (WHERE name = 'machine_process.cpu_pct') / length_ns AS mean_cpu_pct,
	max(peak) FILTER (WHERE name = 'machine_process.resident_bytes') AS peak_resident_bytes
FROM host_counter, host_span WHERE name GLOB 'machine_process.*'
GROUP BY instance ORDER BY 3 DESC, 4 DESC, 1;
