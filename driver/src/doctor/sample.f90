subroutine double(a, n)
  integer :: n, i
  real :: a(n)
  do i = 1, n
    a(i) = 2 * a(i)
  end do
end subroutine
