! Relaxes a grid in an OpenMP loop.
module grid
contains
  subroutine relax(old, new)
    real(8), intent(in) :: old(:, :)
    real(8), intent(inout) :: new(:, :)
    integer :: i, j
    !$omp parallel do private(i)
    do j = 2, size(old, 2) - 1
      do i = 2, size(old, 1) - 1
        new(i, j) = sin(old(i - 1, j) + old(i + 1, j)) + cos(old(i, j - 1) + old(i, j + 1))
      end do
    end do
  end subroutine
end module

program main
  use grid
  real(8), allocatable :: a(:, :), b(:, :)
  integer :: step
  allocate(a(1000, 1000), b(1000, 1000))
  call random_number(a)
  b = a
  do step = 1, 12
    call relax(a, b)
    call relax(b, a)
  end do
  print *, sum(a)
end program
