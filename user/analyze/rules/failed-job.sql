-- title: Failed job
-- group: schedule
-- needs: lateness run
-- advice: Read the ranks' own output first. The other findings may be of start-up or of the failure,
--   and not of the work.
-- It comes before every other finding, as it costs all the time that there was.
SELECT thread_ns AS cost_ns, group_concat(text, ' ') AS summary FROM job_failure, run HAVING count(*);
