! mstx for Fortran: name the phases of a program, for `unspool collect --marks` to record.
! Compile this file with the program, and link with -lms_tools_ext. Trailing blanks of a name are
! dropped, and the stream is optional. SPDX-License-Identifier: BSD-2-Clause
module mstx
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: mstxRangeId, mstxMarkA, mstxRangeStartA, mstxRangeEnd, mstxGetToolId
  public :: mstxDomainCreateA, mstxDomainDestroy, mstxDomainMarkA, mstxDomainRangeStartA
  public :: mstxDomainRangeEnd

  ! The kind of a range's id. A domain is a type(c_ptr).
  integer, parameter :: mstxRangeId = c_int64_t

  interface
    subroutine mstxRangeEnd(id) bind(c, name="mstxRangeEnd")
      import
      integer(c_int64_t), value :: id
    end subroutine

    subroutine mstxGetToolId(id) bind(c, name="mstxGetToolId")
      import
      integer(c_int64_t), intent(out) :: id
    end subroutine

    subroutine mstxDomainDestroy(domain) bind(c, name="mstxDomainDestroy")
      import
      type(c_ptr), value :: domain
    end subroutine

    subroutine mstxDomainRangeEnd(domain, id) bind(c, name="mstxDomainRangeEnd")
      import
      type(c_ptr), value :: domain
      integer(c_int64_t), value :: id
    end subroutine

    subroutine c_mark(message, stream) bind(c, name="mstxMarkA")
      import
      character(kind=c_char), intent(in) :: message(*)
      type(c_ptr), value :: stream
    end subroutine

    integer(c_int64_t) function c_range_start(message, stream) bind(c, name="mstxRangeStartA")
      import
      character(kind=c_char), intent(in) :: message(*)
      type(c_ptr), value :: stream
    end function

    type(c_ptr) function c_domain_create(name) bind(c, name="mstxDomainCreateA")
      import
      character(kind=c_char), intent(in) :: name(*)
    end function

    subroutine c_domain_mark(domain, message, stream) bind(c, name="mstxDomainMarkA")
      import
      type(c_ptr), value :: domain, stream
      character(kind=c_char), intent(in) :: message(*)
    end subroutine

    integer(c_int64_t) function c_domain_range_start(domain, message, stream) &
      bind(c, name="mstxDomainRangeStartA")
      import
      type(c_ptr), value :: domain, stream
      character(kind=c_char), intent(in) :: message(*)
    end function
  end interface

contains

  type(c_ptr) function stream_or_null(stream)
    type(c_ptr), intent(in), optional :: stream

    stream_or_null = c_null_ptr
    if (present(stream)) stream_or_null = stream
  end function

  subroutine mstxMarkA(message, stream)
    character(*), intent(in) :: message
    type(c_ptr), intent(in), optional :: stream

    call c_mark(trim(message) // c_null_char, stream_or_null(stream))
  end subroutine

  integer(mstxRangeId) function mstxRangeStartA(message, stream)
    character(*), intent(in) :: message
    type(c_ptr), intent(in), optional :: stream

    mstxRangeStartA = c_range_start(trim(message) // c_null_char, stream_or_null(stream))
  end function

  type(c_ptr) function mstxDomainCreateA(name)
    character(*), intent(in) :: name

    mstxDomainCreateA = c_domain_create(trim(name) // c_null_char)
  end function

  subroutine mstxDomainMarkA(domain, message, stream)
    type(c_ptr), intent(in) :: domain
    character(*), intent(in) :: message
    type(c_ptr), intent(in), optional :: stream

    call c_domain_mark(domain, trim(message) // c_null_char, stream_or_null(stream))
  end subroutine

  integer(mstxRangeId) function mstxDomainRangeStartA(domain, message, stream)
    type(c_ptr), intent(in) :: domain
    character(*), intent(in) :: message
    type(c_ptr), intent(in), optional :: stream

    mstxDomainRangeStartA = &
      c_domain_range_start(domain, trim(message) // c_null_char, stream_or_null(stream))
  end function
end module
