! An empty procedure, for edge.c.
subroutine in_fortran() bind(c)
end subroutine
