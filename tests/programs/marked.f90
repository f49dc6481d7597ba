! Three steps, each with marks in the default domain and in one of its own.
program marked
  use, intrinsic :: iso_c_binding, only: c_ptr, c_null_ptr
  use mstx
  implicit none
  character(len=16) :: padded = "step"
  integer(mstxRangeId) :: step, sweep
  type(c_ptr) :: solver
  integer :: i

  solver = mstxDomainCreateA("solver")
  do i = 1, 3
    step = mstxRangeStartA(padded)
    call mstxMarkA("tick", c_null_ptr)
    sweep = mstxDomainRangeStartA(solver, "sweep")
    call mstxDomainMarkA(solver, "residual")
    call mstxDomainRangeEnd(solver, sweep)
    call mstxRangeEnd(step)
  end do
  call mstxDomainDestroy(solver)
end program
