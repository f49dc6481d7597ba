-- needs: device_steps
SELECT rank, device_step.* FROM trace_rank, device_step;
