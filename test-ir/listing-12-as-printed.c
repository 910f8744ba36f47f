// The paper declares B[m][o] but reads B[k][j], so the checks do not keep j within a row of B.
#define NAME listing_12_as_printed
#define B_EXTENTS [m][o]
#include "listing-12.c"
