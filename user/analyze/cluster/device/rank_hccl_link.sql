-- needs: hccl_steps
SELECT rank, hccl_link.* FROM trace_rank, hccl_link WHERE step IN hccl_step;
